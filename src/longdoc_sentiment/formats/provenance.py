"""Which model and options made an output. It is kept in the file's metadata, or else in `OUTPUT.run.json`."""

import json
import zipfile
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from xml.etree import ElementTree

import pyarrow.parquet as pq

from ..storage import Json, whole_file, write_text
from .table import Row
from .writers import FORMATS_WITH_METADATA, METADATA_KEY, Layout, write_rows


@dataclass(frozen=True)
class Provenance:
    version: str
    model: str
    model_digest: str
    options: Json
    labels: list[str]
    columns: dict[str, str]  # the name that each added column was given, and the `file` column's
    learned: str | None = None  # the model's list of the texts that it learned from, relative to the output


def record_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.run.json")


def write_output(output: Path, layout: Layout, rows: Iterable[Row], made: Provenance, scratch: Path) -> None:
    """The file appears only when it is whole, and never beside the record of another run."""
    record = json.dumps(asdict(made), ensure_ascii=False, indent=2) + "\n"
    is_inside = layout.kind in FORMATS_WITH_METADATA
    with whole_file(output, scratch) as temporary:
        with temporary.open("wb") as file:
            write_rows(file, replace(layout, metadata=record), rows)
        earlier = read_provenance(output)
        if not is_inside and earlier and (earlier.model_digest, earlier.options) != (made.model_digest, made.options):
            record_path(output).unlink()
    if not is_inside:
        write_text(record_path(output), record)


def read_provenance(output: Path) -> Provenance | None:
    """None for a file that this package did not write, or that has lost its record."""
    try:
        if output.suffix.lower() == ".parquet":
            text = pq.read_schema(output).metadata[METADATA_KEY.encode()]
        elif output.suffix.lower() == ".xlsx":
            with zipfile.ZipFile(output) as book, book.open("docProps/core.xml") as properties:
                text = ElementTree.fromstring(properties.read(1 << 20)).findtext("{*}description")
        else:
            text = record_path(output).read_bytes()
        stored = json.loads(text)
        return Provenance(**{field.name: stored[field.name] for field in fields(Provenance)})
    except (OSError, ValueError, KeyError, TypeError, SyntaxError, zipfile.BadZipFile):
        return None
