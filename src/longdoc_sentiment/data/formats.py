"""Readers for JSON, Parquet, Excel, PolEmo's lines and plain text."""

import json
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import regex

from ..errors import InputError, first_line
from .decoding import read_lines
from .delimited import Lines
from .header import SEARCHED_ROWS, column_names, find_header, records, widest_row
from .table import Row, Table, name_key

LABELLED_LINE = regex.compile(r"(?r)(?:^|\s)__label__(\S+)\s*$")
_BATCH_ROWS = 256


def read_json(name: str, lines: Lines, wanted: Sequence[str]) -> Table:
    """JSON Lines, or one array of objects (which is read whole)."""
    keys = set(map(name_key, wanted))
    spellings: dict[str, str] = {}

    def spelled(column: str) -> str:  # "Text" in one row and "text" in the next are one column
        return spellings.setdefault(key, column) if (key := name_key(column)) in keys else column

    def rows() -> Iterator[Row]:
        is_array = next((line.lstrip()[0] for line in lines() if line.strip()), "") == "["
        for number, line in [(1, "".join(lines()))] if is_array else enumerate(lines(), start=1):
            if not line.strip():
                continue
            try:
                parsed = json.loads(line.lstrip("\ufeff"), strict=False)
            except json.JSONDecodeError as error:
                raise InputError(f"{name}, line {number + error.lineno - 1}: not valid JSON ({error.msg}).") from None
            for row in parsed if is_array else [parsed]:
                if not isinstance(row, dict):
                    raise InputError(f'{name}, line {number}: expected an object such as {{"text": "..."}}.')
                respelled = {spelled(column): value for column, value in row.items()}
                yield respelled if len(respelled) == len(row) else row

    columns = list({column: None for row in rows() for column in row})
    if not columns:
        raise InputError(f"{name} is empty.")
    return Table(name, columns, rows, "jsonl")


def read_parquet(path: Path) -> Table:
    def batches() -> Iterator[pa.RecordBatch]:
        # Without these settings Arrow loads a whole row group, which is often the whole file.
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            yield from file.iter_batches(_BATCH_ROWS, use_threads=False)

    try:
        schema = pq.read_schema(path)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path.name} is not a readable Parquet file: {first_line(error)}") from None
    return arrow_table(path.name, schema, batches)


def arrow_table(name: str, schema: pa.Schema, batches: Any) -> Table:
    features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    classes = {
        column: dict(enumerate(feature["names"]))
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }

    def rows() -> Iterator[Row]:
        return (row for batch in batches() for row in batch.to_pylist())

    return Table(name, schema.names, rows, "parquet", schema, classes)


def read_workbook(path: Path, wanted: Sequence[str]) -> Table:
    """The first sheet that has a wanted column. Formulas give their saved values."""
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    def book() -> Any:
        try:
            return closing(load_workbook(path, read_only=True, data_only=True))
        except (zipfile.BadZipFile, KeyError, OSError) as error:
            raise InputError(f"{path.name} is not a readable .xlsx workbook: {first_line(error)}") from None

    def cells(sheet: Any) -> Iterator[list[Any]]:
        sheet.reset_dimensions()  # some programs store a wrong size, which would hide rows
        for row in sheet.iter_rows(values_only=True):
            yield [unescape(cell) if isinstance(cell, str) else cell for cell in row]

    with book() as opened:
        tops = {sheet.title: list(islice(cells(sheet), SEARCHED_ROWS)) for sheet in opened.worksheets}
    headers = {title: at for title, top in tops.items() if (at := find_header(top, wanted)) is not None}
    if len(headers) > 1:
        raise InputError(f"{path.name} has texts on several sheets ({', '.join(headers)}). Save each as its own file.")
    if not any(tops.values()):
        raise InputError(f"{path.name} is empty.")
    title, header = next(iter(headers.items()), None) or next((t, widest_row(top)) for t, top in tops.items() if top)
    columns = column_names(tops[title][header], wanted, path.name)

    def rows() -> Iterator[Row]:
        with book() as opened:
            numbered = islice(enumerate(cells(opened[title]), start=1), header + 1, None)
            yield from records(numbered, columns, path.name, None)

    return Table(path.name, columns, rows, "xlsx")


def read_labelled_lines(name: str, lines: Lines) -> Table:
    """PolEmo's and MultiEmo's format: a text, then `__label__` and its label."""

    def rows() -> Iterator[Row]:
        for number, line in enumerate(lines(), start=1):
            if match := LABELLED_LINE.match(line):
                yield {"text": line[: match.start()].strip(), "label": match[1]}
            elif line.strip():
                raise InputError(f"{name}, line {number}: no __label__ at its end, unlike the first line.")

    return Table(name, ["text", "label"], rows)


def read_folder(folder: Path, encoding: str) -> Table:
    """One document for each .txt or .md file, at any depth."""
    names = sorted(
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if path.name.lower().removesuffix(".gz").endswith((".txt", ".md")) and path.is_file()
    )
    names = [name for name in names if not any(part.startswith(".") for part in name.split("/"))]
    if not names:
        raise InputError(f"The folder {folder} holds no .txt or .md files, and is not a dataset.")
    return Table(
        folder.name,
        ["file", "text"],
        lambda: ({"file": name, "text": "".join(read_lines(folder / name, encoding))} for name in names),
    )
