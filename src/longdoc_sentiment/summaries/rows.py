"""The labelled rows of a file of predictions, as compact arrays. No text is kept."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..data.headings import shown
from ..data.labels import as_number, ordered
from ..errors import InputError
from ..formats.table import DATE_COLUMNS, Row, Table, is_blank
from .columns import PredictionTable
from .copies import first_copies, signature
from .periods import Days


@dataclass(frozen=True)
class Coded:
    """A column of names, each row holding the number of its name."""

    codes: np.ndarray
    names: list[str]

    @classmethod
    def in_order(cls, codes: Sequence[int] | np.ndarray, names: Sequence[str], order: Sequence[str]) -> "Coded":
        places = {name: place for place, name in enumerate(order)}
        return cls(
            np.array([places[name] for name in names], dtype=np.int32)[np.asarray(codes, dtype=int)], list(order)
        )


@dataclass(frozen=True)
class Rows:
    numbers: np.ndarray  # each one's place in the file, counted from 1
    labels: Coded
    probabilities: np.ndarray  # `[rows, labels]`
    groups: dict[str, Coded]  # by column, the target's included
    days: np.ndarray  # ordinals; 0 where a row has no date
    first_copies: np.ndarray | None
    left_out: dict[str, int]  # rows with no label, by reason
    undated: dict[str, int]  # by reason

    @property
    def polarity(self) -> np.ndarray | None:
        names = [name.lower() for name in self.labels.names]
        if "positive" not in names or "negative" not in names:
            return None
        return self.probabilities[:, names.index("positive")] - self.probabilities[:, names.index("negative")]


def labelled_rows(predictions: PredictionTable, left_out: Counter[str] | None = None) -> Iterator[tuple[int, Row]]:
    for number, row in enumerate(predictions.table.rows(), start=1):
        if not is_blank(row.get(predictions.label)):
            yield number, row
        elif left_out is not None:
            error = shown(row.get(predictions.added.get("error", "error")))
            left_out["a file that could not be read" if len(error) > 60 else error.partition(":")[0] or "no label"] += 1


def read_rows(
    predictions: PredictionTable, group_columns: Sequence[str], date_column: str | None, copies: bool
) -> Rows:
    columns = [predictions.label, *group_columns]
    names: list[dict[str, int]] = [{} for _ in columns]
    codes = [array("i") for _ in columns]
    numbers, probabilities, days, signatures = array("i"), array("f"), Days(), bytearray()
    left_out: Counter[str] = Counter()
    for number, row in labelled_rows(predictions, left_out):
        numbers.append(number)
        for column, known, coded in zip(columns, names, codes, strict=True):
            name = _label(row[column]) if column == predictions.label else shown(row.get(column)) or "(empty)"
            coded.append(known.setdefault(name, len(known)))
        for column in predictions.probabilities.values():
            probabilities.append(_number(row.get(column)))
        if date_column:
            days.add(row.get(date_column))
        if copies:
            signatures += signature(predictions.text(row) or f"row {number}")
    if not numbers:
        reasons = ", ".join(f"{count:,} with {reason}" for reason, count in left_out.items())
        raise InputError(
            f"{predictions.table.name} has no row with a predicted label" + (f": {reasons}." if reasons else ".")
        )

    labels = Coded.in_order(
        codes[0], list(names[0]), list(dict.fromkeys([*predictions.probabilities, *ordered(names[0])]))
    )
    chances = np.array(probabilities).reshape(len(numbers), -1)
    if chances.shape[1] < len(labels.names) or not np.isfinite(chances).all():  # its columns were removed or edited
        chances = np.eye(len(labels.names), dtype=np.float32)[labels.codes]
    groups = {
        column: Coded.in_order(coded, list(known), sorted(known))
        for column, known, coded in zip(columns[1:], names[1:], codes[1:], strict=True)
    }
    targets = groups[predictions.about].codes if predictions.about in groups else np.zeros(len(numbers))
    ordinals = days.finish() if date_column else np.zeros(len(numbers), dtype=int)
    first = first_copies(signatures, targets) if copies else None
    return Rows(np.array(numbers), labels, chances, groups, ordinals, first, dict(left_out), days.describe())


def find_date_column(table: Table, chosen: str | None, is_needed: bool) -> str | None:
    found = table.find([chosen] if chosen else DATE_COLUMNS)
    if found is None and (chosen or is_needed):
        table.require([chosen or "date"], (), "--date-column")
    return found


def _label(cell: object) -> str:
    """pandas makes floats of class numbers once a row has none."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()


def _number(cell: object) -> float:
    try:
        return float(cell)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        value = as_number(str(cell).strip())  # a spreadsheet may have written a decimal comma
        return np.nan if value is None else value
