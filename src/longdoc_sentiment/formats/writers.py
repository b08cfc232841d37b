"""Rows to CSV, TSV, JSON Lines, Parquet or Excel, one at a time."""

import csv
import datetime
import gzip
import io
import json
import logging
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import IO, cast

import pyarrow as pa
import pyarrow.parquet as pq
import regex

from ..errors import InputError, counted, first_line
from .formulas import ID_COLUMN, guarded
from .profile import ColumnType, Profile
from .table import Failure, Row

logger = logging.getLogger(__name__)

TEXT_FORMATS = ("csv", "tsv", "jsonl")
FORMATS_WITH_METADATA = ("parquet", "xlsx")
METADATA_KEY = "longdoc_sentiment"
EXCEL_CELL, EXCEL_ROWS, EXCEL_COLUMNS = 32_767, 1_048_575, 16_384
_FORMATS = (*TEXT_FORMATS, *(f"{kind}.gz" for kind in TEXT_FORMATS), *FORMATS_WITH_METADATA)
_ARROW_TYPES = {
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    datetime.datetime: pa.timestamp("us"),
    datetime.date: pa.date32(),
}
_GROUP_ROWS = 1024
# XML cannot hold these characters, so Excel writes them as _xHHHH_; text that already looks like that is escaped too.
_EXCEL_ESCAPED = regex.compile(r"[\x00-\x08\x0b-\x1f\p{Cs}\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@dataclass(frozen=True)
class Layout:
    """Everything about an output but its rows."""

    kind: str
    types: Mapping[str, ColumnType]  # in the order of the columns
    metadata: str | None = None  # for the formats that have a place for it
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)  # columns that get a drop-down in Excel


def output_format(path: Path) -> str:
    kind = next((kind for kind in _FORMATS if path.name.lower().endswith(f".{kind}")), None)
    if kind is None:
        raise InputError(f"Cannot tell the format of {path.name}. End its name with one of: .{', .'.join(_FORMATS)}")
    return kind


def check_fits(kind: str, profile: Profile, rows: int) -> None:
    """For before any slow work."""
    length, row, column = profile.longest_cell
    if kind == "xlsx" and length > EXCEL_CELL:
        problem = f"Row {row} has {length:,} characters in {column!r}, and an Excel cell holds {EXCEL_CELL:,}"
    elif kind == "xlsx" and (rows > EXCEL_ROWS or len(profile.types) > EXCEL_COLUMNS - 20):
        problem = f"The input is larger than an Excel sheet, which holds {EXCEL_ROWS:,} rows"
    else:
        try:
            if kind == "parquet":
                _write_parquet(io.BytesIO(), Layout(kind, profile.types), islice(profile.table.rows(), 64))
            return
        except (pa.ArrowException, TypeError, OverflowError) as error:
            problem = f"A column cannot be written as Parquet ({first_line(error)})"
    raise InputError(f"{problem}. Write another format, such as .jsonl.")


def write_rows(file: IO[bytes], layout: Layout, rows: Iterable[Row]) -> None:
    if layout.kind.endswith(".gz"):
        with gzip.GzipFile("", "wb", 6, file) as packed:
            write_rows(cast(IO[bytes], packed), Layout(layout.kind.removesuffix(".gz"), layout.types), rows)
    elif layout.kind == "parquet":
        _write_parquet(file, layout, iter(rows))
    elif layout.kind == "xlsx":
        _write_workbook(file, layout, rows)
    else:
        _write_text(file, layout, rows)
    file.flush()


def cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    plain = _plain(cell)
    if isinstance(plain, list | dict):
        return json.dumps(plain, ensure_ascii=False, default=str)
    return "" if plain is None and not (isinstance(cell, float) and math.isinf(cell)) else str(cell)


def arrow_type(kind: ColumnType) -> pa.DataType:
    return _ARROW_TYPES.get(kind, pa.string()) if isinstance(kind, type) else kind


