"""Where a text mentions a target, which is written as its names with `|` between them."""

from __future__ import annotations

import unicodedata
from functools import lru_cache

import regex

from .plain_text import UNSPACED_SCRIPTS, Span

MOST_TARGET_CHARACTERS = 2000
_WORD_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED_SCRIPTS}]]"
_IS_WORD_LETTER = regex.compile(_WORD_LETTER, regex.V1)
_HANGUL = regex.compile(r"\p{Hangul}")


def find_mentions(text: str, target: str) -> list[Span]:
    """In reading order. Where two names start at one place, the longer one counts."""
    return [match.span() for match in target_pattern(target).finditer(text)]


@lru_cache(maxsize=4096)
def target_pattern(target: str) -> regex.Pattern[str]:
    """Raises `ValueError` for a target that names nothing."""
    if len(target) > MOST_TARGET_CHARACTERS:
        raise ValueError(f"A target may have up to {MOST_TARGET_CHARACTERS:,} characters.")
    names = [" ".join(name.split()) for name in target.split("|") if name.strip()]
    if not names or any(name.startswith("*") for name in names):
        raise ValueError(f"{target!r} is not a target. Give names such as 'Acme|Acme Corp'; * stands for an ending.")
    spellings = {spelling for name in names for spelling in _spellings(name)}
    longest_first = sorted(spellings, key=lambda spelling: (-len(spelling), spelling))
    return regex.compile("|".join(map(_whole_words, longest_first)), regex.V1)


def _spellings(name: str) -> set[str]:
    """As typed, in capitals, and as it would start a sentence."""
    spellings = {name, name[0].upper() + name[1:], name.upper(), name.replace("i", "İ").upper()}
    if regex.search(r"\p{Greek}", name):  # Greek capitals drop their accents
        spellings.add(unicodedata.normalize("NFD", name.upper()).replace("\u0301", ""))
    if name.islower():
        spellings |= {name.title()}
    return {unicodedata.normalize(form, spelling) for spelling in spellings for form in ("NFC", "NFD")}


def _whole_words(name: str) -> str:
    name = regex.sub(r"\*+", "*", name)
    special = {"*": f"{_WORD_LETTER}{{0,40}}", " ": r"\s+", "'": "['’]", "’": "['’]"}
    first, *rest = (special.get(character) or regex.escape(character) for character in name)
    # The look behind comes after the first letter, so that the search can skip ahead to that letter.
    before = f"(?<!{_WORD_LETTER}.)" if _IS_WORD_LETTER.match(name[0]) else ""
    after = f"(?!{_WORD_LETTER})" if _IS_WORD_LETTER.match(name[-1]) else ""
    if after and not _HANGUL.match(name[-1]):  # Korean joins its particles to foreign names too
        after = rf"(?:{after}|(?=\p{{Hangul}}))"
    return "".join([first, before, *rest, after])
