"""A text file or standard input: a document, unless its very top shows that it is something else."""

from collections.abc import Iterator

import regex

from ..errors import InputError
from .delimited import SEPARATORS, Head, read_delimited, read_head
from .header import looks_like_names, width
from .input_file import InputFile
from .json_records import read_json
from .news_exports import documents_in
from .table import Row, Table
from .web_page import is_whole_page, read_web_page

_LABELLED_LINE = regex.compile(r"(?r)(?:^|\s)__label__(\S+)\s*$")
_JSON_START = regex.compile(r'\s*(?:\[\s*)?\{\s*"')
_MOST_TITLE_LINES = 3


def read_text_file(file: InputFile) -> Table:
    """A named file is a table only by its tabs."""
    return _read(file, "\t")


def read_unnamed(file: InputFile) -> Table:
    """Without an extension, it may also be JSON, a web page or any delimited table."""
    start = "".join(line[:500] for line, _ in zip(filter(str.strip, file.lines()), range(3), strict=False))
    if _JSON_START.match(start):
        return read_json(file)
    if is_whole_page(start):
        return read_web_page(file)
    is_lone_header = start.partition("\n")[0].strip().strip('"') in file.wanted
    return read_delimited(file) if is_lone_header else _read(file, SEPARATORS)


def read_labelled_lines(file: InputFile) -> Table:
    """PolEmo's and MultiEmo's format: a text, then `__label__` and its label."""

    def rows() -> Iterator[Row]:
        for number, line in enumerate(file.lines(), start=1):
            if match := _LABELLED_LINE.match(line):
                yield {"text": line[: match.start()].strip(), "label": match[1]}
            elif line.strip():
                raise InputError(f"{file.name}, line {number}: no __label__ at its end, unlike the first line.")

    return Table(file.name, ["text", "label"], rows)


def _read(file: InputFile, separators: str) -> Table:
    if _LABELLED_LINE.match(next(filter(str.strip, file.lines()), "")):
        return read_labelled_lines(file)
    head = read_head(file, separators)
    return read_delimited(file, head) if _is_a_table(head) else documents_in(file.name, file.text())


def _is_a_table(head: Head) -> bool:
    """The header is at the top, or under a short title, and the next row is as wide."""
    if head.header is None or width(head.names) < 2 or not looks_like_names(head.names):
        return False
    above = ["".join(cells).strip() for cells in head.rows[: head.header] if width(cells)]
    below = [cells for cells in head.rows[head.header + 1 :] if width(cells)]
    if not above and not any(name.startswith(" ") for name in head.names):
        return not below or len(below[0]) > 1
    is_title = len(above) <= _MOST_TITLE_LINES and not any(line.endswith((".", "!", "?", "。")) for line in above)
    return is_title and bool(below) and all(len(cells) == len(head.names) for cells in below[:-1] or below)
