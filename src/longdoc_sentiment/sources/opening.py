"""From what the user named to tables and labelled examples."""

import atexit
import glob
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from ..corpora.catalogue import CORPORA
from ..data.examples import ID_COLUMNS, Example, read_examples
from ..data.options import ReadOptions
from ..data.splits import split_name
from ..errors import InputError, listed
from ..formats.input_file import InputFile
from ..formats.suffixes import read_file
from ..formats.table import Table, unused_name
from .datasets import Data, dataset_parts, is_dataset, is_dataset_folder, read_dataset, tables_in_memory
from .many_files import files_in, read_many

Source = str | Path


def open_splits(source: Source | Data, options: ReadOptions) -> dict[str, Table]:
    """A dataset's own splits, or one named "train" for anything else. Datasets are named NAME[:CONFIG[:SPLIT]]."""
    if not isinstance(source, str | Path):
        return tables_in_memory("the data", source)
    if str(source) == "-":
        return {"train": _read(_saved_standard_input(), "standard input", options)}
    path = Path(source).expanduser()
    if path.is_file():
        return {"train": _read(path, path.name, options)}
    if _is_files(source):
        return {"train": read_many(files_in([source]), options)}
    name, config, split = dataset_parts(source)
    if not is_dataset(name):
        raise InputError(f"No such file or folder: {source}. (The corpora known by name are {', '.join(CORPORA)}.)")
    splits = read_dataset(name, config)
    if split and split_name(split) not in splits:
        raise InputError(f"{name} has no split {split!r}. Its splits are: {listed(splits)}.")
    return {"train": splits[split_name(split)]} if split else splits


def open_table(sources: Source | Sequence[Source], options: ReadOptions, outputs: Sequence[Path] = ()) -> Table:
    """Every row of the sources, except any of `outputs` that a folder or pattern holds.

    A dataset's splits follow one another, with a column that names them.
    """
    sources = [sources] if isinstance(sources, str | Path) else sources
    if len(sources) > 1 or _is_files(sources[0]):
        return read_many(files_in(sources, outputs), options)
    splits = open_splits(sources[0], options)
    first = next(iter(splits.values()))
    if len(splits) == 1:
        return first
    column = unused_name("split", first.columns)
    return Table(
        str(sources[0]),
        [*first.columns, column],
        lambda: ({**row, column: name} for name, table in splits.items() for row in table.rows()),
        schema=first.schema and first.schema.append(pa.field(column, pa.string())),
        classes=first.classes,
    )


def read_splits(
    source: Source | Data, options: ReadOptions, id_columns: Sequence[str] = ID_COLUMNS
) -> dict[str, list[Example]]:
    return {split: read_examples(table, options, id_columns) for split, table in open_splits(source, options).items()}


def read_test_examples(source: Source | Data, options: ReadOptions, preferred: str = "test") -> list[Example]:
    """A dataset's preferred split, or all of anything that has a single split. Training rows are never a fallback."""
    tables = open_splits(source, options)
    others = [name for name in tables if name != "train"] or ["train"]
    chosen = [name for name in (preferred, "validation") if name in tables] or others
    if chosen is others and len(others) > 1:
        raise InputError(f"The data has the splits {listed(tables)}. Name one as NAME:CONFIG:SPLIT.")
    return read_examples(tables[chosen[0]], options)


def input_files(source: Source) -> list[Path]:
    """The files on this machine that a source stands for, which no output may replace."""
    if _is_files(source):
        return [file.path for file in files_in([source])]
    path = Path("/dev/stdin" if str(source) == "-" else dataset_parts(source)[0]).expanduser()
    return [inner for inner in path.rglob("*") if inner.is_file()] if path.is_dir() else [path]


def _is_files(source: Source) -> bool:
    path = Path(source).expanduser()
    return not is_dataset_folder(path) if path.is_dir() else glob.has_magic(str(source)) and not path.exists()


def _read(path: Path, name: str, options: ReadOptions) -> Table:
    return read_file(InputFile(path, name, options.encoding, options.wanted))


def _saved_standard_input() -> Path:
    """On disk, so that it can be checked and counted before any work, like a file."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with (folder / "input").open("wb") as file:
        shutil.copyfileobj(sys.stdin.buffer, file)
    return folder / "input"
