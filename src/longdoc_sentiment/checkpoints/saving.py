"""Writes a model as a complete checkpoint: weights, settings, tokenizer, code and card, and nothing else."""

import json
from pathlib import Path

from ..model import LongDocTokenizer
from ..model.modeling_longdoc import LongDocPreTrainedModel
from ..storage import whole_folder
from .quiet import quiet


def save_checkpoint(
    model: LongDocPreTrainedModel,
    tokenizer: LongDocTokenizer | None,
    folder: Path,
    card: str | None,
    max_shard_size: int | str = "50GB",
) -> None:
    with quiet(), whole_folder(folder, last="config.json") as staging:
        model.save_pretrained(staging, max_shard_size=max_shard_size)
        if tokenizer is not None:
            tokenizer.save_pretrained(staging)
            _forget_origin(staging / "tokenizer_config.json")
        if card is not None:
            (staging / "README.md").write_text(card, encoding="utf-8")


def _forget_origin(path: Path) -> None:
    """A tokenizer remembers the files that it was loaded from, which are paths on this machine."""
    settings = json.loads(path.read_text(encoding="utf-8"))
    kept = {name: value for name, value in settings.items() if not name.endswith(("_file", "_path", "is_local"))}
    path.write_text(json.dumps(kept, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
