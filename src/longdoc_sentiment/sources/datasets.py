"""Corpora, dataset folders, Hub datasets, and data that is already in memory."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import regex

from ..corpora.building import cached_corpus
from ..corpora.catalogue import CORPORA
from ..data.splits import split_name
from ..errors import InputError, first_line
from ..formats.arrow import arrow_table
from ..formats.suffixes import READERS, suffix_of
from ..formats.table import Row, Table, table_of

Data = Iterable[object]  # a `Dataset`, a data frame or a list of dicts, or a dict of these by split

_SPLIT_IN_NAME = regex.compile(r"(?i)(?:^|[^a-z])(?:train|test|validation|valid|val|dev)(?:[^a-z]|$)")
_FRAME_ROWS = 10_000


def dataset_parts(source: str | Path) -> tuple[str, str, str]:
    match = regex.fullmatch(r"(?s)((?:\w:[\\/])?[^:]*):?([^:]*):?(.*)", str(source))
    return (str(source), "", "") if Path(source).exists() or not match else (match[1], match[2], match[3])


def is_dataset(name: str) -> bool:
    is_repository = regex.fullmatch(r"\w[\w.\-]*/[\w.\-]+", name) and suffix_of(Path(name)) not in READERS
    return name in CORPORA or Path(name).is_dir() or bool(is_repository and not Path(name).parent.is_dir())


def is_dataset_folder(folder: Path) -> bool:
    """It has a card with configs, or `save_to_disk` wrote it, or it holds only Parquet files named by split."""
    card = folder / "README.md"
    if _is_saved_to_disk(folder) or (card.is_file() and regex.match(rb"(?s)---.*\nconfigs:", card.read_bytes())):
        return True
    names = (path.relative_to(folder) for path in folder.rglob("*") if suffix_of(path) in READERS and path != card)
    is_split = (name.suffix == ".parquet" and _SPLIT_IN_NAME.search(name.as_posix()) for name in names)
    return bool(next(is_split, False)) and all(is_split)


def dataset_configs(name: str) -> list[str]:
    """The configs of a corpus, dataset folder or Hub dataset; none for anything else."""
    path = Path(name)
    if not is_dataset(name) or _is_saved_to_disk(path) or (path.is_dir() and not is_dataset_folder(path)):
        return []
    from datasets import get_dataset_config_names

    return list(get_dataset_config_names(_location(name)))


def read_dataset(name: str, config: str, may_rebuild: bool = True) -> dict[str, Table]:
    import datasets

    location = _location(name)
    try:
        if _is_saved_to_disk(Path(location)):
            return tables_in_memory(name, datasets.load_from_disk(location))
        return tables_in_memory(name, datasets.load_dataset(location, config or None))
    except Exception as error:  # the client raises its HTTP library's errors as well as its own
        if may_rebuild and location != name and "BuilderConfig" not in str(error):  # a damaged copy in the cache
            shutil.rmtree(location)
            return read_dataset(name, config, may_rebuild=False)
        raise InputError(f"Cannot open {name} as a file, folder or dataset: {first_line(error)}") from None


def tables_in_memory(name: str, data: Data) -> dict[str, Table]:
    splits = data if isinstance(data, Mapping) else {"train": data}
    return {split_name(split): table_in_memory(name, rows) for split, rows in splits.items()}


def table_in_memory(name: str, data: Data) -> Table:
    if hasattr(data, "with_format") and hasattr(data, "features"):
        return arrow_table(name, data.features.arrow_schema, lambda: data.with_format("arrow").iter(256))
    if hasattr(data, "iloc") and hasattr(data, "columns"):

        def rows() -> Iterator[Row]:
            for start in range(0, len(data.iloc[:, :0]), _FRAME_ROWS):
                yield from data.iloc[start : start + _FRAME_ROWS].rename(columns=str).to_dict("records")

        return Table(name, list(map(str, data.columns)), rows)
    given = list(data)
    records = [row for row in given if isinstance(row, dict)]
    if len(records) < len(given):
        raise InputError("Give the data as a file name, a data frame, a Dataset, or a list of dicts.")
    return table_of(name, records)


def _is_saved_to_disk(folder: Path) -> bool:
    is_one_split = (folder / "state.json").exists() and (folder / "dataset_info.json").exists()
    return is_one_split or (folder / "dataset_dict.json").exists()


def _location(name: str) -> str:
    return name if name not in CORPORA or Path(name).is_dir() else str(cached_corpus(name))
