"""From a column of dates to days, weeks, months or years."""

import datetime
from array import array
from collections import Counter

import numpy as np

from ..errors import InputError, listed
from ..formats.dates import AmbiguousDate, Order, read_date, shown_order
from ..formats.table import is_missing

PERIODS = ("day", "week", "month", "year")
_EARLIEST, _LATEST = datetime.date(1600, 1, 1), datetime.date(2200, 1, 1)
_UNIX_ZERO = datetime.date(1970, 1, 1).toordinal()
_MOST_SPANNED_DAYS = {"day": 21, "week": 120, "month": 4 * 366}


class Days:
    """Reads a column of dates. 01/02/2024 is only read if the column's other dates prove which number comes first."""

    def __init__(self) -> None:
        self._days = array("i")
        self._ambiguous: dict[str, list[int]] = {}
        self._orders: set[Order | None] = set()
        self._if_month_first: dict[int, int] = {}
        self.problems: Counter[str] = Counter()
        self.examples: dict[str, list[str]] = {}

    def add(self, cell: object) -> None:
        try:
            day = read_date(cell)
        except AmbiguousDate as ambiguous:
            self._ambiguous.setdefault(str(ambiguous), []).append(len(self._days))
            self._days.append(0)
            return
        if day is None or not _EARLIEST <= day <= _LATEST:
            self._note(
                "no date" if is_missing(cell) else "a date that cannot be right" if day else "an unreadable date", cell
            )
            self._days.append(0)
        else:
            self._orders.add(shown_order(cell))
            if (other := read_date(cell, "month first")) and other != day:  # 05.03.2024, in a column from America
                self._if_month_first[len(self._days)] = other.toordinal()
            self._days.append(day.toordinal())

    def finish(self) -> np.ndarray:
        """Each row's day as an ordinal, or 0."""
        days, orders = np.array(self._days), self._orders - {None}
        if orders == {"month first"}:
            days[list(self._if_month_first)] = list(self._if_month_first.values())
        for text, rows in self._ambiguous.items():
            if len(orders) == 1 and (day := read_date(text, *orders)):
                days[rows] = day.toordinal()
            else:
                self._note("an ambiguous date", text, len(rows))
        # Software writes 1 January 1970 for a date that it lacks.
        if (is_zero := days == _UNIX_ZERO).any() and not (abs(days[~is_zero] - _UNIX_ZERO) < 366).any():
            self._note("a date that cannot be right", "1970-01-01", int(is_zero.sum()))
            days[is_zero] = 0
        return days

    def describe(self) -> dict[str, int]:
        return {
            problem + (f", such as {listed(self.examples[problem])}" if self.examples.get(problem) else ""): count
            for problem, count in self.problems.items()
        }

    def _note(self, problem: str, cell: object, count: int = 1) -> None:
        self.problems[problem] += count
        examples = self.examples.setdefault(problem, [])
        if len(examples) < 3 and not is_missing(cell) and str(cell) not in examples:
            examples.append(str(cell))


def check_period(period: str | None) -> None:
    if period not in (None, *PERIODS):
        raise InputError(f"period is {period!r}; choose one of {', '.join(PERIODS)}.")


def period_name(day: int, period: str) -> str:
    """Names sort in the order of time. Weeks are ISO's, from Monday."""
    date = datetime.date.fromordinal(day)
    if period == "week":
        return f"{date.isocalendar().year}-W{date.isocalendar().week:02}"
    return date.isoformat()[: {"day": 10, "month": 7, "year": 4}[period]]


def fitting_period(days: np.ndarray) -> str:
    """By the span of the middle nine tenths, which a stray date does not stretch."""
    low, high = np.percentile(days, [5, 95], method="nearest")
    return next((period for period, most in _MOST_SPANNED_DAYS.items() if high - low <= most), "year")