def _write_text(file: IO[bytes], layout: Layout, rows: Iterable[Row]) -> None:
    def write(text: str) -> None:
        file.write(text.encode(errors="backslashreplace"))  # half an emoji stays the JSON escape that it came as

    if layout.kind == "jsonl":
        for row in rows:
            write(json.dumps(_plain(row), ensure_ascii=False, default=str) + "\n")
        return
    writer = csv.writer(SimpleNamespace(write=write), delimiter="\t" if layout.kind == "tsv" else ",")
    writer.writerow(map(guarded, layout.types))
    formulas = 0
    for row in rows:
        texts = [cell_text(row.get(column)) for column in layout.types]
        cells = list(map(guarded, texts))
        formulas += sum(map(str.__ne__, texts, cells))
        writer.writerow(cells)
    if formulas:
        logger.info("Put an apostrophe before %s that a spreadsheet would run as a formula.", counted(formulas, "cell"))


def _write_parquet(file: IO[bytes], layout: Layout, rows: Iterator[Row]) -> None:
    types = {name: arrow_type(kind) for name, kind in layout.types.items()}
    schema = pa.schema(types.items(), {METADATA_KEY: layout.metadata} if layout.metadata else None)
    with pq.ParquetWriter(file, schema) as writer:
        while group := list(islice(rows, _GROUP_ROWS)):
            columns = [_arrow_column([row.get(name) for row in group], kind) for name, kind in types.items()]
            writer.write_table(pa.table(columns, schema=schema))


def _arrow_column(cells: list[object], kind: pa.DataType) -> pa.Array:
    cells = [None if isinstance(cell, Failure) else cell for cell in cells]
    if isinstance(kind, pa.BaseExtensionType) and pa.types.is_nested(kind.storage_type):  # tensors
        return pa.ExtensionArray.from_storage(kind, pa.array(cells, kind.storage_type))
    if kind == pa.string():
        cells = [cell if cell is None else cell_text(cell).encode(errors="backslashreplace") for cell in cells]
    return pa.array(cells, kind)


def _write_workbook(file: IO[bytes], layout: Layout, rows: Iterable[Row]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook(write_only=True)
    book.properties.description = layout.metadata
    sheet = book.create_sheet("to label" if layout.choices else "predictions")
    sheet.freeze_panes = "A2"
    wrapped = Alignment(wrap_text=True, vertical="top")
    for number, column in enumerate(layout.types if layout.choices else (), start=1):
        letter = get_column_letter(number)
        is_text = column not in (*layout.choices, ID_COLUMN, "about")
        sheet.column_dimensions[letter].width = 110 if is_text else 16
        if column in layout.choices:
            names = ",".join(layout.choices[column]).replace('"', '""')
            sheet.data_validations.append(
                DataValidation("list", f'"{names}"', allow_blank=True, sqref=f"{letter}2:{letter}{EXCEL_ROWS}")
            )

    def stored(value: object) -> object:
        value = _plain(value)
        if value is None or _excel_holds(value):
            return value
        cell = WriteOnlyCell(sheet)
        # Past openpyxl's setter, which would make a formula of "=..." and silently cut what escaping has lengthened.
        cell._value = _EXCEL_ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", cell_text(value))
        cell.data_type = "s"
        if layout.choices:
            cell.alignment = wrapped
        return cell

    sheet.append([stored(column) for column in layout.types])
    for row in rows:
        sheet.append([stored(row.get(column)) for column in layout.types])
    book.save(file)


def _excel_holds(value: object) -> bool:
    """Excel has 15 digits and no time zones, and its calendar is right only from March 1900."""
    if isinstance(value, datetime.date | datetime.time):
        return not getattr(value, "tzinfo", None) and (isinstance(value, datetime.time) or str(value) >= "1900-03")
    return isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15)


def _plain(cell: object) -> object:
    """JSON has no NaN and no arrays but lists."""
    if isinstance(cell, str | int) or cell is None:
        return cell
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else None
    if isinstance(cell, dict):
        return {name: _plain(value) for name, value in cell.items()}
    if isinstance(cell, list | tuple):
        return [_plain(value) for value in cell]
    return None if isinstance(cell, Failure) else _plain(cell.tolist()) if hasattr(cell, "tolist") else cell
