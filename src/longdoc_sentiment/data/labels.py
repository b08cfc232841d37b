"""Labels as people write them: names, PolEmo's tags, class numbers, or annotators' 1 to 5 scores."""

import unicodedata
from collections.abc import Iterable, Sequence
from statistics import fmean

import regex

from ..errors import InputError, listed
from ..formats.table import is_missing

SENTIMENTS = ("negative", "neutral", "positive", "ambivalent")
NEGATIVE_UP_TO, POSITIVE_FROM = 2.4, 3.6  # Bučar et al. 2018
_POLEMO = {"minus_m": "negative", "zero": "neutral", "plus_m": "positive", "amb": "ambivalent"}
_TAGS = {f"{prefix}_{tag}": name for prefix in ("meta", "z") for tag, name in _POLEMO.items()}
_NUMBER = regex.compile(r"[+-]?\d+([.,]\d+)?")


def label_name(cell: object) -> str | None:
    """One spelling for "Positive", " positive. " and "meta_plus_m", and for 1, "1" and "1.0"."""
    if is_missing(cell):
        return None
    name = " ".join(unicodedata.normalize("NFKC", str(cell)).lower().split()).removeprefix("__label__")
    name = name.rstrip(".") or name
    if (value := as_number(name)) is not None:
        return str(int(value) if value.is_integer() else value)
    return _TAGS.get(name, name)


def as_number(name: str) -> float | None:
    return float(name.replace(",", ".")) if _NUMBER.fullmatch(name) else None


def ordered(names: Iterable[str]) -> list[str]:
    def rank(name: str) -> tuple[int, float, str]:
        return (SENTIMENTS.index(name) if name in SENTIMENTS else len(SENTIMENTS), as_number(name) or 0, name)

    return sorted(set(names), key=rank)


def label_of_scores(scores: Sequence[float]) -> str:
    mean = round(fmean(scores), 6)
    return "negative" if mean <= NEGATIVE_UP_TO else "positive" if mean >= POSITIVE_FROM else "neutral"


def read_labels(cells: Sequence[Sequence[object]], meaning: str | None, source: str) -> list[str | None]:
    """A label, or None, for each row of label cells. `meaning` is the --labels option."""
    rows = [[name for cell in row if (name := label_name(cell)) is not None] for row in cells]
    values = ordered(name for row in rows for name in row)
    numbers = [as_number(name) for name in values]
    on_scale = [number for number in numbers if number is not None and 1 <= number <= 5]
    all_on_scale = len(on_scale) == len(values) > 0
    has_fractions = any(not number.is_integer() for number in numbers if number is not None)
    several_columns = any(len(row) > 1 for row in cells)

    if meaning == "scores" or several_columns or (meaning is None and all_on_scale and has_fractions):
        if wrong := [name for name, number in zip(values, numbers, strict=True) if number not in on_scale]:
            raise InputError(f"{source}: scores must be numbers from 1 to 5, but it has {listed(wrong)}.")
        return [label_of_scores([float(name) for name in row]) if row else None for row in rows]
    if meaning is None and (has_fractions or (all_on_scale and max(on_scale) > 3)):
        raise InputError(
            f"{source}: the labels {listed(values)} could be scores or classes. Pass --labels scores (1 to 5, turned "
            "into negative, neutral and positive), --labels classes, or a map such as --labels 1=negative,5=positive."
        )
    renamed = {} if meaning in (None, "classes") else _label_map(str(meaning))
    if renamed and (unnamed := [name for name in values if name not in renamed and as_number(name) is not None]):
        raise InputError(f"{source}: --labels does not say what {listed(unnamed)} means.")
    return [renamed.get(row[0], row[0]) if row else None for row in rows]


def _label_map(meaning: str) -> dict[str, str]:
    pairs = [[label_name(side) for side in pair.split("=")] for pair in meaning.split(",")]
    if not all(len(pair) == 2 and all(pair) for pair in pairs):
        raise InputError(f"--labels is {meaning!r}; give scores, classes, or a map such as 0=negative,1=positive.")
    return {str(old): str(new) for old, new in pairs}
