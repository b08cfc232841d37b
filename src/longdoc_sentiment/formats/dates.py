"""Dates as exports write them. A time of day is ignored, so an article stays on the day that its outlet gave it."""

import datetime
from functools import lru_cache
from typing import Literal

import regex

Order = Literal["day first", "month first"]

_MONTHS = (
    "jan jän ene genn|feb fév fev|mar mär mrz|apr avr abr|may mai maj magg|jun juin giu|jul juil lug|"
    "aug aoû aou ago avg|sep set|oct okt out ott|nov|dec dez déc dic"
)
_MONTH_STARTS = {start: number for number, starts in enumerate(_MONTHS.split("|"), 1) for start in starts.split()}
_YEAR_FIRST = regex.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)|(19\d\d|20\d\d)(\d\d)(\d\d)(?:T?\d{6}Z?)?$")
_YEAR_LAST = regex.compile(r"(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?!\d)")
_NAMED_MONTH = regex.compile(
    r"(?:\p{L}+[.,]* )??(?:(?P<month>\p{L}{3,})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? "
    r"|(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?[ -](?:de )?(?P<month>\p{L}{3,})[.,]*[ -](?:de )?)(?P<year>\d{4})(?!\d)"
)
_UNIX_TIME = regex.compile(r"(\d{9,10})(?:\d{3})?(?:\.\d+)?")


class AmbiguousDate(ValueError):
    """01/02/2024 could be either of two days."""


def read_date(cell: object, order: Order | None = None) -> datetime.date | None:
    """None for anything that is no date. `order` settles those that could be read in two ways."""
    return _read(str(cell).strip()[:60], order)


def shown_order(cell: object) -> Order | None:
    """What a date such as 25/12/2024 proves about how its column is written."""
    match = _YEAR_LAST.match(str(cell).strip())
    if not match or (int(match[1]) > 12) == (int(match[3]) > 12):
        return None
    return "day first" if int(match[1]) > 12 else "month first"


@lru_cache(maxsize=8192)
def _read(text: str, order: Order | None) -> datetime.date | None:
    if match := _YEAR_FIRST.match(text):
        return _date(*(int(part) for part in match.groups() if part))
    if match := _YEAR_LAST.match(text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        order = shown_order(text) or order or ("day first" if match[2] == "." or first == second else None)
        if order is None and max(first, second) <= 12:
            raise AmbiguousDate(text)
        year += 0 if year > 99 else 2000 if year < 69 else 1900
        return _date(year, second, first) if order == "day first" else _date(year, first, second)
    if match := _NAMED_MONTH.match(text):
        name = match["month"].lower()
        return _date(
            int(match["year"]), _MONTH_STARTS.get(name[:4]) or _MONTH_STARTS.get(name[:3], 0), int(match["day"])
        )
    if match := _UNIX_TIME.fullmatch(text):
        return datetime.datetime.fromtimestamp(int(match[1]), datetime.UTC).date()
    return None


def _date(year: int, month: int, day: int) -> datetime.date | None:
    try:
        return datetime.date(year, month, day)
    except ValueError:
        return None
