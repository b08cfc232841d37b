"""Sentence boundaries in any script, by rules that need no language name.

A wrong boundary is cheap: every token is still read, only in a slightly longer or shorter segment.
"""

from __future__ import annotations

import unicodedata

import regex

from .plain_text import PlainText, Span

_CLOSERS = "\"'”“’‘»«)\\]」』）】"
_CANDIDATE = regex.compile(
    r"(?P<certain>[。！？｡។៕။۔।॥።։]+[”’」』）】]*|፡፡)"
    rf"|(?P<stop>[.!?…؟]+)[{_CLOSERS}]*|(?P<lookalike>[:;\u037e])|\r\n|[\n\r\u2028\u2029]"
)
# Thai has no full stop. A space between two long runs of its letters ends a sentence or a clause.
_THAI_GAP = regex.compile(r"(?<=\p{Thai}{12})(?= +\p{Thai}{12})")
_THAI = regex.compile("[\u0e01-\u0e2e]")
# Armenian is typed with a colon for its full stop, and Greek with a semicolon for its question mark.
_LOOKALIKE = regex.compile(r"(?<=\p{Armenian}):\s|(?<=\p{Greek})[;\u037e]\s")
_GLUED = regex.compile(
    r"(?<=(?:^|\s)\p{L}?\p{Ll}{2,20})[.!?]\p{Lu}\p{Ll}*[\s,]"  # "shut.Schools open"
    r"|(?<=\p{Lu}[ -]\p{Lu}{2,20})[.!?](?!(?:COM|NET|ORG|GOV|EDU)\b)\p{Lu}+,?\s\p{Lu}(?!\p{Ll})"  # and in capitals
)
_CLOSING_TAGS = regex.compile(r"(?:</\w+>)*")
_GAP = regex.compile(r"\s*")
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{M}\p{N}]*")
_NEXT_WORD = regex.compile(r"[\p{L}\p{M}]{0,40}")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ABBREVIATIONS = _words(
    "dr dra mr mrs ms prof st sr sra srta jr gen sen rep gov lt col sgt capt cpl maj adm rev hon mt ft vs approx "
    "mme mlle mag doc ga gdč sv npr tj oz ul im nr hr fr bzw ca inkl zzgl ggf evtl vgl sog mio mrd mln mld tys tzv "
    "dott sig ing ул им проф гр св млн млрд тыс"
)
# These may end a sentence, but only before a capital.
_TRAILING_ABBREVIATIONS = _words(
    "etc al inc corp ltd co bros dept no vol fig pp jan feb mar apr jun jul aug sep sept oct nov dec itd ipd itn usw"
)
_MONTH = regex.compile(
    r"(?i)(?:jan[uv]|jän|febr|mär|mar[ctsz]|apr|ma[ij]\b|ju[nl][iy]|aug|avg|sept|o[kc]t|nov|de[zc]|jahrh|jahrest|spielt)"
)
_WORDS_BEFORE_ORDINALS = _words("am im vom zum zur beim dem den der des die das ein eine einem seit bis ab og det")
_SMALL_ENGLISH_WORDS = regex.compile(r"(?:we|i|it|he|she|they|you|the|this|that|never|but|there|what|my)\b")
_LONGEST_ABBREVIATION = 4


def sentence_spans(text: str) -> list[Span]:
    """Character spans that cover the whole text. White space between sentences goes with the later one."""
    plain = PlainText.of(text)
    ends = [plain.source_span(start, end)[1] for start, end in plain_sentence_spans(plain.text)[:-1]]
    cuts = [0, *(_CLOSING_TAGS.match(text, end).end() for end in ends)]
    return list(zip(cuts, [*cuts[1:], len(text)], strict=True))


def plain_sentence_spans(text: str) -> list[Span]:
    """As `sentence_spans`, for the text of a `PlainText`, in which every line break is meant."""
    cuts, position, first_letter = [0], 0, _GAP.match(text).end()
    while match := _CANDIDATE.search(text, position):
        position = _GAP.match(text, match.end()).end()
        if position == len(text):
            break
        if match.start() > first_letter and _ends_sentence(text, match, position):
            cuts.append(match.end() if match.lastgroup else match.start())
            first_letter = position
    if _THAI.search(text):
        cuts = sorted({*cuts, *(gap.start() for gap in _THAI_GAP.finditer(text))})
    return list(zip(cuts, [*cuts[1:], len(text)], strict=True))


def _ends_sentence(text: str, match: regex.Match[str], next_start: int) -> bool:
    gap, following = text[match.end() : next_start], text[next_start]
    if match["certain"] or not match.lastgroup or "\n" in gap or "\r" in gap:
        return True
    if match["lookalike"]:
        return _LOOKALIKE.match(text, match.start()) is not None
    if following in ".!?…,;":
        return False
    if not gap and not _GLUED.match(text, match.start()):
        return False
    if match["stop"] != ".":
        continues = following.islower() or following.isdigit()
        return not continues or match.end() == match.end("stop")  # "Why?" she asked.
    return _is_full_stop(text, match.start(), next_start)


def _is_full_stop(text: str, stop: int, next_start: int) -> bool:
    last = _LAST_WORD.match(text, max(0, stop - 40), stop)
    word, following = unicodedata.normalize("NFC", last[0]), text[next_start]
    if word.lower() in _ABBREVIATIONS:
        return False
    next_word = _NEXT_WORD.match(text, next_start)[0]
    if word.lower() in _TRAILING_ABBREVIATIONS:
        return following.isupper() and not (word.isupper() and next_word.isupper())
    if following.isdigit() or next_word.islower():
        # "1. januarja" and "itd. ter" go on. Text typed in small letters splits after a long word or " .".
        is_whole_word = len(word) > _LONGEST_ABBREVIATION or len(word) > 2 and _SMALL_ENGLISH_WORDS.match(next_word)
        return text[stop - 1].isspace() or bool(is_whole_word and word.isalpha())
    if len(word) == 1 and word.isalpha():
        return word.islower()  # otherwise an initial, or a title in a script without capitals
    if word.isdigit() and len(word) <= 2 and text[max(0, last.start() - 1)] not in ".,:":
        before = _LAST_WORD.match(text, max(0, last.start() - 12), max(0, last.start() - 1))[0]
        is_ordinal = not before or before.lower() in _WORDS_BEFORE_ORDINALS or _MONTH.match(next_word)
        return not (is_ordinal or next_word.isupper() and len(next_word) > 1 and before.isupper())
    return True
