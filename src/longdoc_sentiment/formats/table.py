"""A source of rows, in any format, that can be read more than once."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa
import regex

from ..errors import InputError, listed

Row = dict[str, object]

TEXT_COLUMNS = ("text", "content", "body", "article", "full_text", "maintext")
LABEL_COLUMNS = ("label", "sentiment")
TITLE_COLUMNS = ("title", "headline", "heading")
OUTLET_COLUMNS = ("outlet", "source", "publication", "publisher", "newspaper", "source_domain", "media_name")
DATE_COLUMNS = (
    *("date", "published", "published_at", "publishedAt", "date_publish", "date_published", "datePublished"),
    *("publish_date", "published_date", "publication_date", "pub_date", "pubDate", "created_at", "datetime"),
    *("timestamp", "time"),
)
_MISSING_WORDS = frozenset(("na", "n/a", "#n/a", "null"))
_NAME_GAPS = regex.compile(r"[\s_\-\ufeff]+")


@dataclass(frozen=True)
class Failure:
    """Stands in the text cell of a file that could not be read."""

    reason: str


def name_key(name: object) -> str:
    """Column names match whatever their letter case, spacing and separators."""
    return _NAME_GAPS.sub(" ", str(name)).strip().casefold()


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: Callable[[], Iterator[Row]]
    format: str = "csv"
    schema: pa.Schema | None = None  # where the source has column types of its own
    classes: dict[str, dict[int, str]] = field(default_factory=dict)  # the names behind a `ClassLabel` column's numbers
    is_document: bool = False  # the columns are ours, and `text` is one of them
    file_column: str | None = None  # where we added one

    def label_cell(self, row: Row, column: str) -> object:
        cell = row.get(column)
        return self.classes[column].get(cell) if column in self.classes and isinstance(cell, int) else cell

    @cached_property
    def _columns_by_key(self) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {}
        for column in self.columns:
            columns.setdefault(name_key(column), []).append(column)
        return columns

    def find(self, names: Sequence[str]) -> str | None:
        """The column that has the earliest of these names."""
        for name in names:
            matches = self._columns_by_key.get(name_key(name), [])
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


def table_of(name: str, rows: Sequence[Row], **settings: bool) -> Table:
    return Table(name, list({column: None for row in rows for column in row}), lambda: iter(rows), **settings)  # type: ignore[arg-type]


def is_blank(cell: object) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return (
        cell is None or (isinstance(cell, float) and math.isnan(cell)) or type(cell).__name__ in ("NAType", "NaTType")
    )


def is_missing(cell: object) -> bool:
    """Blank, or one of the words that R, Excel and SQL write for nothing."""
    return is_blank(cell) or (isinstance(cell, str) and len(cell) < 20 and cell.strip().lower() in _MISSING_WORDS)


class NameGiver:
    """Gives each name as it is or, if it is taken, with a number."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._keys = set(map(name_key, taken))
        self._last_numbers: dict[str, int] = {}

    def unused(self, name: str) -> str:
        candidate, number = name, self._last_numbers.get(name, 1)
        while name_key(candidate) in self._keys:
            number += 1
            candidate = f"{name}_{number}"
        self._keys.add(name_key(candidate))
        self._last_numbers[name] = number
        return candidate


def unused_name(name: str, taken: Iterable[str]) -> str:
    return NameGiver(taken).unused(name)
