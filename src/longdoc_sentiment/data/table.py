"""A source of rows, in any format, that can be read more than once."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import regex

from ..errors import InputError, listed

Row = dict[str, Any]

TEXT_COLUMNS = ("text", "content", "body", "article")
LABEL_COLUMNS = ("label", "sentiment")


def name_key(name: object) -> str:
    """Column names match whatever their letter case, spacing and separators."""
    return regex.sub(r"[\s_\-\ufeff]+", " ", str(name)).strip().casefold()


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: Callable[[], Iterator[Row]]
    format: str = "csv"
    schema: pa.Schema | None = None  # where the source has column types of its own
    classes: dict[str, dict[int, str]] = field(default_factory=dict)  # the names behind a `ClassLabel` column's numbers

    def label_cell(self, row: Row, column: str) -> Any:
        return self.classes[column].get(row[column]) if column in self.classes else row.get(column)

    def find(self, names: Sequence[str]) -> str | None:
        """The column that has the earliest of these names."""
        for name in names:
            matches = [column for column in self.columns if name_key(column) == name_key(name)]
            if len(matches) > 1 and name not in matches:
                raise InputError(f"{self.name} has several columns named like {name!r}: {listed(matches)}.")
            if matches:
                return name if name in matches else matches[0]
        return None

    def require(self, chosen: Sequence[str], obvious: Sequence[str], option: str) -> list[str]:
        """The columns that the user chose or, with no choice, the obvious one."""
        found = []
        for names in [[name] for name in chosen] or [list(obvious)]:
            column = self.find(names)
            if column is None:
                raise InputError(
                    f"{self.name} has no column named {' or '.join(map(repr, names))}. "
                    f"Its columns are: {listed(self.columns, 30) or 'none'}. Name the right one with {option}."
                )
            found.append(column)
        return found


def is_blank(cell: object) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or (isinstance(cell, float) and math.isnan(cell)) or type(cell).__name__ == "NAType"


def unused_name(name: str, taken: Sequence[str]) -> str:
    keys = set(map(name_key, taken))
    candidates = (name if number == 1 else f"{name}_{number}" for number in range(1, len(keys) + 2))
    return next(candidate for candidate in candidates if name_key(candidate) not in keys)
