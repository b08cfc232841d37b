"""What counts as a document, and why a cell is not one."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import regex

from .table import Row, is_blank

Document = str | np.ndarray  # a text, or its `[sentences, width]` vectors made elsewhere

MAX_CHARACTERS = 5_000_000  # War and Peace has 3.2 million
_MEANINGFUL = regex.compile(r"[\p{L}\p{Extended_Pictographic}]")
_SURROGATE = regex.compile(r"\p{Cs}")
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{So}]|[\p{L}\p{M}\p{N}]+")


class Unreadable(ValueError):
    """One cell is no document. Its row gets this message in place of a label."""


def cell_of(row: Row, columns: Sequence[str]) -> Any:
    """The row's document. Several columns, such as a title and a body, are joined as paragraphs."""
    cells = [row.get(column) for column in columns]
    texts = [cell for cell in cells if isinstance(cell, str) and cell.strip()]
    return "\n\n".join(texts) if texts else cells[0]


def as_text(cell: Any) -> str:
    if not isinstance(cell, str):
        raise Unreadable("empty text" if is_blank(cell) else f"not text ({type(cell).__name__})")
    if len(cell) > MAX_CHARACTERS:
        raise Unreadable(f"too long: {len(cell):,} characters, and the limit is {MAX_CHARACTERS:,}")
    if not _MEANINGFUL.search(cell):
        raise Unreadable("no words" if cell.strip() else "empty text")
    return _SURROGATE.sub("\ufffd", cell)  # half an emoji, as cut-off JSON holds, crashes tokenizers


def as_vectors(cell: Any, width: int | None) -> np.ndarray:
    try:
        vectors = np.array(cell, dtype=np.float32)
    except (TypeError, ValueError):
        vectors = np.empty(0, dtype=np.float32)
    if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
        raise Unreadable("not a list of sentence vectors")
    if width not in (None, vectors.shape[1]):
        raise Unreadable(f"vectors of width {vectors.shape[1]}, not {width}")
    return vectors


def words(text: str) -> list[str]:
    """The text without case, punctuation and spacing. In scripts without spaces, each character is a word."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
