"""Several files, patterns and folders as one table.

One rule: the documents are read, and so are the tables that have a text column. The rest is skipped and named.
"""

import glob
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from .. import progress
from ..data.options import ReadOptions
from ..errors import InputError, MissingExtra, counted, listed
from ..formats.formulas import ID_COLUMN, is_our_output
from ..formats.input_file import InputFile
from ..formats.provenance import read_provenance
from ..formats.spool import Spool
from ..formats.suffixes import READERS, read_file, suffix_of
from ..formats.table import DATE_COLUMNS, Failure, Row, Table, name_key, table_of, unused_name

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FoundFile:
    path: Path
    name: str
    is_named: bool = False  # by the user, so it may not be skipped


def files_in(sources: Sequence[str | Path], outputs: Sequence[Path] = ()) -> list[FoundFile]:
    """Each file once. In folders, hidden files and our own records and work folders are passed over in silence."""
    found: dict[Path, FoundFile] = {}
    for source in sources:
        path = Path(source).expanduser()
        matches = [path] if path.exists() else [Path(name) for name in sorted(glob.glob(str(path), recursive=True))]
        if not matches:
            raise InputError(f"No such file or folder: {source}.")
        for match in matches:
            if not match.is_dir():
                if match == path or not _is_incidental(Path(match.name)):
                    found.setdefault(match.resolve(), FoundFile(match, match.as_posix(), match == path))
            elif match == path or not (_is_incidental(Path(match.name)) or "**" in str(source)):
                for inner in sorted(match.rglob("*")):
                    if inner.is_file() and not _is_incidental(relative := inner.relative_to(match)):
                        name = relative if len(sources) == 1 and match == path else inner
                        found.setdefault(inner.resolve(), FoundFile(inner, name.as_posix()))
    left_out = {output.resolve() for output in outputs}
    return [file for path, file in found.items() if path not in left_out]


def read_many(files: Sequence[FoundFile], options: ReadOptions) -> Table:
    parts: list[tuple[FoundFile, Table]] = []
    skipped, spool = [], Spool()
    with progress.task("Reading files", len(files)) as advance:
        for file in files:
            table = _usable_table(file, options)
            if table is None:
                skipped.append(file.name)
            else:
                parts.append((file, replace(table, rows=spool.keep(table.rows())) if table.is_document else table))
            advance(1)
    if any(not table.is_document for _, table in parts):
        readmes = {file.name for file, _ in parts if file.path.stem.lower() == "readme" and not file.is_named}
        parts, skipped = [part for part in parts if part[0].name not in readmes], [*skipped, *sorted(readmes)]
    if not parts:
        raise InputError(
            "Found no documents, and no table with a text column"
            + (f", among {listed(skipped)}. Name the column with --text-column." if skipped else ".")
        )
    if skipped:
        logger.warning("Skipped %s with no articles to read: %s.", counted(len(skipped), "file"), listed(skipped, 30))
    return _one_table(parts, options)


def united_schema(tables: Sequence[Table]) -> pa.Schema | None:
    """The Arrow types of the columns that have one in every table that they are in."""
    fields: dict[str, list[pa.Field | None]] = {}
    for table in tables:
        typed = {field.name: field for field in table.schema or ()}
        for column in table.columns:
            fields.setdefault(column, []).append(typed.get(column))
    united = []
    for candidates in fields.values():
        if all(candidate is not None for candidate in candidates):
            try:
                united += pa.unify_schemas([pa.schema([one]) for one in candidates], promote_options="permissive")
            except pa.ArrowException:
                continue
    return pa.schema(united) if united else None


def _is_incidental(relative: Path) -> bool:
    return any(part.startswith((".", "~$")) or part.endswith((".partial", ".run.json")) for part in relative.parts)


def _usable_table(file: FoundFile, options: ReadOptions) -> Table | None:
    wants_ours = is_our_output(options.wanted)
    if not file.is_named and (suffix_of(file.path) not in READERS or (not wants_ours and _is_our_result(file.path))):
        return None
    try:
        table = read_file(InputFile(file.path, file.name, options.encoding, options.wanted))
    except MissingExtra:
        raise
    except InputError as error:
        logger.warning("%s", error)
        return table_of(file.name, [{"text": Failure(str(error))}], is_document=True)
    if table.is_document:
        return None if wants_ours else table
    if file.is_named:
        options.document_columns(table)
        return table
    if ID_COLUMN in table.columns and options.skips_samples:
        return None
    chosen = [] if options.columns_optional else options.text_columns
    return table if table.find(options.wanted) and all(table.find([name]) for name in chosen) else None


def _is_our_result(path: Path) -> bool:
    if suffix_of(path) in (".html", ".htm"):
        with path.open("rb") as file:
            return b'<meta name="generator" content="longdoc-sentiment">' in file.read(300)
    return read_provenance(path) is not None


def _one_table(parts: Sequence[tuple[FoundFile, Table]], options: ReadOptions) -> Table:
    """Columns that differ only in spelling are one, and so are the files' text and date columns, however named."""
    chosen = [options.vector_column] if options.vector_column else options.text_columns
    texts = ["text" if table.is_document else table.find(options.wanted) for _, table in parts]
    text = chosen[-1] if chosen else next((str(name) for name in texts if name != "text"), "text")
    date = next(filter(None, (table.find(DATE_COLUMNS) for _, table in parts)), "date")
    spellings: dict[str, str] = {}
    tables = []
    for (_, table), its_text in zip(parts, texts, strict=True):
        keeps_names = (chosen and not table.is_document) or table.find([text])
        names = {column: text if column == its_text and not keeps_names else column for column in table.columns}
        if not table.find([date]) and (its_date := table.find(DATE_COLUMNS)):
            names[its_date] = date
        spelled = {column: spellings.setdefault(name_key(name), name) for column, name in names.items()}
        tables.append(_renamed(table, spelled if len(set(spelled.values())) == len(spelled) else names))
    columns = list({column: None for table in tables for column in table.columns})
    file_column = unused_name("file", columns)

    def rows() -> Iterator[Row]:
        for (file, _), table in zip(parts, tables, strict=True):
            for row in table.rows():
                yield {file_column: file.name, **row}

    name = parts[0][0].name if len(parts) == 1 else counted(len(parts), "file")
    kinds = {table.format for table in tables}
    classes = tables[0].classes if all(table.classes == tables[0].classes for table in tables) else {}
    kind = kinds.pop() if len(kinds) == 1 else "csv"
    return Table(name, [file_column, *columns], rows, kind, united_schema(tables), classes, file_column=file_column)


def _renamed(table: Table, names: dict[str, str]) -> Table:
    if all(old == new for old, new in names.items()):
        return table
    return replace(
        table,
        columns=list(names.values()),
        rows=lambda: ({names[column]: cell for column, cell in row.items()} for row in table.rows()),
        schema=table.schema and pa.schema([field.with_name(names[field.name]) for field in table.schema]),
    )
