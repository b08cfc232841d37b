"""Sentence boundaries in any script, by rules that need no language name.

A wrong boundary is cheap: every token is still read, only in a slightly longer or shorter segment.
"""

from __future__ import annotations

import unicodedata

import regex

_CLOSERS = "\"'”“’‘»«)\\]」』）】"
_UNSPACED_ENDS = "。！？｡"
_CANDIDATE = regex.compile(
    rf"(?P<unspaced>[{_UNSPACED_ENDS}]+[”’」』）】]*)|(?P<stop>[.!?…؟۔।॥።։]+)[{_CLOSERS}]*|\r\n|[\n\r\u2028\u2029]"
)
_GAP = regex.compile(r"\s*")
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{M}\p{N}]*")
_ABBREVIATIONS = frozenset(
    regex.findall(
        r"\w+",
        "dr mr mrs ms prof st sr sra jr gen sen rep gov lt col sgt rev vs mme mag doc ga gdč sv npr tj oz ul im "
        "nr hr fr bzw ca dott sig ул им проф гр св",
    )
)
_LONGEST_ABBREVIATION = 4


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Character spans that cover the whole text. White space between sentences goes with the later one."""
    cuts, position, first_letter = [0], 0, _gap_end(text, 0)
    while match := _CANDIDATE.search(text, position):
        position = _gap_end(text, match.end())
        if position == len(text):
            break
        if match.start() > first_letter and _ends_sentence(text, match, position):
            cuts.append(match.end() if match.lastgroup else match.start())
            first_letter = position
    return list(zip(cuts, [*cuts[1:], len(text)], strict=True))


def _gap_end(text: str, start: int) -> int:
    return _GAP.match(text, start).end()


def _ends_sentence(text: str, match: regex.Match, next_start: int) -> bool:
    gap, following = text[match.end() : next_start], text[next_start]
    if match["unspaced"]:
        return True
    if not match["stop"]:
        # A blank line ends a paragraph; a single break before a small letter is only a wrapped line.
        return "\n" in gap or "\r" in gap or not following.islower()
    if not gap or following in ".!?…,;":
        return False
    continues = following.islower() or following.isdigit()
    if match["stop"] != ".":
        return not continues or match.end() == match.end("stop")  # "Why?" she asked.
    word = unicodedata.normalize("NFC", _LAST_WORD.match(text, max(0, match.start() - 40), match.start())[0])
    if word.lower() in _ABBREVIATIONS:
        return False
    if "\n" in gap and not (word.isdigit() and continues):
        return True
    if continues:
        # "1. januarja" and "itd. ter" go on. Text typed in small letters still splits after a long word or " .".
        return text[match.start() - 1].isspace() or (len(word) > _LONGEST_ABBREVIATION and word.isalpha())
    is_initial = len(word) == 1 and word.isupper()
    is_ordinal = word.isdigit() and len(word) <= 2 and text[match.start() - len(word) - 1] not in ".,:"
    return not (is_initial or is_ordinal)
