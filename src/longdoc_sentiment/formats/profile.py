"""One quick pass over a table before any slow work. It finds faults in the file, and what the output will need."""

from collections.abc import Sequence
from typing import TypeAlias

import pyarrow as pa
import xxhash

from .table import Failure, Row, Table, is_missing
from .web_page import is_whole_page

ColumnType: TypeAlias = "type | pa.DataType"


def cell_of(row: Row, columns: Sequence[str]) -> object:
    """The row's document. Several columns, such as a title and a body, are joined as paragraphs."""
    if len(columns) == 1:
        return row.get(columns[0])
    cells = [row.get(column) for column in columns]
    texts = [cell for cell in cells if isinstance(cell, str) and not is_missing(cell)]
    return "\n\n".join(texts) if texts else next((cell for cell in cells if isinstance(cell, Failure)), cells[0])


class TextsDigest:
    """Of documents, in order."""

    def __init__(self) -> None:
        self._hasher = xxhash.xxh3_128()

    def add(self, cell: object) -> None:
        encoded = str(cell).encode(errors="surrogatepass")
        self._hasher.update(b"%d:%b" % (len(encoded), encoded))

    @property
    def value(self) -> str:
        return self._hasher.hexdigest()


class Profile:
    def __init__(self, table: Table, text_columns: Sequence[str]) -> None:
        self.table, self.text_columns = table, list(text_columns)
        self.rows = self.characters = 0
        self.page_columns: set[str] = set()  # the text columns in which some cell is a whole web page
        self.longest_cell = (0, 0, "")  # its length in UTF-16 units, as Excel counts, then its row and column
        self._kinds: dict[str, set[type]] = {column: set() for column in table.columns}
        texts = TextsDigest()
        for row in table.rows():
            self.rows += 1
            document = str(cell_of(row, text_columns))
            self.characters += len(document)
            texts.add(document)
            self.page_columns.update(column for column in text_columns if is_whole_page(row.get(column)))
            self._note_cells(row)
        self.digest = texts.value

    def _note_cells(self, row: Row) -> None:
        for column, cell in row.items():
            if cell is None or isinstance(cell, Failure):
                continue
            # Whole numbers past 2**53 would be rounded in a column of floats, or overflow Parquet's integers.
            kind = object if type(cell) is int and abs(cell) > 2**53 else type(cell)
            self._kinds.setdefault(column, set()).add(kind)
            if isinstance(cell, str | list | dict) and 2 * len(text := str(cell)) > self.longest_cell[0]:
                units = len(text.encode("utf-16-le", errors="surrogatepass")) // 2
                self.longest_cell = max(self.longest_cell, (units, self.rows, column))

    @property
    def types(self) -> dict[str, ColumnType]:
        """Each column's Arrow type if the source has one, else its one Python type, else `str`."""
        found: dict[str, ColumnType] = {
            column: float if kinds == {int, float} else next(iter(kinds)) if len(kinds) == 1 else str
            for column, kinds in self._kinds.items()
        }
        return found | {field.name: field.type for field in self.table.schema or ()}
