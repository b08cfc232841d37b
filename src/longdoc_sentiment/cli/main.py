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
from ..processes import launched_together
from . import (
    crossval,
    dataset,
    display,
    evaluate,
    explain,
    export,
    inspect,
    predict,
    push,
    sample,
    scenarios,
    serve,
    summarize,
    train,
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
_COMMANDS = (
    predict,
    summarize,
    sample,
    explain,
    serve,
    train,
    evaluate,
    crossval,
    scenarios,
    inspect,
    dataset,
    export,
    push,
)
for _module in _COMMANDS:
    app.command(_module.__name__.rpartition(".")[2])(_module.run)

_QUIET_LIBRARIES = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    "HF_HUB_VERBOSITY": "error",
    "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
    "DATASETS_VERBOSITY": "error",
    "TRANSFORMERS_VERBOSITY": "error",
}
# By default a waiting thread spins for milliseconds, on a core that another program may need. This is a brief spin.
_BRIEF_SPINNING = {"GOMP_SPINCOUNT": "3000", "KMP_BLOCKTIME": "0"}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _before(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """The sentiment of long documents, across languages. Start with: longdoc-sentiment predict FILE"""
    for name, value in (_QUIET_LIBRARIES | ({} if "OMP_WAIT_POLICY" in os.environ else _BRIEF_SPINNING)).items():
        os.environ.setdefault(name, value)
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    display.install(logging.getLogger("longdoc_sentiment"))


def main() -> None:
    try:
        with launched_together():
            app(prog_name="longdoc-sentiment")
    except InputError as error:
        display.fail(str(error), 2)
    except RecursionError:
        display.fail("A cell of the input is nested too deeply. Flatten it, or remove its column.", 2)
    except (TransferError, OSError, sqlite3.Error) as error:
        display.fail(str(error), 1)
