"""CSV and its relatives, as spreadsheets and people write them."""

import csv
import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from ..errors import InputError
from .formulas import is_our_output, unguarded
from .header import SEARCHED_ROWS, column_names, find_header, likely_header, records, report_skipped, width
from .input_file import MOST_CHARACTERS, InputFile
from .table import Row, Table, name_key

logger = logging.getLogger(__name__)

SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"  # for a single column
Numbered = Iterator[tuple[int, list[str]]]  # each row with the line that it starts on


@dataclass(frozen=True)
class Head:
    """The first rows of a file, as one separator cuts them."""

    separator: str
    rows: list[list[str]]
    ends: list[int]  # the last line of each
    header: int | None

    @property
    def names(self) -> list[str]:
        return self.rows[likely_header(self.rows) if self.header is None else self.header] if self.rows else []


def read_head(file: InputFile, separators: str = SEPARATORS) -> Head:
    """With the separator that gives the earliest header of several columns."""
    csv.field_size_limit(max(csv.field_size_limit(), MOST_CHARACTERS))
    heads = []
    for separator in separators:
        reader = csv.reader(islice(file.lines(), 20 * SEARCHED_ROWS), delimiter=separator)
        rows, ends = [], []
        with suppress(csv.Error):
            for cells in islice(reader, SEARCHED_ROWS):
                rows.append([cell[2:-1] if cell[:2] == ' "' and cell[-1] == '"' else cell for cell in cells])
                ends.append(reader.line_num)
        heads.append(Head(separator, rows, ends, find_header(rows, file.wanted)))

    def rank(head: Head) -> tuple[bool, bool, int, int]:
        line = 0 if head.header is None else [0, *head.ends][head.header]
        return head.header is None, width(head.names) < 2, line, -width(head.names)

    return min(heads, key=rank)


def read_delimited(file: InputFile, head: Head | None = None, prefer_lines: bool = False) -> Table:
    """`prefer_lines` is for files that are known to put one row on each line, whatever their quotes say."""
    head = head or read_head(file)
    if not any(map(width, head.rows)):
        raise InputError(f"{file.name} is empty.")
    header = likely_header(head.rows) if head.header is None else head.header
    columns, count, first_line = column_names(head.names, file), len(head.names), head.ends[header] + 1
    separator = head.separator if count > 1 else _NO_SEPARATOR
    report_skipped(file, [0, *head.ends][header] if any(map(width, head.rows[:header])) else 0)

    def lines() -> Iterator[str]:
        return islice(file.lines(), first_line - 1, None)

    def quoted() -> Numbered:
        return _quoted_rows(file.name, lines(), first_line, separator, count)

    is_unquoted = separator == "\t" and _has_a_row_on_each_line(lines(), count)
    is_unquoted = is_unquoted and not _quotes_hold(file.name, quoted(), lines(), prefer_lines)
    keys = set(map(name_key, file.wanted))
    needed = next((index for index, column in enumerate(columns) if name_key(column) in keys), 0)
    if is_ours := is_our_output(columns):
        columns = list(map(unguarded, columns))

    def rows() -> Iterator[Row]:
        numbered = enumerate((line.rstrip("\r\n").split("\t") for line in lines()), first_line)
        checked = _whole_rows(file.name, numbered if is_unquoted else quoted(), len(columns), needed)
        if is_ours:
            checked = ((line, list(map(unguarded, cells))) for line, cells in checked)
        return records(checked, columns, file.name, "")

    return Table(file.name, columns, rows, "tsv" if separator == "\t" else "csv")


def _has_a_row_on_each_line(lines: Iterable[str], count: int) -> bool:
    return all(line.count("\t") == count - 1 for line in lines if line.strip())


def _quotes_hold(name: str, quoted: Numbered, lines: Iterable[str], prefer_lines: bool) -> bool:
    """Many programs write tabs with no quoting at all. A file that is also valid with quoting is read that way."""
    try:
        rows = sum(1 for _, cells in quoted if cells)
    except InputError:
        return False
    if rows >= sum(1 for line in lines if line.strip()):
        return True
    if not prefer_lines:
        logger.warning("%s: quotes join some lines that could each be a row. Check the count of rows: %s.", name, rows)
    return not prefer_lines


def _quoted_rows(name: str, lines: Iterator[str], number: int, separator: str, count: int) -> Numbered:
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    try:
        for cells in csv.reader(remembered(), delimiter=separator, strict=True):
            if len(cells) > count and any(cell.startswith(' "') for cell in cells):  # typed as: 1, "Rain, then sun"
                spaced = next(csv.reader(taken, delimiter=separator, skipinitialspace=True))
                cells = spaced if len(spaced) == count else cells
            yield number, cells
            number += len(taken)
            taken.clear()
    except csv.Error:
        raise InputError(
            f"{name}, line {number}: a cell opens with a quote that is not closed where the cell ends, or within "
            f'{MOST_CHARACTERS:,} characters. Quote the whole cell and double the quotes inside: "He said ""no"".".'
        ) from None


def _whole_rows(name: str, numbered: Numbered, count: int, needed: int) -> Numbered:
    """A row may leave out its last cells, unless it lacks the text or could be the start of the next line's row."""
    short_line, short_cells = 0, 0
    for line, cells in numbered:
        if (short_cells or len(cells) < count) and width(cells):
            is_continued = short_cells and short_cells + len(cells) - 1 == count
            if is_continued or len(cells) <= needed:
                raise InputError(
                    f"{name}, line {short_line or line}: {short_cells or len(cells)} of the header's {count} cells. "
                    "If a cell has a line break in it, put quotes around that cell; if the line is a note, remove it."
                )
            if len(cells) > 1 or not short_cells:
                short_line, short_cells = (line, len(cells)) if len(cells) < count else (0, 0)
        yield line, cells
