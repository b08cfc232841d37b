"""A PDF's text, with its wrapped and hyphenated lines joined into paragraphs."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import regex

from ..errors import InputError, require_extra
from .input_file import MOST_CHARACTERS, InputFile
from .news_exports import documents_in
from .table import Table

if TYPE_CHECKING:
    from pypdfium2 import PdfTextPage

MOST_MEGABYTES, MOST_PAGES = 500, 5000
_PDFIUM = threading.Lock()  # the library serves one thread at a time
_LINE = regex.compile(r"\S(?:[^\r\n]*\S)?")
_PAGE_NUMBER = regex.compile(r"(?i)(?:page |- ?)?\d{1,4}(?: of \d+| ?/ ?\d+| ?-)?")
_BROKEN_WORD = regex.compile(r"[\x02\ufffe](?:\r\n)?(?=(\p{Ll})?)")  # PDFium's mark for a hyphen at a line's end
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}、。，]{2}")
_PARAGRAPH_GAP, _SIZE_CHANGE = 1.3, 1.15


@dataclass(frozen=True)
class _Line:
    text: str
    left: float
    right: float
    first_level: float  # of its first and last characters, which differ where a broken word joins two lines
    last_level: float
    size: float


def read_pdf(file: InputFile) -> Table:
    require_extra("documents", "pypdfium2")
    from pypdfium2 import PdfDocument

    file.check_size(MOST_MEGABYTES)
    pages, characters = [], 0
    with _PDFIUM, file.parsing("PDF"), closing(PdfDocument(file.path)) as document:
        if len(document) > MOST_PAGES:
            raise InputError(f"{file.name} has over {MOST_PAGES:,} pages, the limit for a PDF. Split it.")
        for page in document:
            with closing(page), closing(page.get_textpage()) as content:
                if (characters := characters + content.count_chars()) > MOST_CHARACTERS:
                    raise InputError(f"{file.name} has over {MOST_CHARACTERS:,} characters, the limit. Split it.")
                pages.append(list(_lines(content)))
    closest = min((step for lines in pages for step in _steps(lines) if step > 0.6), default=0)
    text = ""
    for page_text in (_page_text(lines, closest) for lines in pages if lines):
        text += _joint(text, page_text) if text and page_text[0].islower() else "\n\n"
        text += page_text
    if not text:
        raise InputError(f"{file.name} has no text: it may be a scan. Run OCR on it first.")
    return documents_in(file.name, _BROKEN_WORD.sub(lambda mark: "" if mark[1] else "-", text.strip()))


def _lines(content: "PdfTextPage") -> Iterator[_Line]:
    found, last = list(_LINE.finditer(content.get_text_range())), content.count_chars() - 1
    for index, line in enumerate(found):
        if index in (0, len(found) - 1) and _PAGE_NUMBER.fullmatch(line[0]):
            continue
        left, first_level, _, top = content.get_charbox(min(line.start(), last), loose=True)
        _, last_level, right, _ = content.get_charbox(min(line.end() - 1, last), loose=True)
        yield _Line(line[0], left, right, first_level, last_level, top - first_level)


def _steps(lines: Sequence[_Line]) -> list[float]:
    """From each line down to the next, in the letters' own size."""
    return [(above.last_level - below.first_level) / (below.size or 1) for above, below in pairwise(lines)]


def _page_text(lines: Sequence[_Line], closest: float) -> str:
    """A paragraph ends at a wider gap, at a change of size, or where the next word would have fitted on the line."""
    steps, pieces = _steps(lines), [lines[0].text]
    for index, (above, below) in enumerate(pairwise(lines)):
        margin = max(line.right for line in lines[max(0, index - 3) : index + 4] if line.left < above.right + 1)
        next_word = 0.55 * below.size * (min(len(below.text.split()[0]), 20) + 1)
        is_apart = steps[index] > _PARAGRAPH_GAP * closest
        is_resized = max(above.size, below.size) > _SIZE_CHANGE * min(above.size, below.size)
        goes_on = below.text[0].islower() and above.text[-1] not in ".!?:"
        is_new = not goes_on and (is_apart or is_resized or above.right + next_word < margin)
        pieces += ["\n\n" if is_new else _joint(above.text, below.text), below.text]
    return "".join(pieces)


def _joint(before: str, after: str) -> str:
    if before[-1] in "\x02\ufffe" or _UNSPACED.fullmatch(before[-1] + after[0]):
        return ""
    return "" if before[-1] == "-" and before[-2:-1].isalpha() else " "
