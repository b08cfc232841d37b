"""Uploads to the Hub. What goes up is written afresh into a temporary folder, so nothing else can go with it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import CommitInfo, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import validate_repo_id

from ..checkpoints.cards import current_card, with_details
from ..checkpoints.loading import loading
from ..checkpoints.saving import save_checkpoint
from ..data.options import as_names
from ..errors import InputError, TransferError, first_line
from ..model import LongDocConfig, LongDocTokenizer
from ..model.modeling_longdoc import LongDocPreTrainedModel
from .metadata import checked_languages, checked_licence


def check_can_push(repository: str, token: str | None = None) -> None:
    """For before any slow work."""
    try:
        validate_repo_id(repository)
    except HFValidationError as error:
        raise InputError(f"{repository!r} is not a repository name such as user/name: {first_line(error)}") from None
    if not (token or get_token()):
        raise InputError("Publishing needs a Hub token with write access. Run `hf auth login`, or set HF_TOKEN.")


def push_model(
    model: LongDocPreTrainedModel,
    repository: str,
    private: bool = True,
    token: str | None = None,
    tokenizer: LongDocTokenizer | None = None,
    *,
    licence: str | None = None,
    languages: Sequence[str] = (),
    tags: Sequence[str] | None = None,
    max_shard_size: int | str | None = None,
    **commit: str | bool | None,
) -> CommitInfo:
    """Publishes a model with its tokenizer, code and card. Stored checkpoints call this function by its path.

    Args:
        model: Its card is the `README.md` of the folder that it came from, if there is one.
        repository: Such as `user/name`.
        private: For a new repository.
        token: With write access; by default, the one from `hf auth login`.
        tokenizer: By default, the model's own.
        licence, languages, tags: For the card.
        max_shard_size: Splits the weights into files of this size, such as `"500MB"`.
        commit: For `upload_folder`: `commit_message`, `commit_description`, `revision`, `create_pr`.
    """
    check_can_push(repository, token)
    tokenizer = model.tokenizer if tokenizer is None else tokenizer
    if tokenizer is None and model.config.encoder_config is not None:
        if not model.name_or_path:
            raise InputError("This model was not loaded from a checkpoint, so pass its tokenizer: tokenizer=...")
        with loading(model.name_or_path):
            tokenizer = LongDocTokenizer.from_pretrained(model.name_or_path)
    details = checked_licence(licence), checked_languages(languages), () if tags is None else as_names(tags)
    api = HfApi(token=token)
    with _uploading(repository):
        repository = api.create_repo(repository, private=private, exist_ok=True).repo_id
    card = None
    if model.config.model_type == LongDocConfig.model_type:
        card = current_card(model.config, model.name_or_path, repository.rpartition("/")[2], repository)
        card = with_details(card, *details)
    with TemporaryDirectory() as folder:
        save_checkpoint(model, tokenizer, Path(folder), card, max_shard_size or "50GB")
        with _uploading(repository):
            # Weights from an earlier push that was split differently would be loaded in place of these.
            stale = ["model*.safetensors", "model.safetensors.index.json"]
            return api.upload_folder(repo_id=repository, folder_path=folder, delete_patterns=stale, **commit)  # type: ignore[call-overload]


def push_dataset(folder: Path, files: list[str], repository: str, private: bool = True) -> CommitInfo:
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
        reason = " ".join(str(error).split())[:600]  # the Hub's own words come after the first line
        if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403):
            raise InputError(
                f"The Hub refused to write to {repository}. Check that your token has write access to that name. "
                f"Your local files are unchanged. ({reason})"
            ) from None
        raise TransferError(
            f"The upload to {repository} failed: {reason} Your local files are unchanged; push again."
        ) from error
