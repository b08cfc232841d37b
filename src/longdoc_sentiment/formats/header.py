"""Finding the header row under titles and notes, and turning the rows below it into records."""

import logging
from collections.abc import Iterable, Iterator, Sequence

import regex

from ..errors import InputError, counted
from .input_file import InputFile
from .table import NameGiver, Row, is_blank, name_key

logger = logging.getLogger(__name__)

Cells = Sequence[object]

SEARCHED_ROWS = 50
# A figure, a date, a long phrase or a sentence.
_NOT_A_NAME = regex.compile(r"(?s)[\d\s.,:/+%-]+|.{61,}|(?:\S+\s+){2,}\S+[.!?。]")


def find_header(rows: Sequence[Cells], wanted: Sequence[str]) -> int | None:
    """The first row that names a wanted column, provided that only titles and notes stand above it."""
    keys = set(map(name_key, wanted))
    header = None
    for index, cells in enumerate(rows):
        if not any(isinstance(cell, str) and len(cell) < 200 and name_key(cell) in keys for cell in cells):
            continue
        if header is None and not any(map(width, rows[:index])):
            header = index
            continue
        is_open = header is None or _is_a_title(rows[header:index], width(cells))
        if is_open and looks_like_names(cells) and _is_under_notes(rows[:index], width(cells)):
            return index
    return header


def likely_header(rows: Sequence[Cells]) -> int:
    """For when no row names a wanted column, so that the message can list the real ones."""
    for index, cells in enumerate(rows[:-1]):
        if 1 < width(cells) >= width(rows[index + 1]) > 0 and looks_like_names(cells):
            return index
    return next((index for index, cells in enumerate(rows) if width(cells)), 0)


def width(cells: Cells) -> int:
    """Up to the last cell that holds something."""
    return next((len(cells) - back for back, cell in enumerate(reversed(cells)) if not is_blank(cell)), 0)


def looks_like_names(cells: Cells) -> bool:
    names = [str(cell).strip() for cell in cells if not is_blank(cell)]
    return not any(map(_NOT_A_NAME.fullmatch, names))


def _is_under_notes(above: Sequence[Cells], header_width: int) -> bool:
    """Notes are narrower than the header, or have an empty row below them."""
    for cells in reversed(above):
        if not width(cells):
            return True
        commas_of_prose = sum(isinstance(cell, str) and cell.startswith(" ") for cell in cells[1:])
        if width(cells) - commas_of_prose >= header_width:
            return False
    return True


def _is_a_title(rows: Sequence[Cells], header_width: int) -> bool:
    """Whether the first of these rows only happens to hold a word such as "Text"."""
    is_set_apart = len(rows[0]) > width(rows[0]) or any(len(cells) != 1 and not width(cells) for cells in rows)
    return is_set_apart and width(rows[0]) < header_width


def report_skipped(file: InputFile, lines: int) -> None:
    if lines:
        logger.info("%s: skipped %s above the header.", file.name, counted(lines, "line"))


def column_names(cells: Cells, file: InputFile) -> list[str]:
    given = ["" if cell is None else str(cell).strip() for cell in cells[: width(cells)]]
    keys, giver = set(map(name_key, file.wanted)), NameGiver(given)
    names: dict[str, None] = {}
    for name in given:
        if name in names and name_key(name) in keys:
            raise InputError(f"{file.name} has two columns named {name!r}. Rename one of them.")
        names[giver.unused(name) if name in names else name] = None
    return list(names)


def records(numbered: Iterable[tuple[int, Cells]], columns: list[str], source: str, gap: str | None) -> Iterator[Row]:
    """Skips empty rows and fills short ones with `gap`. A one-column file's quoted empty cell is a row."""
    for line, cells in numbered:
        if all(map(is_blank, cells)) and not (len(columns) == 1 and len(cells) == 1 and cells[0] is not None):
            continue
        if len(cells) < len(columns):
            cells = [*cells, *[gap] * (len(columns) - len(cells))]
        elif len(cells) > len(columns) < width(cells):
            raise InputError(
                f"{source}, line {line}: {len(cells)} cells under a header of {len(columns)}. "
                "Put quotes around a cell that holds the separator, or name the extra column."
            )
        yield dict(zip(columns, cells, strict=False))
