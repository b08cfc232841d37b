"""Draws rows for a person to label. The file hides the model's answer, so as not to sway them."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..data.documents import text_key
from ..errors import InputError, counted
from ..formats.formulas import ID_COLUMN
from ..formats.table import Row
from ..formats.writers import EXCEL_CELL, Layout, output_format, write_rows
from ..storage import whole_file
from .columns import PredictionTable
from .rows import Rows, labelled_rows, read_rows

logger = logging.getLogger(__name__)

PURPOSES = {"checking": "check", "training": "train"}  # how an id starts
_CUT_MARK = " […]"


def write_sample(
    predictions: PredictionTable, output: Path, size: int, purpose: str, group_by: Sequence[str], seed: int
) -> int:
    """Returns how many rows it wrote. Each has an id that holds its purpose, its place and a hash of its text."""
    kind, table = output_format(output), predictions.table
    predictions.check_has_texts()
    strata = table.require(group_by, (), "--group-by") if group_by else []
    rows = read_rows(predictions, strata, None, copies=False)
    is_allowed = np.ones(len(rows.numbers), dtype=bool)
    if learned := predictions.learned_texts():
        is_allowed[:] = [text_key(predictions.text(row)) not in learned for _, row in labelled_rows(predictions)]
        if not is_allowed.all():
            logger.info("Left out %s that the model learned from.", counted(int((~is_allowed).sum()), "row"))
    if not is_allowed.any():
        raise InputError(f"The model learned from every row of {table.name}, so none is left to draw.")
    if size > is_allowed.sum():
        logger.warning("There are only %s to draw from, so all are taken.", counted(int(is_allowed.sum()), "row"))
    random = np.random.default_rng([seed, list(PURPOSES).index(purpose)])
    drawn = rows.numbers[draw(rows, np.flatnonzero(is_allowed), size, random)].tolist()

    wanted = set(drawn)
    found = {number: row for number, row in labelled_rows(predictions) if number in wanted}
    shown = {"about": predictions.about} if predictions.about else {}
    shown |= {column: column for column in predictions.texts if column != "label"}

    def sample_row(number: int) -> Row:
        cells = {name: _fitted(found[number].get(column), kind) for name, column in shown.items()}
        return {ID_COLUMN: f"{PURPOSES[purpose]}-{number}-{predictions.key(found[number])}", **cells, "label": None}

    layout = Layout(kind, dict.fromkeys([ID_COLUMN, *shown, "label"], str), choices={"label": rows.labels.names})
    with whole_file(output) as temporary, temporary.open("wb") as file:
        write_rows(file, layout, map(sample_row, drawn))
    return len(drawn)


def draw(rows: Rows, allowed: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """Every row has the same chance, and each group its proportional part. The order is random, so that any first
    part of the sample is a random sample too."""
    shuffled = random.permutation(allowed)
    if rows.groups:
        shuffled = shuffled[np.lexsort([group.codes[shuffled] for group in reversed(rows.groups.values())])]
    size = min(size, len(shuffled))
    steps = (np.arange(size) + random.random()) * len(shuffled) / size
    return random.permutation(shuffled[steps.astype(int)])


def _fitted(cell: object, kind: str) -> object:
    if (
        kind != "xlsx"
        or not isinstance(cell, str)
        or len(units := cell.encode("utf-16-le", "replace")) <= 2 * EXCEL_CELL
    ):
        return cell
    logger.warning(
        "A text is longer than an Excel cell, so the sample shows only its start. Other formats show it all."
    )
    return units[: 2 * (EXCEL_CELL - len(_CUT_MARK))].decode("utf-16-le", "ignore") + _CUT_MARK
