"""Matches a person's labels back to the rows that they were drawn from."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import regex

from ..data.documents import text_key
from ..data.labels import label_name, read_labels
from ..data.options import ReadOptions
from ..errors import InputError, counted, listed
from ..formats.formulas import ID_COLUMN
from ..formats.table import LABEL_COLUMNS, TEXT_COLUMNS, Row, Table
from ..sources.datasets import Data, table_in_memory
from ..sources.opening import Source, open_table
from .columns import PredictionTable
from .rows import Rows, labelled_rows
from .sampling import PURPOSES

logger = logging.getLogger(__name__)

_ID = regex.compile(r"(?P<purpose>[a-z]+)-(?P<number>\d+)-(?P<key>[0-9a-f]{16})")


@dataclass(frozen=True)
class _Check:
    key: str
    number: int | None
    label: int


def read_checks(source: Source | Data, predictions: PredictionTable, rows: Rows, options: ReadOptions) -> np.ndarray:
    """For each row, its true class number, or -1 if it was not checked."""
    if isinstance(source, str | Path):
        table = open_table(source, replace(options, text_columns=[ID_COLUMN, *predictions.texts, *TEXT_COLUMNS]))
    else:
        table = table_in_memory("the checked data", source)
    checks = _filled_in(table, predictions, rows, options)
    learned, wanted = predictions.learned_texts(), {check.key for check in checks}
    candidates: dict[str, dict[int, int]] = {}
    seen_in_training = set()
    for index, (number, row) in enumerate(labelled_rows(predictions)):
        if (key := predictions.key(row)) in wanted:
            candidates.setdefault(key, {})[number] = index
            if text_key(predictions.text(row)) in learned:
                seen_in_training.add(key)
    if seen_in_training:
        raise InputError(
            f"The model learned from {counted(len(seen_in_training), 'row')} of {table.name}, so it would look better "
            "there than it is. Draw a new sample to check it: longdoc-sentiment sample PREDICTIONS"
        )
    if strangers := sum(check.key not in candidates for check in checks):
        raise InputError(
            f"{table.name} has {counted(strangers, 'labelled row')} that {predictions.table.name} lacks, so it is not "
            "a sample of that file. Check with the predictions that it was drawn from."
        )
    truth = np.full(len(rows.numbers), -1)
    # Rows that still stand where they were drawn go first. The others take any free row with their text.
    for check in sorted(checks, key=lambda check: check.number not in candidates[check.key]):
        if free := candidates[check.key]:
            truth[free.pop(check.number if check.number in free else next(iter(free)))] = check.label
        else:
            raise InputError(f"{table.name} labels one row twice (row {check.number or '?'}). Keep one label for it.")
    return truth


def _filled_in(table: Table, predictions: PredictionTable, rows: Rows, options: ReadOptions) -> list[_Check]:
    (label_column,) = table.require(options.label_columns, LABEL_COLUMNS, "--label-column")
    records = list(table.rows())
    labels = read_labels([[table.label_cell(row, label_column)] for row in records], options.labels, table.name)
    numbers = {label_name(name): number for number, name in enumerate(rows.labels.names)}
    if unknown := sorted({label for label in labels if label is not None and label not in numbers}):
        raise InputError(
            f"{table.name} has labels that the model does not give: {listed(unknown)}. It gives "
            f"{listed(rows.labels.names)}. Correct them, or say what they mean, as in "
            f"--labels {unknown[0]}={rows.labels.names[0]}."
        )
    checks = [
        _Check(*_place(table, predictions, row), numbers[label])
        for row, label in zip(records, labels, strict=True)
        if label is not None
    ]
    if not checks:
        raise InputError(f"{table.name} has no labels yet. Fill in its column {label_column!r}.")
    if len(checks) < len(records):
        logger.info("%s: %s of %s rows have a label so far.", table.name, f"{len(checks):,}", f"{len(records):,}")
    return checks


def _place(table: Table, predictions: PredictionTable, row: Row) -> tuple[str, int | None]:
    """By its id or, in a file that `sample` did not write, by its text."""
    id_column = table.find([ID_COLUMN])
    if match := _ID.fullmatch(str(row.get(id_column or "")).strip().lower()):
        if match["purpose"] != PURPOSES["checking"]:
            raise InputError(
                f"{table.name} was drawn for training, so it cannot be a check. Draw one with: sample --for checking"
            )
        return match["key"], int(match["number"])
    has_same_names = all(table.find([column]) for column in predictions.texts)
    texts = table.require(predictions.texts if has_same_names else (), TEXT_COLUMNS, "--text-column")
    about = table.require(["about"], (), "a column of that name")[0] if predictions.about else None
    return replace(predictions, texts=texts, about=about).key(row), None
