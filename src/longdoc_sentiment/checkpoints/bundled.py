"""The models that ship with the package: low-rank updates and a head, over an encoder from the Hub."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from transformers import AutoModel

from ..model import LongDocConfig, LongDocTokenizer
from .pairs import Checkpoint, Encoder

FOLDER = Path(__file__).with_name("weights")
UPDATES, HEAD, STUDENT = "encoder_updates.safetensors", "head.safetensors", "student.safetensors"
_BASE_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


@dataclass(frozen=True)
class BundledModel:
    name: str
    base_model: str
    revision: str
    download: str

    def base_folder(self) -> Path:
        """With a pinned revision, files that are already in the cache are found without any request."""
        paths = [Path(hf_hub_download(self.base_model, name, revision=self.revision)) for name in _BASE_FILES]
        return paths[0].parent

    def base_encoder(self) -> Encoder:
        folder = self.base_folder()
        tokenizer = LongDocTokenizer.from_pretrained(folder).adapt()  # half the time of from_encoder
        return Encoder(AutoModel.from_pretrained(folder, dtype=torch.float32), tokenizer.with_settings(plain_text=True))

    def load(self) -> Checkpoint:
        folder, encoder = FOLDER / self.name, self.base_encoder()
        merge_updates(encoder.model, load_file(folder / UPDATES))
        checkpoint = Checkpoint.around(encoder, LongDocConfig.from_json_file(folder / "config.json"))
        checkpoint.model.eval().get_submodule("scorer").load_state_dict(load_file(folder / HEAD))
        return replace(checkpoint, name=self.name, student=folder / STUDENT if (folder / STUDENT).exists() else None)


DEFAULT_MODEL = "bundled"
BUNDLED_MODELS = {
    model.name: model
    for model in (
        BundledModel(
            DEFAULT_MODEL,
            "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
            "4328cf26390c98c5e3c738b4460a05b95f4911f5",
            "1.1 GB",
        ),
        BundledModel(
            "small",
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
            "480 MB",
        ),
    )
}


def bundled_model(name: str | Path) -> BundledModel | None:
    """A user's own checkpoint in a folder called `small` stays theirs."""
    is_theirs = name != DEFAULT_MODEL and Path(name, "config.json").exists()
    return None if is_theirs or isinstance(name, Path) else BUNDLED_MODELS.get(name)


@torch.no_grad()
def merge_updates(encoder: torch.nn.Module, updates: dict[str, torch.Tensor]) -> None:
    """Adds `<layer>.up @ <layer>.down` to each layer's weight, so that inference costs no more than before."""
    for layer in {name.rpartition(".")[0] for name in updates}:
        up, down = (updates[f"{layer}.{part}"].float() for part in ("up", "down"))
        encoder.get_parameter(f"{layer}.weight").addmm_(up, down)
