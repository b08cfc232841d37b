"""CSV cannot mark a cell as text, so one that a spreadsheet would run gets an apostrophe before it."""

from collections.abc import Sequence

import regex

# Apostrophes that were already there count too, so that removing one always gives back the text.
_FORMULA = regex.compile(r"(?s)'*+[\s\x00-\x1f]*+(?:=|[+\-@](?:.*?\w\(|[^|]*+\|.*?!))")
ID_COLUMN = "sample_id"
_OUR_COLUMNS = ("predicted_label", ID_COLUMN)


def guarded(cell: str) -> str:
    return f"'{cell}" if not cell[:1].isalnum() and _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def is_our_output(columns: Sequence[str]) -> bool:
    """Anyone else's apostrophes are left alone."""
    return any(column in _OUR_COLUMNS for column in columns)
