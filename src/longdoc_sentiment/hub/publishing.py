"""Uploads to the Hub. What goes up is written afresh into a temporary folder, so nothing else can go with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import validate_repo_id

from ..errors import InputError, TransferError, first_line
from ..inference.loading import loading
from ..model import LongDocTokenizer
from .checkpoints import save_checkpoint


def check_can_push(repository: str, token: str | None = None) -> None:
    """For before any slow work."""
    try:
        validate_repo_id(repository)
    except HFValidationError as error:
        raise InputError(f"{repository!r} is not a repository name such as user/name: {first_line(error)}") from None
    if not (token or get_token()):
        raise InputError("Publishing needs a Hub token with write access. Run `hf auth login`, or set HF_TOKEN.")


def push_model(
    model: Any, repository: str, private: bool = True, token: str | None = None, tokenizer: Any = None, **commit: Any
) -> Any:
    """`commit` goes to `upload_folder`: `commit_message`, `revision`, `create_pr`."""
    check_can_push(repository, token)
    if tokenizer is not None:
        model.tokenizer = tokenizer
    if model.tokenizer is None and model.config.encoder_config is not None:
        if not model.name_or_path:
            raise InputError("This model was not loaded from a checkpoint, so pass its tokenizer: tokenizer=...")
        with loading(model.name_or_path):
            model.tokenizer = LongDocTokenizer.from_pretrained(model.name_or_path)
    api = HfApi(token=token)
    with TemporaryDirectory() as folder:
        with _uploading(repository):
            repository = api.create_repo(repository, private=private, exist_ok=True).repo_id
        save_checkpoint(model, Path(folder), repository)
        with _uploading(repository):
            return api.upload_folder(repo_id=repository, folder_path=folder, **commit)


def push_dataset(folder: Path, files: list[str], repository: str, private: bool = True) -> Any:
    check_can_push(repository)
    api = HfApi()
    with _uploading(repository):
        repository = api.create_repo(repository, repo_type="dataset", private=private, exist_ok=True).repo_id
        return api.upload_folder(repo_id=repository, repo_type="dataset", folder_path=folder, allow_patterns=files)


@contextmanager
def _uploading(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the client raises its HTTP library's errors as well as its own
        if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403):
            raise InputError(
                f"The Hub refused to write to {repository} (status {error.response.status_code}). Check that your "
                "token has write access to that name. Your local files are unchanged."
            ) from None
        raise TransferError(
            f"The upload to {repository} failed: {first_line(error)} Your local files are unchanged; push again."
        ) from error
