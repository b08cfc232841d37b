"""Bytes to text: the encoding that a byte-order mark declares, otherwise the one given."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path

import webencodings

from ..errors import InputError, first_line


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Lines with their own endings. Bytes that do not fit the encoding are refused, never replaced."""
    try:
        declared = webencodings.Encoding(encoding, codecs.lookup(encoding))
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Examples: utf-8, windows-1250, gbk.") from None
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            _, actual = webencodings.iter_decode([stream.peek(3)[:3]], declared)
            for number, line in enumerate(io.TextIOWrapper(stream, actual.codec_info.name, newline="")):
                yield line if number else line.lstrip("\ufeff")
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {encoding} text. Save it as UTF-8, or name its encoding, such as "
            "--encoding windows-1250 (Central European) or --encoding windows-1252 (Western)."
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {first_line(error)}") from None
