"""What a user may name as data: a file, a folder, standard input, a corpus or a dataset."""

import atexit
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import regex

from ..errors import InputError, first_line, listed
from . import formats
from .decoding import read_lines
from .delimited import SEPARATORS, header_separator, read_delimited
from .table import TEXT_COLUMNS, Table, unused_name

CORPORA = ("sentinews", "croatian", "multiemo", "polemo")
SPLIT_ALIASES = {"dev": "validation", "val": "validation"}
_FILE_TYPES = (".csv", ".tsv", ".tab", ".txt", ".md", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx", ".xlsm")


@dataclass(frozen=True)
class ReadOptions:
    text_columns: Sequence[str] = ()
    label_columns: Sequence[str] = ()
    labels: str | None = None  # "scores", "classes", or a map such as "0=negative,1=positive"
    vector_column: str | None = None
    fold_column: str | None = None
    encoding: str = "utf-8"
    columns_optional: bool = False  # for a second file, which may use the obvious names in place of the chosen ones

    @property
    def wanted(self) -> Sequence[str]:
        chosen = [self.vector_column] if self.vector_column else self.text_columns
        return [*chosen, *TEXT_COLUMNS] if self.columns_optional or not chosen else chosen

    def columns(self, table: Table, chosen: Sequence[str], obvious: Sequence[str], option: str) -> list[str]:
        return table.require(
            [name for name in chosen if not self.columns_optional or table.find([name])], obvious, option
        )

    def document_columns(self, table: Table) -> list[str]:
        if self.vector_column:
            return table.require([self.vector_column], (), "--vector-column")
        return self.columns(table, self.text_columns, TEXT_COLUMNS, "--text-column")


def open_splits(source: Any, options: ReadOptions) -> dict[str, Table]:
    """A dataset's own splits, or one named "train" for anything else. Datasets are named NAME[:CONFIG[:SPLIT]]."""
    if not isinstance(source, str | Path):
        return _tables_in_memory("the data", source)
    if str(source) == "-":
        return {"train": _read_file(_saved_standard_input(), options, "standard input")}
    path = Path(source).expanduser()
    if path.is_file():
        return {"train": _read_file(path, options, path.name)}
    if path.is_dir() and not _is_dataset_folder(path):
        return {"train": formats.read_folder(path, options.encoding)}
    name, config, split = dataset_parts(source)
    is_repository = regex.fullmatch(r"\w[\w.\-]*/[\w.\-]+", name) and _suffix(Path(name)) not in _FILE_TYPES
    if not (name in CORPORA or Path(name).is_dir() or (is_repository and not Path(name).parent.is_dir())):
        raise InputError(f"No such file or folder: {source}. (The corpora known by name are {', '.join(CORPORA)}.)")
    splits = _read_dataset(name, config)
    if split and (split := SPLIT_ALIASES.get(split, split)) not in splits:
        raise InputError(f"{name} has no split {split!r}. Its splits are: {listed(splits)}.")
    return {"train": splits[split]} if split else splits


def open_table(source: str | Path, options: ReadOptions) -> Table:
    """Every row of a source. A dataset's splits follow one another, with a column that names them."""
    splits = open_splits(source, options)
    first = next(iter(splits.values()))
    if len(splits) == 1:
        return first
    column = unused_name("split", first.columns)
    return Table(
        str(source),
        [*first.columns, column],
        lambda: ({**row, column: name} for name, table in splits.items() for row in table.rows()),
        schema=first.schema and first.schema.append(pa.field(column, pa.string())),
        classes=first.classes,
    )


def input_files(source: str | Path) -> list[Path]:
    """The files on this machine that a source stands for, which no output may replace."""
    path = Path("/dev/stdin" if str(source) == "-" else dataset_parts(source)[0]).expanduser()
    if path.is_dir() and _is_dataset_folder(path):
        return [own for own in path.rglob("*") if own.is_file()]
    return [path]


def dataset_parts(source: str | Path) -> tuple[str, str, str]:
    if Path(source).exists():
        return str(source), "", ""
    name, config, split = regex.fullmatch(r"(?s)((?:\w:[\\/])?[^:]*):?([^:]*):?(.*)", str(source)).groups()
    return name, config, split


def dataset_configs(name: str) -> list[str]:
    """The configs of a corpus, dataset folder or Hub dataset; none for a file."""
    if Path(name).is_file() or name == "-" or _is_saved_to_disk(Path(name)):
        return []
    from datasets import get_dataset_config_names

    return list(get_dataset_config_names(_dataset_location(name)))


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _read_file(path: Path, options: ReadOptions, name: str) -> Table:
    suffix, lines = _suffix(path), partial(read_lines, path, options.encoding)
    if suffix == ".parquet":
        return formats.read_parquet(path)
    if suffix in (".xlsx", ".xlsm"):
        return formats.read_workbook(path, options.wanted)
    if suffix in (".csv", ".tsv", ".tab"):
        return read_delimited(name, lines, options.wanted)
    if suffix and suffix not in _FILE_TYPES:
        raise InputError(f"Cannot read {suffix} files. Save {name} as one of: {', '.join(_FILE_TYPES)}.")
    first = next((line for line in lines() if line.strip()), "")
    if "json" in suffix or (not suffix and regex.match(r'\s*\[?\s*\{\s*"', first)):
        return formats.read_json(name, lines, options.wanted)
    if formats.LABELLED_LINE.match(first):
        return formats.read_labelled_lines(name, lines)
    # A .txt is a table only by its tabs. Piped text has no extension, so any header that names the text counts.
    separator = header_separator(lines, options.wanted)
    is_lone_header = not suffix and first.strip().strip('"') in options.wanted
    if is_lone_header or (separator and separator in ("\t" if suffix else SEPARATORS)):
        return read_delimited(name, lines, options.wanted)
    return Table(name, ["text"], lambda: iter([{"text": "".join(lines())}]))


def _saved_standard_input() -> Path:
    """On disk, so that it can be checked and counted before any work, like a file."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with (folder / "input").open("wb") as file:
        shutil.copyfileobj(sys.stdin.buffer, file)
    return folder / "input"


def _is_saved_to_disk(folder: Path) -> bool:
    return (folder / "dataset_dict.json").exists() or (folder / "state.json").exists()


def _is_dataset_folder(folder: Path) -> bool:
    card = folder / "README.md"
    has_card = card.is_file() and regex.match(rb"(?s)---.*\nconfigs:", card.read_bytes())
    has_only_parquet = any(folder.glob("**/*.parquet")) and not any(folder.glob("**/*.[tT][xX][tT]"))
    return bool(has_card) or _is_saved_to_disk(folder) or has_only_parquet


def _dataset_location(name: str) -> str:
    if name not in CORPORA or Path(name).is_dir():
        return name
    from .corpora.building import cached_corpus

    return str(cached_corpus(name))


def _read_dataset(name: str, config: str) -> dict[str, Table]:
    import datasets

    location = _dataset_location(name)
    try:
        if _is_saved_to_disk(Path(location)):
            loaded = datasets.load_from_disk(location)
        else:
            loaded = datasets.load_dataset(location, config or None)
    except (OSError, ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
        raise InputError(f"Cannot open {name} as a file, folder or dataset: {first_line(error)}") from None
    return _tables_in_memory(name, loaded)


def _tables_in_memory(name: str, data: Any) -> dict[str, Table]:
    """From a `Dataset`, a data frame or a list of dicts, or a dict of these by split."""
    splits = data if isinstance(data, dict) else {"train": data}
    return {SPLIT_ALIASES.get(split, split): _table_in_memory(name, rows) for split, rows in splits.items()}


def _table_in_memory(name: str, data: Any) -> Table:
    if hasattr(data, "with_format"):
        return formats.arrow_table(name, data.features.arrow_schema, lambda: data.with_format("arrow").iter(256))
    rows = data.to_dict("records") if hasattr(data, "to_dict") else list(data)
    if not all(isinstance(row, dict) for row in rows):
        raise InputError("Give the data as a file name, a data frame, a Dataset, or a list of dicts.")
    return Table(name, list({column: None for row in rows for column in row}), lambda: iter(rows))
