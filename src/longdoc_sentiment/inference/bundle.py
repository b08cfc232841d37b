"""The bundled model: a head and low-rank encoder updates in this package, over MiniLM from the Hub."""

from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from transformers import AutoModel

from ..model import LongDocConfig, LongDocForSequenceClassification, LongDocTokenizer

NAME = "bundled"
FOLDER = Path(__file__).with_name("bundled")
BASE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BASE_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
UPDATES, HEAD = "encoder_updates.safetensors", "head.safetensors"
_BASE_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


def base_folder() -> Path:
    """With a pinned revision, files that are already in the cache are found without any request."""
    return [Path(hf_hub_download(BASE_MODEL, name, revision=BASE_REVISION)) for name in _BASE_FILES][0].parent


def enriched_encoder(folder: Path = FOLDER) -> tuple[Any, LongDocTokenizer]:
    base = base_folder()
    encoder = AutoModel.from_pretrained(base, dtype=torch.float32)
    merge_updates(encoder, load_file(folder / UPDATES))
    return encoder, LongDocTokenizer.from_pretrained(base).adapt()  # half the time of from_encoder


@torch.no_grad()
def merge_updates(encoder: torch.nn.Module, updates: dict[str, torch.Tensor]) -> None:
    """Adds `<layer>.up @ <layer>.down` to each layer's weight, so that inference costs no more than before."""
    for layer in {name.rpartition(".")[0] for name in updates}:
        encoder.get_parameter(f"{layer}.weight").addmm_(
            updates[f"{layer}.up"].float(), updates[f"{layer}.down"].float()
        )


def bundled_model(folder: Path = FOLDER) -> LongDocForSequenceClassification:
    model = LongDocForSequenceClassification(LongDocConfig.from_json_file(folder / "config.json"))
    model.load_state_dict(load_file(folder / HEAD))
    return model.with_encoder(*enriched_encoder(folder))
