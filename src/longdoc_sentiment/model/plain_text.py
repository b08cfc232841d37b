"""A text without its markup and wrapped lines, which still knows where each of its characters came from."""

from __future__ import annotations

import html
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import regex

Span = tuple[int, int]
Edit = tuple[int, int, str]  # replace `text[start:end]` with this

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_BLOCK_TAGS = (
    "p|div|h[1-6]|li|ul|ol|dl|dt|dd|tr|td|th|table|tbody|thead|blockquote|article|section|header|footer|nav|aside|"
    "main|figure|figcaption|caption|tfoot|noscript|address|details|summary|hr|pre|body|html|head|title|form|center"
)
_INLINE_TAGS = (
    "a|b|i|u|em|strong|span|small|big|sub|sup|font|img|abbr|cite|code|mark|q|time|wbr|meta|link|input|button|label|"
    "del|ins|s|strike|iframe|picture|source|video|svg|path|o:p|!doctype"
)
_ATTRIBUTES = r"(?:\s[^<>]*+)?/?>"
_MARKUP = regex.compile(
    rf"(?P<block></?(?:{_BLOCK_TAGS}){_ATTRIBUTES})|(?P<line><br{_ATTRIBUTES})"
    rf"|(?P<entity>&(?:amp;)?(?:#\d{{1,7}}|#x[0-9a-f]{{1,6}}|[a-z][a-z0-9]{{1,30}});)"
    rf"|</?(?:{_INLINE_TAGS}){_ATTRIBUTES}|<(script|style)\b(?:[^<]++|<(?!/?(?:script|style)))*+</\4>"
    r"|<!--(?:[^<-]++|<(?!!--)|-(?!->))*+-->|\xad",
    regex.IGNORECASE,
)
_PARAGRAPH = regex.compile(r"\S[^\r\n]*+(?:(?>\r\n|[\r\n])[^\S\r\n]*+\S[^\r\n]*+)*+")
_LINE = regex.compile(r"\S(?:[^\r\n]*\S)?")
_FIRST_WORD = regex.compile(r"\S+")
_UNSPACED_JOINT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\u3001-\u303f\uff01-\uff1f]{2}")
_ENDS_AS_PROSE = regex.compile(r"(?r)\p{Sentence_Terminal}\W{0,3}")
_NARROWEST_WRAP, _WIDEST_WRAP, _FULL_SHARE = 40, 160, 0.85


@dataclass(frozen=True)
class PlainText:
    text: str
    # For each pass over the source, last first: where each replacement lies after it, and where it lay before.
    _passes: tuple[list[tuple[int, int, int, int]], ...] = ()

    @classmethod
    def of(cls, source: str) -> PlainText:
        plain = cls(source)
        if "<" in source or "&" in source or "\xad" in source:
            plain = plain._edited(_markup_edits(source))
        if "\n" in plain.text or "\r" in plain.text:
            plain = plain._edited(_wrap_edits(plain.text))
        return plain

    def source_span(self, start: int, end: int) -> Span:
        """Where `text[start:end]` stands in the source."""
        for moves in self._passes:
            start, end = _origin(moves, start)[0], _origin(moves, max(start, end - 1))[end > start]
        return start, end

    def _edited(self, edits: Iterable[Edit]) -> PlainText:
        pieces, moves, taken, length = [], [], 0, 0
        for start, end, replacement in edits:
            length += start - taken
            moves.append((length, length + len(replacement), start, end))
            pieces += [self.text[taken:start], replacement]
            taken, length = end, length + len(replacement)
        return PlainText("".join([*pieces, self.text[taken:]]), (moves, *self._passes)) if moves else self


def _origin(moves: list[tuple[int, int, int, int]], position: int) -> Span:
    """The span that became the character at `position`."""
    index = bisect_right(moves, position, key=lambda move: move[0]) - 1
    if index < 0:
        return position, position + 1
    _, new_end, old_start, old_end = moves[index]
    if position < new_end:
        return old_start, old_end
    return old_end + position - new_end, old_end + position - new_end + 1


def _markup_edits(text: str) -> Iterator[Edit]:
    """Only HTML's own tag names count, so "x < y" and "<unknown>" stay as they are."""
    for match in _MARKUP.finditer(text):
        if entity := match["entity"]:
            typed = entity.lower() if entity.isupper() else entity
            if (once := html.unescape(typed)) != typed:
                yield match.start(), match.end(), html.unescape(once).replace("\xa0", " ").replace("\xad", "")
        else:
            yield match.start(), match.end(), "\n\n" if match["block"] else "\n" if match["line"] else ""


def _wrap_edits(text: str) -> Iterator[Edit]:
    """A break is only a wrap if a small letter follows, or if the next word would not have fitted on the line."""
    for paragraph in _PARAGRAPH.finditer(text):
        lines = list(_LINE.finditer(text, *paragraph.span()))
        width = _wrap_width([line[0] for line in lines])
        for line, following in zip(lines, lines[1:], strict=False):
            is_unspaced = _UNSPACED_JOINT.match(line[0][-1] + following[0][0])
            next_word = 1 if is_unspaced else _FIRST_WORD.match(following[0]).end()
            is_full = _FULL_SHARE * len(line[0]) <= width and len(line[0]) + 1 + next_word > _FULL_SHARE * width
            if is_full or following[0][0].islower():
                is_hyphenated = line[0][-1] == "-" and line[0][-2:-1].isalnum()
                yield line.end(), following.start(), "" if is_unspaced or is_hyphenated else " "


def _wrap_width(lines: list[str]) -> int:
    """0 for lines that were not wrapped, such as a menu's. A title above them or an address below does not count."""
    rest = lines[1:] if len(lines) > 2 else lines
    width = max(len(line) for line in [line for line in rest if " " in line] or rest)
    is_prose = width >= _NARROWEST_WRAP or _ENDS_AS_PROSE.match(lines[-1])
    return width if is_prose and width <= _WIDEST_WRAP else 0
