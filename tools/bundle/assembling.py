"""From what an encoder learned to the files that the package ships."""

from pathlib import Path

from safetensors.torch import load_file, save_file

from longdoc_sentiment.checkpoints.bundled import HEAD, UPDATES, BundledModel, merge_updates
from longdoc_sentiment.checkpoints.pairs import Checkpoint, Encoder
from longdoc_sentiment.model import LongDocConfig
from longdoc_sentiment.model.batching import ROW_LENGTH
from longdoc_sentiment.storage import Json
from longdoc_sentiment.training.building import label_settings

from .lessons import LABELS

SECOND_SHARE = 0.6  # the shipped weights lie between those of the two rounds


def untaught(encoder: Encoder) -> Checkpoint:
    config = LongDocConfig(
        segment_length=ROW_LENGTH,
        vector_size=encoder.model.config.hidden_size,
        mention_token_id=encoder.tokenizer.mask_token_id,
        scores_tone=True,
        **label_settings(LABELS),
    )
    return Checkpoint.around(encoder, config)


def assemble(bundled: BundledModel, learned_files: list[Path], folder: Path) -> Checkpoint:
    """Writes the encoder's updates, and returns the model, whose weighting is still to be fitted."""
    first, second = map(load_file, learned_files)
    updates = {name: first[name].float().lerp(value.float(), SECOND_SHARE).to(value) for name, value in second.items()}
    head = {name: updates.pop(f"head.{name}") for name in ("weight", "bias")}
    folder.mkdir(parents=True, exist_ok=True)
    save_file(updates, folder / UPDATES)
    checkpoint = untaught(bundled.base_encoder())
    merge_updates(checkpoint.encoder.model, updates)
    checkpoint.model.eval().get_submodule("scorer.sentences").load_state_dict(head)
    return checkpoint


def save_head(checkpoint: Checkpoint, run: Json | None, folder: Path) -> None:
    save_file(checkpoint.model.get_submodule("scorer").state_dict(), folder / HEAD)
    settings = checkpoint.model.config.to_dict() | {"encoder_config": None, "training_run": run}
    LongDocConfig(**settings).to_json_file(folder / "config.json")
