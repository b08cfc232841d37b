"""`--update`: which of the input's rows an earlier output lacks. Rows are known by their content."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..data.labels import as_number
from ..errors import InputError, listed
from ..formats.input_file import InputFile
from ..formats.profile import ColumnType, Profile
from ..formats.provenance import Provenance, read_provenance
from ..formats.suffixes import read_file
from ..formats.table import DATE_COLUMNS, Row
from ..formats.writers import arrow_type, cell_text
from ..inference.reading import Request
from ..storage import digest
from .job import Job


class Update:
    """An input row is in the output if all its cells are or, failing that, if all are but its bare numbers (an
    export may count its rows anew, or its readers) and the columns that the output has gaps in.

    Each row of the output stands for one row of the input, so a story that really ran twice is counted twice.
    """

    def __init__(self, job: Job, output: Path, made: Provenance) -> None:
        self.job, plan = job, job.plan
        _check_same_run(read_provenance(output), made, output)
        table = plan.profile.table
        self.earlier = read_file(InputFile(output, output.name, wanted=plan.profile.text_columns))
        self.earlier_profile = Profile(self.earlier, plan.profile.text_columns)
        shared = [name for name in table.columns if name in self.earlier.columns and name != table.file_column]
        essential = [*plan.profile.text_columns, plan.target_column, table.find(DATE_COLUMNS)]
        self._files: set[object] = set()
        self.is_kept = self._match(shared, {name for name in shared if name in essential})

    @property
    def types(self) -> dict[str, ColumnType]:
        """A column that changed its type is written as text."""
        earlier, now = self.earlier_profile.types, self.job.types
        types = earlier | {name: kind for name, kind in now.items() if name not in earlier}
        for name in set(earlier) & set(self.job.plan.profile.types):
            kinds = {arrow_type(earlier[name]), arrow_type(now[name])}
            types[name] = (
                earlier[name] if len(kinds) == 1 else float if kinds == {arrow_type(int), arrow_type(float)} else str
            )
        return types

    def new_rows(self) -> Iterator[tuple[Row, Request]]:
        for pair, is_kept in zip(self.job.plan.rows(), self.is_kept, strict=False):
            if not is_kept:
                yield pair

    def kept_rows(self) -> Iterator[Row]:
        return (row for row in self.earlier.rows() if not self._is_failed_file(row))

    def _is_failed_file(self, row: Row) -> bool:
        """A file that could not be read, and that is in the input again: its new row replaces this one."""
        profile = self.job.plan.profile
        file, error = row.get(profile.table.file_column or ""), cell_text(row.get(self.job.names["error"]))
        return bool(error and file) and file in self._files and str(file) in error

    def _match(self, all_columns: Sequence[str], essential: set[str]) -> bytearray:
        about = self.job.names.get("about") if self.job.plan.targets else None
        file_column = self.job.plan.profile.table.file_column or ""

        telling = set(all_columns)  # a column that an earlier update added is empty in the older rows
        for row in self.earlier.rows():
            telling = {name for name in telling if _comparable(row.get(name))}

        def keys(row: Row, target: object) -> tuple[str, str]:
            cells = {name: _comparable(row.get(name)) for name in all_columns}
            worded = [
                cell if name in essential or (name in telling and as_number(cell) is None) else ""
                for name, cell in cells.items()
            ]
            return digest(cells, target), digest(worded, target)

        asked = []
        for row, request in self.job.plan.rows():
            asked.append(keys(row, request.target if about else None))
            self._files.add(row.get(file_column))
        stored = [keys(row, row.get(about) if about else None) for row in self.kept_rows()]
        self.kept = len(stored)
        whole, loose = Counter(key for key, _ in stored), Counter(key for _, key in stored)
        is_kept = bytearray(len(asked))
        for index, (whole_key, loose_key) in enumerate(asked):
            if whole[whole_key] > 0:
                is_kept[index] = True
                whole[whole_key] -= 1
                loose[loose_key] -= 1
        for index, (_, loose_key) in enumerate(asked):
            if not is_kept[index] and loose[loose_key] > 0:
                is_kept[index] = True
                loose[loose_key] -= 1
        return is_kept


def _comparable(cell: object) -> str:
    """As it would be after any format has stored it."""
    return cell_text(cell).encode(errors="backslashreplace").decode().strip().removesuffix(" 00:00:00")


def _check_same_run(earlier: Provenance | None, made: Provenance, output: Path) -> None:
    remedy = "Use --overwrite to classify everything again, or choose another output."
    if earlier is None:
        raise InputError(
            f"{output} has no record of the model and options that made it, so it cannot be updated. {remedy}"
        )
    if earlier.model_digest != made.model_digest:
        raise InputError(
            f"{output} was made by another model ({earlier.model}), and labels must not be mixed. {remedy}"
        )
    if changed := [name for name in made.options if earlier.options.get(name) != made.options[name]]:
        before = ", ".join(f"{name} was {earlier.options.get(name)!r}" for name in changed)
        raise InputError(f"{output} was made with other options: {before}. {remedy}")
    if taken := [name for name in earlier.columns if made.columns.get(name) != earlier.columns[name]]:
        raise InputError(f"The input's columns now clash differently with the output's ({listed(taken)}). {remedy}")
