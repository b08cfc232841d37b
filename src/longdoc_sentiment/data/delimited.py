"""CSV and its relatives, as spreadsheets and people write them."""

import csv
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import regex

from ..errors import InputError
from .header import SEARCHED_ROWS, column_names, find_header, records, widest_row
from .table import Table

Lines = Callable[[], Iterator[str]]

SEPARATORS = "\t;,|"
_ONE_COLUMN = "\x1f"  # a separator that text does not hold
_LONGEST_HEADER = 20_000

csv.field_size_limit(2**31 - 1)


def header_separator(lines: Lines, wanted: Sequence[str]) -> str | None:
    """The separator of the header that names a wanted column, if there is one."""
    separators, rows = _first_rows(lines)
    header = find_header(rows, wanted)
    return None if header is None else separators[header]


def read_delimited(name: str, lines: Lines, wanted: Sequence[str]) -> Table:
    separators, first_rows = _first_rows(lines)
    if not any(first_rows):
        raise InputError(f"{name} is empty.")
    found = find_header(first_rows, wanted)
    header = widest_row(first_rows) if found is None else found
    separator, columns = separators[header], column_names(first_rows[header], wanted, name)
    width = len(first_rows[header])

    def below() -> Iterator[tuple[int, str]]:
        return islice(enumerate(lines(), start=1), header + 1, None)

    # Many programs write tab-separated files with no quoting at all: each line is then one whole row.
    unquoted = separator == "\t" and _is_unquoted((line for _, line in below()), width)

    def cells() -> Iterator[tuple[int, list[str]]]:
        if unquoted:
            return ((number, line.rstrip("\r\n").split("\t")) for number, line in below())
        return _quoted_rows(name, below(), separator, width)

    return Table(name, columns, lambda: records(cells(), columns, name, ""), "tsv" if separator == "\t" else "csv")


def _first_rows(lines: Lines) -> tuple[list[str], list[list[str]]]:
    first = [line[:_LONGEST_HEADER].rstrip("\r\n") for line in islice(lines(), SEARCHED_ROWS)]
    separators = [_separator(line) for line in first]
    return separators, [
        next(csv.reader([line], delimiter=own, skipinitialspace=True), [])
        for line, own in zip(first, separators, strict=True)
    ]


def _separator(line: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    try:
        return sniffer.sniff(regex.sub(r"\"[^\"]*\"|['\"]", "x", line), SEPARATORS).delimiter
    except csv.Error:
        return _ONE_COLUMN


def _is_unquoted(lines: Iterator[str], width: int) -> bool:
    stray_quote = False
    for line in lines:
        cells = line.rstrip("\r\n").split("\t")
        if line.strip() and len(cells) != width:
            return False
        stray_quote = stray_quote or any(cell.startswith('"') and not _is_quoted(cell) for cell in cells)
    return stray_quote


def _is_quoted(cell: str) -> bool:
    return len(cell) > 1 and cell.endswith('"') and '"' not in cell[1:-1].replace('""', "")


def _quoted_rows(
    name: str, lines: Iterator[tuple[int, str]], separator: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    taken: list[tuple[int, str]] = []

    def remembered() -> Iterator[str]:
        for entry in lines:
            taken.append(entry)
            yield entry[1]

    def unbalanced() -> InputError:
        return InputError(
            f"{name}, line {taken[0][0]}: a cell opens with a quote that is not closed where the cell ends. "
            'Put quotes around the whole cell and double those inside it: "He said ""no"".".'
        )

    try:
        for cells in csv.reader(remembered(), delimiter=separator, strict=True):
            if len(taken) > 1 and _swallowed_rows([line for _, line in taken], cells, separator, width):
                raise unbalanced()
            if any(cell.startswith(' "') for cell in cells[1:]):  # typed as: 1, "Rain, then sun"
                spaced = next(csv.reader((line for _, line in taken), delimiter=separator, skipinitialspace=True))
                cells = spaced if len(cells) > width == len(spaced) else cells
            yield taken[0][0], cells
            taken.clear()
    except csv.Error:
        raise unbalanced() from None


def _swallowed_rows(lines: list[str], cells: list[str], separator: str, width: int) -> bool:
    """Whether a cell of several lines is really several rows between two stray quotes.

    That is valid CSV, but then every line has the row's other cells too, in the same shape (digits, a word).
    """
    if width == 1 or len(cells) != width:
        return False
    at = next((index for index, cell in enumerate(cells) if "\n" in cell or "\r" in cell), 0)
    expected = _shapes(cells[:at] + cells[at + 1 :])
    for line in filter(str.strip, lines):
        parts = line.rstrip("\r\n").split(separator)
        if len(parts) < width or _shapes(parts[:at] + parts[len(parts) - (width - at - 1) :]) != expected:
            return False
    return True


def _shapes(cells: list[str]) -> list[str]:
    return [regex.sub(r"\d+", "0", regex.sub(r"\p{L}+( \p{L}+)*", "a", cell)) for cell in cells]
