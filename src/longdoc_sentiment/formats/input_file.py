"""A file to be read, within limits. Its text is in the encoding that a byte-order mark declares, or the one given."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import webencodings

from ..errors import InputError, first_line
from .table import TEXT_COLUMNS

MOST_CHARACTERS = 30_000_000  # in a line, a cell, or a file that is one document
_BLOCK = 1 << 20


@dataclass(frozen=True)
class InputFile:
    path: Path
    name: str  # for messages
    encoding: str = "utf-8"
    wanted: Sequence[str] = TEXT_COLUMNS  # a header names at least one of these columns

    def lines(self, longest: int = MOST_CHARACTERS) -> Iterator[str]:
        """Lines with their own endings. Bytes that do not fit the encoding are refused, never replaced."""
        with self._text_stream() as stream:
            line, number = stream.readline(longest + 1).lstrip("\ufeff"), 1
            while line:
                if len(line) >= longest:
                    raise InputError(f"{self.name}, line {number}: over {longest:,} characters, the limit for a line.")
                yield line
                line, number = stream.readline(longest + 1), number + 1

    def text(self, longest: int = MOST_CHARACTERS) -> str:
        blocks: list[str] = []
        with self._text_stream() as stream:
            while block := stream.read(_BLOCK):
                blocks.append(block)
                if (len(blocks) - 1) * _BLOCK + len(block) > longest:
                    raise InputError(f"{self.name} has over {longest:,} characters, the limit for its kind. Split it.")
        return "".join(blocks).lstrip("\ufeff")

    def check_size(self, megabytes: int) -> None:
        if self.path.stat().st_size > megabytes * 10**6:
            raise InputError(f"{self.name} is over {megabytes} MB, the limit for its kind. Split it.")

    def check_unpacked_size(self, megabytes: int, ending: str = "") -> None:
        """Of a zip file's members whose names have this ending."""
        with zipfile.ZipFile(self.path) as archive:
            size = sum(member.file_size for member in archive.infolist() if member.filename.endswith(ending))
        if size > megabytes * 10**6:
            raise InputError(f"{self.name} unpacks to over {megabytes} MB, the limit for its kind. Split it.")

    @contextmanager
    def parsing(self, kind: str) -> Iterator[None]:
        """A library may raise anything at a damaged file."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"{self.name} is not a readable {kind}: it is damaged, locked or of another kind "
                f"({first_line(error)}). Save it again, with no password."
            ) from None

    @contextmanager
    def _text_stream(self) -> Iterator[io.TextIOWrapper]:
        try:
            declared = webencodings.Encoding(self.encoding, codecs.lookup(self.encoding))
        except LookupError:
            raise InputError(f"Unknown encoding {self.encoding!r}. Examples: utf-8, windows-1250, gbk.") from None
        try:
            with gzip.open(self.path) if self.path.suffix.lower() == ".gz" else self.path.open("rb") as stream:
                _, actual = webencodings.iter_decode([stream.peek(3)[:3]], declared)
                yield io.TextIOWrapper(stream, actual.codec_info.name, newline="")
        except UnicodeError:
            raise InputError(
                f"{self.name} is not {self.encoding} text. Save it as UTF-8, or name its encoding, such as "
                "--encoding windows-1250 (Central European) or --encoding windows-1252 (Western)."
            ) from None
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"Cannot read {self.name}: {first_line(error)}") from None
