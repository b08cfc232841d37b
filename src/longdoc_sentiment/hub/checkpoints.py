"""Writes a model as a complete checkpoint: weights, settings, tokenizer, code and card, and nothing else."""

import json
from pathlib import Path
from typing import Any

from ..inference.quiet import quiet
from ..model import LongDocForSequenceClassification, LongDocModel
from ..storage import whole_folder
from .cards import model_card


def save_checkpoint(model: Any, folder: Path, repository: str | None = None) -> None:
    with quiet(), whole_folder(folder, last="config.json") as staging:
        model.save_pretrained(staging)
        if model.tokenizer is not None:
            model.tokenizer.save_pretrained(staging)
            _forget_origin(staging / "tokenizer_config.json")
        if isinstance(model, LongDocForSequenceClassification | LongDocModel):
            name = (repository or folder.resolve().name).rpartition("/")[2]
            (staging / "README.md").write_text(model_card(model.config, name, repository or "."), encoding="utf-8")


def _forget_origin(path: Path) -> None:
    """A tokenizer remembers the files that it was loaded from, which are paths on this machine."""
    settings = json.loads(path.read_text(encoding="utf-8"))
    kept = {name: value for name, value in settings.items() if not name.endswith(("_file", "_path", "is_local"))}
    path.write_text(json.dumps(kept, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
