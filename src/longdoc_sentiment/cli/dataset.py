from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ..errors import InputError
from . import display, options


def run(
    name: Annotated[Literal["sentinews", "croatian", "multiemo", "polemo"], Argument()],
    output: options.OutputFolder,
    source: Annotated[Path | None, Option(exists=True, help="Read the official files here, and download none.")] = None,
    push: options.Push = None,
    public: options.Public = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Turn one of the papers' corpora into a dataset that load_dataset opens."""
    from ..data.corpora.building import build_corpus
    from ..storage import check_unused

    check_unused(output, overwrite)
    if push:
        if name == "croatian":
            raise InputError(
                "The Croatian set's licence (CC BY-NC-ND) forbids redistributing an altered copy, and the articles "
                "belong to their publisher. Leave out --push; colleagues can run this command themselves."
            )
        from ..hub.publishing import check_can_push, push_dataset

        check_can_push(push)
    counts = build_corpus(name, output, source)
    parts = [(config, split, rows) for config, splits in counts.items() for split, rows in splits.items()]
    display.print_table(["config", "split", "rows"], parts)
    display.say(f"Wrote {output}")
    if push:
        files = ["README.md", *(f"{config}/{split}.parquet" for config, split, _ in parts)]
        display.say(f"Published: {push_dataset(output, files, push, private=not public).commit_url}")
