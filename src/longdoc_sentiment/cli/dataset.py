from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..corpora.catalogue import CORPORA
from ..errors import InputError
from . import display, options


def run(
    name: Annotated[str, Argument(help=f"One of {', '.join(CORPORA)}.")],
    output: options.OutputFolder,
    source: Annotated[Path | None, Option(exists=True, help="Read the official files here, and download none.")] = None,
    push: options.Push = None,
    public: options.Public = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Turn one of the papers' corpora into a dataset that load_dataset opens."""
    from ..corpora.building import build_corpus
    from ..storage import check_unused

    if name not in CORPORA:
        raise InputError(f"Unknown corpus {name!r}. Choose from: {', '.join(CORPORA)}.")
    check_unused(output, overwrite)
    if push:
        if reason := CORPORA[name].why_not_shared:
            raise InputError(f"{name} cannot be published. {reason} Leave out --push; others can run this command.")
        from ..hub.publishing import check_can_push, push_dataset

        check_can_push(push)
    counts = build_corpus(name, output, source)
    parts = [(config, split, rows) for config, splits in counts.items() for split, rows in splits.items()]
    display.print_table(["config", "split", "rows"], parts)
    display.say(f"Wrote {output}")
    if push:
        files = ["README.md", *(f"{config}/{split}.parquet" for config, split, _ in parts)]
        display.say(f"Published: {push_dataset(output, files, push, private=not public).commit_url}")
