"""A quick pass over a source before any slow work. It finds faults in the file, and what the output will need."""

from collections.abc import Sequence
from typing import Any

import xxhash

from .documents import cell_of
from .table import Row, Table


class Survey:
    def __init__(self, table: Table, text_columns: Sequence[str]) -> None:
        self.table, self.text_columns = table, list(text_columns)
        self.rows = 0
        self.longest_cell = (0, 0, "")  # its length in UTF-16 units, as Excel counts, then its row and column
        self._kinds: dict[str, set[type]] = {column: set() for column in table.columns}
        self._hasher = xxhash.xxh3_128()

    @classmethod
    def of(cls, table: Table, text_columns: Sequence[str]) -> "Survey":
        survey = cls(table, text_columns)
        for row in table.rows():
            survey.add(row)
        return survey

    def add(self, row: Row) -> None:
        self.rows += 1
        document = str(cell_of(row, self.text_columns)).encode(errors="surrogatepass")
        self._hasher.update(b"%d:%b" % (len(document), document))
        for column, cell in row.items():
            if cell is None:
                continue
            # Whole numbers past 2**53 would be rounded in a column of floats, or overflow Parquet's integers.
            self._kinds.setdefault(column, set()).add(object if type(cell) is int and abs(cell) > 2**53 else type(cell))
            if isinstance(cell, str | list | dict) and 2 * len(text := str(cell)) > self.longest_cell[0]:
                units = len(text.encode("utf-16-le", errors="surrogatepass")) // 2
                self.longest_cell = max(self.longest_cell, (units, self.rows, column))

    @property
    def digest(self) -> str:
        """Of the documents, in order."""
        return self._hasher.hexdigest()

    @property
    def types(self) -> dict[str, Any]:
        """Each column's Arrow type if the source has one, else its one Python type, else `str`."""
        if self.table.schema is not None:
            return {field.name: field.type for field in self.table.schema}
        return {
            column: float if kinds == {int, float} else next(iter(kinds)) if len(kinds) == 1 else str
            for column, kinds in self._kinds.items()
        }
