"""How each corpus's official files become rows with `id`, `text` and `label`."""

import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import regex

from ..data.labels import SENTIMENTS, as_number, label_name
from ..data.splits import split_name
from ..errors import InputError
from ..formats.delimited import read_delimited
from ..formats.input_file import InputFile
from ..formats.table import LABEL_COLUMNS, TEXT_COLUMNS, Row
from ..formats.text_file import read_labelled_lines
from .articles import fetch_articles
from .catalogue import LEVELS, REVIEW_FILE, Corpus

Parts = Iterator[tuple[str, str, list[Row]]]  # config, split, rows


def sentinews(path: Path) -> Parts:
    level = next(level for level in LEVELS if level in path.name.lower())
    table = read_delimited(InputFile(path, path.name), prefer_lines=True)
    keys = ["nid", "pid", "sid"][: LEVELS.index(level) + 1]
    *ids, text, label = table.require([*keys, "content", "sentiment"], (), "the official file")

    def converted(row: Row) -> Row:
        known = {"id": "-".join(str(row[key]).strip() for key in ids), "text": row[text], "label": row[label]}
        known |= {"document_id": str(row[ids[0]]).strip()} if level != "document" else {}
        rest = {name: cell for name, cell in row.items() if name not in (*ids, text, label)}
        scores = {
            name: as_number(str(cell).strip()) for name, cell in rest.items() if regex.match(r"Ann\d|avg_|sd_", name)
        }
        return known | rest | scores

    yield level, "train", [converted(row) for row in table.rows()]


def reviews(path: Path) -> Parts:
    domain, level, split, *language = path.name.split(".")[:-1]
    rows = read_labelled_lines(InputFile(path, path.name)).rows()
    numbered = [{"id": f"{domain}-{level}-{split}-{number}", **row} for number, row in enumerate(rows)]
    yield "_".join([domain, level, *language]), split_name(split), numbered


def multiemo(path: Path) -> Parts:
    if path.suffix != ".zip":
        yield from reviews(path)
        return
    try:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as scratch:
            for member in sorted(archive.namelist()):
                if regex.fullmatch(rf"{REVIEW_FILE}\.\w\w\.txt", name := Path(member).name):
                    (unpacked := Path(scratch, name)).write_bytes(archive.read(member))
                    yield from reviews(unpacked)
                    unpacked.unlink()
    except zipfile.BadZipFile:
        raise InputError(f"{path} is not a whole zip file. Delete it and download it again.") from None


def croatian(path: Path) -> Parts:
    table = read_delimited(InputFile(path, path.name, wanted=["url", *LABEL_COLUMNS]))
    (label,) = table.require((), LABEL_COLUMNS, "the official file")
    text, number = table.find(TEXT_COLUMNS), table.find(["id"])
    url = table.find(["url"]) if text else table.require(["url"], (), "the official file")[0]
    rows: list[Row] = [
        {
            "id": row.get(number or "", str(at)),
            "text": row.get(text or ""),
            "label": row[label],
            "url": str(row.get(url or "", "")).strip(),
        }
        for at, row in enumerate(table.rows())
    ]
    if text is None:
        articles = fetch_articles([str(row["url"]) for row in rows])
        rows = [row | articles[str(row["url"])] for row in rows if row["url"] in articles]
    yield "document", "test", rows


def checked_label(row: Row, corpus: Corpus, source: str) -> Row:
    """An empty label stays empty."""
    label = label_name(row["label"])
    if label is not None and label not in SENTIMENTS[: corpus.classes]:
        raise InputError(f"{source}: row {row['id']} has the label {str(row['label'])[:40]!r}. Is the file whole?")
    return row | {"label": label}
