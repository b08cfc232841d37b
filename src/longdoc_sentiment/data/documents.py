"""What counts as a document, and why a cell is not one."""

import unicodedata

import numpy as np
import regex
import xxhash

from ..formats.table import Failure, is_missing

Document = str | np.ndarray  # a text, or its `[sentences, width]` vectors made elsewhere

MAX_CHARACTERS = 5_000_000  # War and Peace has 3.2 million
_MEANINGFUL = regex.compile(r"[\p{L}\p{Extended_Pictographic}]")
_SURROGATE = regex.compile(r"\p{Cs}")
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{So}]|[\p{L}\p{M}\p{N}]+")


class Unreadable(ValueError):
    """One cell is no document. Its row gets this message in place of a label."""


def plain_cell(cell: object) -> object:
    """Arrow's arrays yield scalars of their own."""
    return cell.as_py() if hasattr(cell, "as_py") else cell


def as_text(cell: object) -> str:
    if isinstance(cell, Failure):
        raise Unreadable(cell.reason)
    if is_missing(cell):
        raise Unreadable("empty text")
    if not isinstance(cell, str):
        raise Unreadable(f"not text ({type(cell).__name__})")
    if len(cell) > MAX_CHARACTERS:
        raise Unreadable(f"too long: {len(cell):,} characters, and the limit is {MAX_CHARACTERS:,}")
    if not _MEANINGFUL.search(cell):
        raise Unreadable("no words")
    return cell if cell.isascii() else _SURROGATE.sub("\ufffd", cell)  # half an emoji crashes tokenizers


def as_target(cell: object) -> str:
    if is_missing(cell) or not str(cell).strip("| "):
        raise Unreadable("no target")
    return _SURROGATE.sub("\ufffd", str(cell).strip())


def as_vectors(cell: object, width: int | None) -> np.ndarray:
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


def text_key(text: object) -> str:
    """A short hash that survives the changes that a spreadsheet makes to white space."""
    return xxhash.xxh3_64_hexdigest(" ".join(str(text).split()).encode(errors="replace"))
