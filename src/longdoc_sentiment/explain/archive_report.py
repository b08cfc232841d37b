"""A page that sums up a classified archive. Only counts and the most extreme rows are kept in memory."""

import datetime
import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import regex

from ..data.documents import cell_of
from ..data.survey import Survey
from ..data.table import Row, is_blank
from ..inference.prediction import Prediction
from .pages import excerpt, write_page
from .plots import label_shares

_EXTREMES, _GROUPS_SHOWN, _GROUPS_COUNTED, _MOST_PERIODS = 5, 20, 10_000, 72
_OTHERS = "all others"
# Year first, or day first with full stops. 01/02/2024 could be either of two days, so it is not guessed.
_DATE = regex.compile(r"(?P<y>\d{4})[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)|(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?(?P<y>\d{4})")


class ArchiveSummary:
    def __init__(self, survey: Survey, group_by: str | None = None, date_column: str | None = None) -> None:
        table = survey.table
        self.survey = survey
        self.group_column = table.require([group_by], (), "--group-by")[0] if group_by else None
        self.date_column = (
            table.require([date_column], (), "--date-column")[0]
            if date_column
            else table.find(["date", "published", "time"])
        )
        self.rows = 0
        self.total: Counter[str] = Counter()
        self.groups: dict[str, Counter] = defaultdict(Counter)
        self.days: dict[datetime.date | None, Counter] = defaultdict(Counter)
        self.extremes: dict[str, list[tuple[float, int, str]]] = defaultdict(list)

    def add(self, row: Row, prediction: Prediction) -> None:
        self.rows += 1
        if (label := prediction.label) is None:
            return
        self.total[label] += 1
        if self.group_column:
            name = "(empty)" if is_blank(cell := row.get(self.group_column)) else str(cell).strip()[:100]
            self.groups[name if name in self.groups or len(self.groups) < _GROUPS_COUNTED else _OTHERS][label] += 1
        if self.date_column:
            self.days[_date(row.get(self.date_column))][label] += 1
        kept, confidence = self.extremes[label], prediction.confidence or 0
        if len(kept) < _EXTREMES or confidence > kept[0][0]:
            entry = (confidence, self.rows, excerpt(cell_of(row, self.survey.text_columns)))
            (heapq.heappush if len(kept) < _EXTREMES else heapq.heapreplace)(kept, entry)

    def write(self, path: Path, labels: Sequence[str]) -> None:
        charts = [("All documents", "", label_shares({"all": self.total}, labels))]
        undated = self.days.get(None, Counter()).total()
        note = (
            f"{undated:,} rows are left out: their date is not written as 2024-01-31 or 31.1.2024." if undated else ""
        )
        if periods := _periods({day: counts for day, counts in self.days.items() if day}):
            charts.append(("Over time", note, label_shares(periods, labels, upright=True)))
        elif note:
            charts[0] = (charts[0][0], f"There is no chart over time. {note}", charts[0][2])
        if self.groups:
            charts.append((f"By {self.group_column}", "", label_shares(_largest(self.groups), labels)))
        write_page(
            path,
            "archive.html",
            source=self.survey.table.name,
            labelled=self.total.total(),
            errors=self.rows - self.total.total(),
            charts=charts,
            extremes=[(label, sorted(self.extremes[label], reverse=True)) for label in labels if self.total[label]],
        )


def _date(cell: Any) -> datetime.date | None:
    match = _DATE.match(str(cell).strip())
    try:
        return datetime.date(int(match["y"]), int(match["m"]), int(match["d"])) if match else None
    except ValueError:
        return None


def _periods(days: dict[datetime.date, Counter]) -> dict[str, Counter]:
    """By day, month or year: the finest that fits. Periods with no documents stay, as gaps."""
    if not days:
        return {}
    span = [(min(days) + datetime.timedelta(offset)).isoformat() for offset in range((max(days) - min(days)).days + 1)]
    width = next((width for width in (10, 7) if len({day[:width] for day in span}) <= _MOST_PERIODS), 4)
    periods: dict[str, Counter] = {name: Counter() for name in dict.fromkeys(day[:width] for day in span)}
    for day, counts in days.items():
        periods[day.isoformat()[:width]] += counts
    is_sparse = len(periods) > _MOST_PERIODS  # a stray year 1900 must not flatten the chart
    return {name: counts for name, counts in periods.items() if counts or not is_sparse}


def _largest(groups: dict[str, Counter]) -> dict[str, Counter]:
    names = sorted(groups.keys() - {_OTHERS}, key=lambda name: (-groups[name].total(), name))[:_GROUPS_SHOWN]
    rest = sum((counts for name, counts in groups.items() if name not in names), Counter[str]())
    return {name: groups[name] for name in names} | ({_OTHERS: rest} if rest else {})
