"""Messages and progress on standard error, and tables on standard output."""

import json
import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from types import SimpleNamespace
from typing import IO, TYPE_CHECKING, NoReturn, cast

from .. import progress
from ..processes import is_main_process

if TYPE_CHECKING:
    from rich.console import Console

_SECONDS_BETWEEN_LINES = 15
_CONTROLS = dict.fromkeys([*range(0x09), *range(0x0B, 0x20), *range(0x7F, 0xA0)], " ")


def printable(text: str) -> str:
    """Users' text must not be able to move the cursor or recolour the terminal. Its length is kept."""
    return text.translate(_CONTROLS).encode(errors="replace").decode()


def standard_output() -> IO[bytes]:
    """A pipe gets rows exactly. A terminal gets them without control codes."""
    if not sys.stdout.isatty():
        return sys.stdout.buffer

    def write(line: bytes) -> None:
        sys.stdout.buffer.write(printable(line.decode().replace("\r\n", "\n")).encode())

    return cast(IO[bytes], SimpleNamespace(write=write, flush=sys.stdout.buffer.flush))


@cache
def console(errors: bool = False) -> "Console":
    from rich.console import Console

    width = None if (sys.stderr if errors else sys.stdout).isatty() else 160
    return Console(stderr=errors, markup=False, emoji=False, highlight=False, width=width, quiet=not is_main_process())


def say(message: str) -> None:
    console(errors=True).print(printable(message), soft_wrap=True)


def fail(message: str, status: int) -> NoReturn:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(status)


def print_json(value: object) -> None:
    if is_main_process():
        print(json.dumps(value))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "", markdown: bool = False
) -> None:
    """Columns whose cells all start like a number are aligned right."""
    from rich import box
    from rich.table import Table

    cells = [[printable(str(cell)) for cell in row] for row in rows]
    table = Table(box=box.MARKDOWN if markdown else box.SIMPLE_HEAD, show_edge=markdown, pad_edge=markdown)
    for index, name in enumerate(header):
        is_number = index > 0 and all(row[index][:1] in "+-<0123456789" for row in cells)
        table.add_column(printable(name), justify="right" if is_number else "left", overflow="fold")
    for row in cells:
        table.add_row(*row)
    if title:
        console().print(printable(title), style="bold")
    console().print(table, width=10_000 if markdown else None, crop=not markdown)
    console().print()


def percent(value: float) -> str:
    return f"{100 * value:.1f}"


def install(logger: logging.Logger) -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # a terminal may lack a text's script
    logger.handlers, logger.propagate = [_Messages()], False
    logger.setLevel(logging.INFO)
    progress.display = _bar if sys.stderr.isatty() else _lines


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


@contextmanager
def _bar(description: str, total: float) -> Iterator[progress.Advance]:
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(
        *Progress.get_default_columns(),
        "left",
        MofNCompleteColumn(),
        console=console(errors=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
        speed_estimate_period=180,
    ) as bar:
        task = bar.add_task(description, total=total or None)
        yield lambda amount: bar.advance(task, amount)


@contextmanager
def _lines(description: str, total: float) -> Iterator[progress.Advance]:
    """For a log file: an occasional line in place of a bar."""
    started = reported = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, reported
        done += amount
        if (now := time.monotonic()) - reported > _SECONDS_BETWEEN_LINES and 0 < done < total:
            reported, left = now, timedelta(seconds=round((now - started) / done * (total - done)))
            say(f"{description}: {done:,.0f} of {total:,.0f}, {left} left")

    yield advance
