"""Which reader opens which file."""

from collections.abc import Callable
from pathlib import Path

from ..errors import InputError
from .arrow import read_parquet
from .delimited import read_delimited
from .input_file import InputFile
from .json_records import read_json
from .pdf import read_pdf
from .table import Table
from .text_file import read_text_file, read_unnamed
from .web_page import read_web_page
from .word import read_docx, read_rtf
from .workbook import read_workbook

READERS: dict[str, Callable[[InputFile], Table]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), read_delimited),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json),
    **dict.fromkeys((".xlsx", ".xlsm"), read_workbook),
    ".parquet": read_parquet,
    **dict.fromkeys((".txt", ".md"), read_text_file),
    **dict.fromkeys((".html", ".htm", ".xhtml"), read_web_page),
    ".docx": read_docx,
    ".rtf": read_rtf,
    ".pdf": read_pdf,
}


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_file(file: InputFile) -> Table:
    suffix = suffix_of(file.path)
    if suffix and suffix not in READERS:
        raise InputError(f"Cannot read {suffix} files. Save {file.name} as one of: {', '.join(READERS)}.")
    return READERS.get(suffix, read_unnamed)(file)
