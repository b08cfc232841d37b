from pathlib import Path
from typing import Annotated

from typer import Argument

from . import display, options


def run(
    folder: Annotated[Path, Argument(metavar="DIR")], model: options.Model = None, overwrite: options.Overwrite = False
) -> None:
    """Write a model as a complete checkpoint, which transformers loads without this package."""
    from ..storage import check_unused

    check_unused(folder, overwrite)

    from ..hub.checkpoints import save_checkpoint
    from ..inference.loading import load_model

    save_checkpoint(load_model(model), folder)
    display.say(f"Wrote {folder}")
