"""The commands, and how errors become a message and an exit status."""

import logging
import os
import sqlite3
import sys
import warnings
from typing import Annotated

import typer

from .. import __version__
from ..errors import InputError, TransferError
from . import (
    bundle,
    crossval,
    dataset,
    display,
    evaluate,
    explain,
    export,
    inspect,
    predict,
    push,
    scenarios,
    serve,
    train,
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _module in (predict, train, evaluate, crossval, scenarios, explain, inspect, dataset, export, push, serve, bundle):
    app.command(_module.__name__.rpartition(".")[2])(_module.run)

_QUIET_LIBRARIES = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    "HF_HUB_VERBOSITY": "error",
    "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
    "DATASETS_VERBOSITY": "error",
    "TRANSFORMERS_VERBOSITY": "error",
}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _before(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """The sentiment of long documents, in any language. Start with: longdoc-sentiment predict FILE"""
    for name, value in _QUIET_LIBRARIES.items():
        os.environ.setdefault(name, value)
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    display.install(logging.getLogger("longdoc_sentiment"))


def main() -> None:
    try:
        app(prog_name="longdoc-sentiment")
    except InputError as error:
        display.fail(str(error), 2)
    except (TransferError, OSError, sqlite3.Error) as error:
        display.fail(str(error), 1)
