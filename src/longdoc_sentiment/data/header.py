"""Finding the header row under titles and notes, and turning the rows below it into records."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import regex

from ..errors import InputError
from .table import Row, is_blank, name_key, unused_name

SEARCHED_ROWS = 50
_PLAIN_NAME = regex.compile(r"\p{L}[\w\-]*( [\w\-]+)?")


def find_header(rows: Sequence[Sequence[Any]], wanted: Sequence[str]) -> int | None:
    """The index of the widest early row that names a wanted column."""
    keys = set(map(name_key, wanted))
    filled = [[str(cell).strip() for cell in row if not is_blank(cell)] for row in rows]
    best: int | None = None
    for index, cells in enumerate(filled):
        if keys.isdisjoint(map(name_key, cells)):
            continue
        # Under a row of names that is as wide, this is data that happens to hold a word such as "article".
        if any(len(above) >= max(2, len(cells)) and all(map(_PLAIN_NAME.fullmatch, above)) for above in filled[:index]):
            break
        if best is None or (len(filled[best]) == 1 < len(cells) and max(map(len, cells)) <= 40):
            best = index
    return best


def widest_row(rows: Sequence[Sequence[Any]]) -> int:
    """A best guess at the header when no row names a wanted column, for the message that lists the columns."""
    widths = [sum(not is_blank(cell) for cell in row) for row in rows]
    return next((index for index, width in enumerate(widths) if width >= min(2, max(widths))), 0)


def column_names(cells: Sequence[Any], wanted: Sequence[str], source: str) -> list[str]:
    cells = list(cells)
    while cells and is_blank(cells[-1]):
        cells.pop()
    names: list[str] = []
    for cell in cells:
        name = "" if cell is None else str(cell).strip()
        if name in names and name_key(name) in map(name_key, wanted):
            raise InputError(f"{source} has two columns named {name!r}. Rename one of them.")
        names.append(unused_name(name, names) if name in names else name)
    return names


def records(numbered: Iterable[tuple[int, Sequence[Any]]], columns: list[str], source: str, gap: Any) -> Iterator[Row]:
    """Skips empty rows and fills short ones with `gap`. A one-column file's quoted empty cell is a row."""
    for line, cells in numbered:
        if all(map(is_blank, cells)) and not (len(columns) == 1 and len(cells) == 1 and cells[0] is not None):
            continue
        if not all(map(is_blank, cells[len(columns) :])):
            raise InputError(
                f"{source}, line {line}: {len(cells)} cells under a header of {len(columns)}. "
                "Put quotes around a cell that holds the separator, or name the extra column."
            )
        yield dict(zip(columns, [*cells, *[gap] * (len(columns) - len(cells))], strict=False))
