"""Parquet files, and other Arrow data."""

import json
from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from .input_file import InputFile
from .table import Row, Table

_BATCH_ROWS = 256


def read_parquet(file: InputFile) -> Table:
    with file.parsing("Parquet file"):
        schema = pq.read_schema(file.path)

    def batches() -> Iterator[pa.RecordBatch]:
        # Without these settings Arrow loads a whole row group, which is often the whole file.
        with pq.ParquetFile(file.path, buffer_size=1 << 20, pre_buffer=False) as opened:
            yield from opened.iter_batches(_BATCH_ROWS, use_threads=False)

    table = arrow_table(file.name, schema, batches)
    unchecked = table.rows

    def rows() -> Iterator[Row]:
        with file.parsing("Parquet file"):
            yield from unchecked()

    table.rows = rows
    return table


def arrow_table(name: str, schema: pa.Schema, batches: Callable[[], Iterable[pa.RecordBatch]]) -> Table:
    features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    classes = {
        column: dict(enumerate(feature["names"]))
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }

    def rows() -> Iterator[Row]:
        return (row for batch in batches() for row in batch.to_pylist())

    return Table(name, schema.names, rows, "parquet", schema, classes)
