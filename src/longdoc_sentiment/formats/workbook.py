"""Excel workbooks."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import TYPE_CHECKING

from ..errors import InputError
from .header import SEARCHED_ROWS, Cells, column_names, find_header, likely_header, records, report_skipped, width
from .input_file import InputFile
from .spool import Spool
from .table import Table

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

MOST_SHARED_STRINGS_MEGABYTES, MOST_UNPACKED_MEGABYTES = 1000, 8000


def read_workbook(file: InputFile) -> Table:
    """The sheet that has a wanted column. Formulas give their saved values."""
    from openpyxl import load_workbook

    with file.parsing(".xlsx workbook"), file.path.open("rb") as stream:
        file.check_unpacked_size(MOST_SHARED_STRINGS_MEGABYTES, "sharedStrings.xml")
        file.check_unpacked_size(MOST_UNPACKED_MEGABYTES)
        with closing(load_workbook(stream, read_only=True, data_only=True)) as book:
            tops = {sheet.title: list(islice(_cells(sheet), SEARCHED_ROWS)) for sheet in book.worksheets}
            title, header = _find_sheet(file, tops)
            columns = column_names(tops[title][header], file)
            report_skipped(file, header if any(map(width, tops[title][:header])) else 0)
            numbered = islice(enumerate(_cells(book[title]), start=1), header + 1, None)
            return Table(file.name, columns, Spool().keep(records(numbered, columns, file.name, None)), "xlsx")


def _find_sheet(file: InputFile, tops: dict[str, list[Cells]]) -> tuple[str, int]:
    headers = {title: index for title, top in tops.items() if (index := find_header(top, file.wanted)) is not None}
    if len(headers) > 1:
        raise InputError(f"{file.name} has texts on several sheets ({', '.join(headers)}). Save each as its own file.")
    guesses = {title: likely_header(top) for title, top in tops.items() if any(map(width, top))}
    if not guesses:
        raise InputError(f"{file.name} is empty.")
    return next(iter((headers or guesses).items()))


def _cells(sheet: "Worksheet") -> Iterator[Cells]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs store a wrong size, which would hide rows
    for row in sheet.iter_rows(values_only=True):
        yield [unescape(cell) if isinstance(cell, str) else cell for cell in row]
