from pathlib import Path
from typing import Annotated

from typer import Argument

from . import display, options


def run(
    folder: Annotated[Path, Argument(metavar="DIR")], model: options.Model = None, overwrite: options.Overwrite = False
) -> None:
    """Write a model as a complete checkpoint, which transformers loads without this package."""
    from ..storage import check_unused, full_disk_named

    check_unused(folder, overwrite)

    from ..checkpoints.cards import current_card
    from ..checkpoints.loading import load_checkpoint
    from ..checkpoints.saving import save_checkpoint

    loaded = load_checkpoint(model)
    card = current_card(loaded.model.config, loaded.model.name_or_path, folder.resolve().name)
    with full_disk_named(folder):
        save_checkpoint(loaded.model, loaded.tokenizer, folder, card)
    display.say(f"Wrote {folder}")
