"""Rows to CSV, TSV, JSON Lines, Parquet or Excel, one at a time."""

import csv
import datetime
import gzip
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq
import regex

from ..errors import InputError
from .survey import Survey
from .table import Row

TEXT_FORMATS = ("csv", "tsv", "jsonl")
EXCEL_CELL, EXCEL_ROWS = 32_767, 1_048_575
_FORMATS = (*TEXT_FORMATS, *(f"{kind}.gz" for kind in TEXT_FORMATS), "parquet", "xlsx")
_ARROW_TYPES = {int: pa.int64(), float: pa.float64(), bool: pa.bool_(), datetime.datetime: pa.timestamp("us")}
_GROUP_ROWS = 1024
# XML cannot hold these characters, so Excel writes them as _xHHHH_; text that already looks like that is escaped too.
_EXCEL_ESCAPED = regex.compile(r"[\x00-\x08\x0b-\x1f\p{Cs}\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def output_format(path: Path) -> str:
    kind = next((kind for kind in _FORMATS if path.name.lower().endswith(f".{kind}")), None)
    if kind is None:
        raise InputError(f"Cannot tell the format of {path.name}. End its name with one of: .{', .'.join(_FORMATS)}")
    return kind


def check_fits(kind: str, survey: Survey) -> None:
    length, row, column = survey.longest_cell
    if kind == "xlsx" and length > EXCEL_CELL:
        problem = f"Row {row} has {length:,} characters in {column!r}, and an Excel cell holds {EXCEL_CELL:,}"
    elif kind == "xlsx" and survey.rows > EXCEL_ROWS:
        problem = f"The input has {survey.rows:,} rows, and an Excel sheet holds {EXCEL_ROWS:,}"
    else:
        return
    raise InputError(f"{problem}. Write .csv, .jsonl or .parquet instead.")


def write_rows(file: IO[bytes], kind: str, types: Mapping[str, Any], rows: Iterable[Row]) -> None:
    """`types` gives each column's Arrow or Python type, in order."""
    if kind.endswith(".gz"):
        with gzip.GzipFile("", "wb", 6, file) as packed:
            write_rows(packed, kind.removesuffix(".gz"), types, rows)  # type: ignore[arg-type]
    elif kind == "parquet":
        _write_parquet(file, types, iter(rows))
    elif kind == "xlsx":
        _write_workbook(file, list(types), rows)
    else:
        _write_text(file, kind, list(types), rows)
    file.flush()


def _write_text(file: IO[bytes], kind: str, columns: list[str], rows: Iterable[Row]) -> None:
    def write(text: str) -> None:
        file.write(text.encode(errors="backslashreplace"))  # half an emoji stays the JSON escape that it came as

    if kind == "jsonl":
        for row in rows:
            write(
                json.dumps({name: _finite(cell) for name, cell in row.items()}, ensure_ascii=False, default=str) + "\n"
            )
        return
    writer = csv.writer(SimpleNamespace(write=write), delimiter="\t" if kind == "tsv" else ",")
    writer.writerow(columns)
    writer.writerows([_as_text(row.get(column)) for column in columns] for row in rows)


def _write_parquet(file: IO[bytes], types: Mapping[str, Any], rows: Iterator[Row]) -> None:
    schema = pa.schema(
        (name, kind if isinstance(kind, pa.DataType) else _ARROW_TYPES.get(kind, pa.string()))
        for name, kind in types.items()
    )

    def stored(cell: Any, kind: pa.DataType) -> Any:
        return cell if cell is None or kind != pa.string() else _as_text(cell).encode(errors="backslashreplace")

    with pq.ParquetWriter(file, schema) as writer:
        while group := list(islice(rows, _GROUP_ROWS)):
            columns = [[stored(row.get(field.name), field.type) for row in group] for field in schema]
            writer.write_table(pa.table(columns, schema=schema))


def _write_workbook(file: IO[bytes], columns: list[str], rows: Iterable[Row]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("predictions")
    sheet.freeze_panes = "A2"

    def stored(value: Any) -> Any:
        value = _finite(value)
        is_number = isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15)
        is_time = isinstance(value, datetime.date | datetime.time) and not getattr(value, "tzinfo", None)
        if value is None or is_number or is_time:
            return value
        cell = WriteOnlyCell(sheet)
        # Past openpyxl's setter, which would make a formula of "=..." and silently cut what escaping has lengthened.
        cell._value = _EXCEL_ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", _as_text(value))
        cell.data_type = "s"
        return cell

    sheet.append([stored(column) for column in columns])
    for row in rows:
        sheet.append([stored(row.get(column)) for column in columns])
    book.save(file)


def _as_text(cell: Any) -> str:
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return "" if cell is None else str(cell)


def _finite(cell: Any) -> Any:
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell
