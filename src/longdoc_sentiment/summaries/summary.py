"""Counts, shares and mean polarity: overall, by group, by period and by target."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..data.options import ReadOptions, as_names
from ..errors import InputError, counted
from ..formats.table import NameGiver
from ..sources.datasets import Data
from ..sources.opening import Source
from ..storage import Json
from .checks import read_checks
from .columns import PredictionTable
from .intervals import Estimate, corrected_shares, wilson
from .periods import check_period, period_name
from .rows import Coded, find_date_column, read_rows

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

MOST_GROUPS = 50_000
HOW_TO_CHECK = (
    "These are the model's raw counts, which can be off by ten points or more. To correct them, label the rows that "
    "`longdoc-sentiment sample` draws, and pass them to `summarize --checked`."
)
_FIELDS = ("label", "n", "total", "checked", "share", "low", "high", "mean_polarity")


@dataclass(frozen=True)
class Figures:
    """Of one group of rows. Without checks, the estimate's interval covers only the luck of which stories ran."""

    counts: np.ndarray  # `[labels]`: the model's own
    checked: int
    estimate: Estimate
    mean_polarity: float | None

    @property
    def total(self) -> int:
        return int(self.counts.sum())


@dataclass(frozen=True)
class SummaryOptions:
    group_by: Sequence[str] = ()
    period: str | None = None
    date_column: str | None = None
    unique: bool = False
    for_report: bool = False  # which needs dates and copies even where the figures do not


class Summary:
    def __init__(
        self,
        predictions: PredictionTable,
        options: SummaryOptions,
        checked: Source | Data | None = None,
        reading: ReadOptions | None = None,
    ) -> None:
        check_period(options.period)
        self.predictions, self.options, table = predictions, options, predictions.table
        chosen = table.require(options.group_by, (), "--group-by") if options.group_by else []
        self.group_columns = list(dict.fromkeys([*filter(None, [predictions.about]), *chosen]))
        self.date_column = find_date_column(table, options.date_column, bool(options.period))
        dated = self.date_column if options.period or options.for_report else None
        copies = options.unique or (options.for_report and bool(predictions.texts))
        self.rows = rows = read_rows(predictions, self.group_columns, dated, copies)
        self.labels, self.polarity, self.left_out = rows.labels.names, rows.polarity, dict(rows.left_out)
        self.truth = None if checked is None else read_checks(checked, predictions, rows, reading or ReadOptions())
        self.counted = np.arange(len(rows.numbers))
        if options.unique and rows.first_copies is not None:
            self.counted = np.flatnonzero(rows.first_copies == self.counted)
            if repeats := len(rows.numbers) - len(self.counted):
                self.left_out["a copy of an earlier story"] = repeats

    def figures(self, members: np.ndarray) -> Figures:
        counts = np.bincount(self.rows.labels.codes[members], minlength=len(self.labels))
        polarity = None if self.polarity is None else float(self.polarity[members].mean(dtype=float))
        if self.truth is None:
            return Figures(counts, 0, wilson(counts / len(members), len(members)), polarity)
        truth, probabilities = self.truth[members], self.rows.probabilities[members]
        estimate = corrected_shares(truth[truth >= 0], probabilities[truth >= 0], probabilities[truth < 0])
        return Figures(counts, int((truth >= 0).sum()), estimate, polarity)

    def periods(self, period: str) -> Coded:
        """A row with no date has the empty name, which sorts first."""
        days, codes = np.unique(self.rows.days, return_inverse=True)
        names = [period_name(day, period) if day else "" for day in days.tolist()]
        return Coded.in_order(codes, names, sorted({"", *names}))

    def split(self, members: np.ndarray, by: Sequence[Coded]) -> Iterator[tuple[list[str], np.ndarray]]:
        """Each group's names, in order, with its rows."""
        if not by or not len(members):
            yield from [([], members)] * bool(len(members))
            return
        members = members[np.lexsort([column.codes[members] for column in reversed(by)])]
        cuts = np.flatnonzero(np.any([np.diff(column.codes[members]) != 0 for column in by], axis=0)) + 1
        if len(cuts) >= MOST_GROUPS:
            raise InputError(
                f"That makes {len(cuts) + 1:,} groups, and the limit is {MOST_GROUPS:,}. Group more coarsely."
            )
        for group in np.split(members, cuts):
            yield [column.names[column.codes[group[0]]] for column in by], group

    def shares(self, overall: bool = False) -> list[Json]:
        """One item for each group and label. Overall figures are still by target."""
        about, giver = self.predictions.about, NameGiver(_FIELDS)
        columns = [column for column in self.group_columns if column == about or not overall]
        by = {giver.unused("about" if column == about else column): self.rows.groups[column] for column in columns}
        members = self.counted
        if self.options.period and not overall:
            periods = by[giver.unused("period")] = self.periods(self.options.period)
            members = members[periods.codes[members] > 0]
        items: list[Json] = []
        for names, group in self.split(members, list(by.values())):
            items += self._items(dict(zip(by, names, strict=True)), self.figures(group))
        return items

    def omissions(self, with_dates: bool) -> list[str]:
        """Sentences that say which rows the figures leave out."""
        said = [f"Left out {_by_reason(self.left_out)}."] if self.left_out else []
        if with_dates and self.rows.undated:
            said.append(f"The figures by period leave out {_by_reason(self.rows.undated)}.")
        return said or ["No rows were left out."]

    def as_json(self) -> Json:
        return {
            "method": "raw counts" if self.truth is None else "PPI++",
            "rows": len(self.counted),
            "checked": 0 if self.truth is None else int((self.truth[self.counted] >= 0).sum()),
            "left_out": self.left_out,
            "undated": self.rows.undated if self.options.period else {},
            "overall": self.shares(overall=True),
            "shares": self.shares(),
            "note": HOW_TO_CHECK if self.truth is None else None,
        }

    def _items(self, group: Mapping[str, str], figures: Figures) -> Iterator[Json]:
        estimate = figures.estimate
        for index, label in enumerate(self.labels):
            interval = (None, None) if self.truth is None else (float(estimate.low[index]), float(estimate.high[index]))
            sizes = (int(figures.counts[index]), figures.total, figures.checked)
            values = (label, *sizes, float(estimate.share[index]), *interval, figures.mean_polarity)
            yield {**group, **dict(zip(_FIELDS, values, strict=True))}


