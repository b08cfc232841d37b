from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import display, options


def run(
    documents: Annotated[Path, Argument(exists=True, help="The Slovene articles.")],
    sentences: Annotated[Path, Argument(exists=True, help="A folder with NewsMTSC's train.jsonl and dev.jsonl.")],
    output: options.OutputFolder,
    keep_encoder: Annotated[bool, Option("--keep-encoder", help="Rebuild only the head.")] = False,
    croatian: Annotated[Path | None, Option(exists=True, help="ParlaSent, scored for the card only.")] = None,
) -> None:
    """For maintainers: rebuild the bundled model."""
    from ..bundling import rebuild_encoder, rebuild_head

    if not keep_encoder:
        rebuild_encoder(sentences / "train.jsonl", sentences / "dev.jsonl", output)
    tests = [("ParlaSent-BCS (Croatian sentences)", croatian)] if croatian else []
    rebuild_head(documents, sentences / "train.jsonl", tests, output)
    display.say(f"Wrote {output}")
