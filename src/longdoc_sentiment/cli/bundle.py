from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import display, options


def run(
    documents: Annotated[Path, Argument(exists=True, help="The Slovene articles, for the head.")],
    output: options.OutputFolder,
    sentences: Annotated[
        tuple[Path, Path] | None,
        Option(
            metavar="TRAIN DEV", exists=True, help="NewsMTSC, for the encoder. [default: keep the one in the folder]"
        ),
    ] = None,
    croatian: Annotated[Path | None, Option(exists=True, help="ParlaSent, scored for the card only.")] = None,
) -> None:
    """For maintainers: rebuild the bundled model's files."""
    from ..bundling import rebuild_encoder, rebuild_head

    if sentences:
        rebuild_encoder(*sentences, output)
    rebuild_head(documents, [("ParlaSent-BCS (Croatian sentences)", croatian)] if croatian else [], output)
    display.say(f"Wrote {output}")