def summarize(
    predictions: Source | Data,
    group_by: str | Sequence[str] = (),
    period: str | None = None,
    checked: Source | Data | None = None,
    unique: bool = False,
    *,
    date_column: str | None = None,
    text_column: str | Sequence[str] = (),
    labels: str | None = None,
) -> "pd.DataFrame":
    """Label shares, with one row for each group and label. It loads no model.

    Args:
        predictions: A data frame or a file with the columns that `predict` adds.
        group_by: Columns such as `outlet`. Targets in `about` are always kept apart.
        period: `day`, `week`, `month` or `year`.
        checked: A random sample of the rows with true labels in `label`, as a data frame or a file.
        unique: Whether to count near-duplicates once.
        date_column, text_column: Only if they have unusual names.
        labels: What the checked labels mean, as in `"0=negative,1=neutral,2=positive"`.

    Returns:
        The groups' columns; `label`; the model's count `n`, of the group's `total`; how many were `checked`; `share`;
        its 95% interval, `low` to `high`, which needs `checked`; and `mean_polarity`. `attrs` says what was left out.
    """
    import pandas as pd

    groups, texts = as_names(group_by), as_names(text_column)
    options = SummaryOptions(groups, period, date_column, unique)
    summary = Summary(PredictionTable.open(predictions, texts), options, checked, ReadOptions(labels=labels))
    result = summary.as_json()
    if summary.left_out or result["undated"]:
        logger.warning(" ".join(summary.omissions(bool(period))))
    frame = pd.DataFrame(result.pop("shares") or {name: [] for name in _FIELDS}).astype({"low": float, "high": float})
    frame.attrs = result
    return frame


def _by_reason(counts: Mapping[str, int]) -> str:
    reasons = "; ".join(f"{reason} ({count:,})" if len(counts) > 1 else reason for reason, count in counts.items())
    return f"{counted(sum(counts.values()), 'row')}: {reasons}"
