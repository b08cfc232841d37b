"""Where each corpus is published, and how its files become rows with `id`, `text` and `label`."""

import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import regex

from ...errors import InputError
from ..decoding import read_lines
from ..delimited import read_delimited
from ..formats import read_labelled_lines
from ..labels import SENTIMENTS, as_number, label_name
from ..sources import SPLIT_ALIASES
from ..table import LABEL_COLUMNS, TEXT_COLUMNS, Row
from .articles import fetch_articles

Parts = Iterator[tuple[str, str, list[Row]]]  # config, split, rows

_CLARIN = "https://www.clarin.si/repository/xmlui/bitstream/handle/11356"
_POLEMO = "https://huggingface.co/datasets/clarin-pl/polemo2-official/resolve/main/data"
_LEVELS = ("document", "paragraph", "sentence")
_DOMAINS = ("all", "hotels", "medicine", "products", "reviews")
_LANGUAGES = ("pl", "en", "zh", "it", "ja", "ru", "de", "es", "fr", "nl", "pt")
_REVIEW_FILE = r"(\w+)\.(text|sentence)\.(train|dev|test)"
_REVIEW_COUNTS = {"train": 6573, "validation": 823, "test": 820}


@dataclass(frozen=True)
class Corpus:
    title: str
    licence: str
    urls: Mapping[str, str]  # by file name
    file_pattern: str
    read: Callable[[Path], Parts]
    default_config: str
    classes: int
    published_rows: Mapping[tuple[str, str], int] = field(default_factory=dict)


def _sentinews(path: Path) -> Parts:
    level = next(level for level in _LEVELS if level in path.name.lower())
    table = read_delimited(path.name, partial(read_lines, path, "utf-8"), TEXT_COLUMNS)
    keys = ["nid", "pid", "sid"][: _LEVELS.index(level) + 1]
    *ids, text, label = table.require([*keys, "content", "sentiment"], (), "the official file")

    def converted(row: Row) -> Row:
        own = {"id": "-".join(row[key].strip() for key in ids), "text": row[text], "label": row[label]}
        own |= {"document_id": row[ids[0]].strip()} if level != "document" else {}
        rest = {name: cell for name, cell in row.items() if name not in (*ids, text, label)}
        scores = {name: as_number(cell.strip()) for name, cell in rest.items() if regex.match(r"Ann\d|avg_|sd_", name)}
        return own | rest | scores

    yield level, "train", [converted(row) for row in table.rows()]


def _reviews(path: Path) -> Parts:
    domain, level, split, *language = path.name.split(".")[:-1]
    rows = read_labelled_lines(path.name, partial(read_lines, path, "utf-8")).rows()
    numbered = [{"id": f"{domain}-{level}-{split}-{number}", **row} for number, row in enumerate(rows)]
    yield "_".join([domain, level, *language]), SPLIT_ALIASES.get(split, split), numbered


def _multiemo(path: Path) -> Parts:
    if path.suffix != ".zip":
        yield from _reviews(path)
        return
    try:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as scratch:
            for member in sorted(archive.namelist()):
                if regex.fullmatch(rf"{_REVIEW_FILE}\.\w\w\.txt", name := Path(member).name):
                    (unpacked := Path(scratch, name)).write_bytes(archive.read(member))
                    yield from _reviews(unpacked)
                    unpacked.unlink()
    except zipfile.BadZipFile:
        raise InputError(f"{path} is not a whole zip file. Delete it and download it again.") from None


def _croatian(path: Path) -> Parts:
    table = read_delimited(path.name, partial(read_lines, path, "utf-8"), ["url", *LABEL_COLUMNS])
    (label,) = table.require((), LABEL_COLUMNS, "the official file")
    text, number = table.find(TEXT_COLUMNS), table.find(["id"])
    url = table.find(["url"]) if text else table.require(["url"], (), "the official file")[0]
    rows = [
        {
            "id": row.get(number or "", str(at)),
            "text": row.get(text or ""),
            "label": row[label],
            "url": row.get(url or "", ""),
        }
        for at, row in enumerate(table.rows())
    ]
    if text is None:
        articles = fetch_articles([row["url"].strip() for row in rows])
        rows = [row | articles[row["url"].strip()] for row in rows if row["url"].strip() in articles]
    yield "document", "test", rows


def checked_label(row: Row, corpus: Corpus, source: str) -> Row:
    """An empty label stays empty."""
    label = label_name(row["label"])
    if label is not None and label not in SENTIMENTS[: corpus.classes]:
        raise InputError(f"{source}: row {row['id']} has the label {str(row['label'])[:40]!r}. Is the file whole?")
    return row | {"label": label}


CORPORA = {
    "sentinews": Corpus(
        "SentiNews 1.0",
        "cc-by-sa-4.0",
        {f"SentiNews_{level}-level.txt": f"{_CLARIN}/1110/SentiNews_{level}-level.txt" for level in _LEVELS},
        r"(?i)SentiNews_(document|paragraph|sentence)-level\.txt",
        _sentinews,
        "document",
        3,
        {("document", "train"): 10_427, ("paragraph", "train"): 89_999, ("sentence", "train"): 168_899},
    ),
    "croatian": Corpus(
        "Sentiment Annotated Dataset of Croatian News",
        "cc-by-nc-nd-4.0",
        {"croatian.tsv": f"{_CLARIN}/1342/croatian_sentiment_news_document.tsv"},
        r"(?i).*\.[tc]sv",
        _croatian,
        "document",
        3,
        {("document", "test"): 2025},
    ),
    "multiemo": Corpus(
        "MultiEmo",
        "mit",
        {"multiemo.zip": "https://clarin-pl.eu/dspace/bitstream/handle/11321/798/multiemo.zip?sequence=2&isAllowed=y"},
        rf"multiemo.*\.zip|{_REVIEW_FILE}\.\w\w\.txt",
        _multiemo,
        "all_text_pl",
        4,
        {(f"all_text_{language}", split): count for language in _LANGUAGES for split, count in _REVIEW_COUNTS.items()},
    ),
    "polemo": Corpus(
        "PolEmo 2.0",
        "cc-by-nc-sa-4.0",
        {
            f"{domain}.{level}.{split}.txt": f"{_POLEMO}/{domain}.{level}.{split}.txt"
            for domain in _DOMAINS
            for level in ("text", "sentence")
            for split in ("train", "dev", "test")
        },
        rf"{_REVIEW_FILE}\.txt",
        _reviews,
        "all_text",
        4,
        {("all_text", split): count for split, count in _REVIEW_COUNTS.items()},
    ),
}
