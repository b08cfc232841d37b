"""The papers' corpora: where each is published, and what it should hold. `--help` imports this, so it stays light."""

from collections.abc import Mapping
from dataclasses import dataclass, field

LEVELS = ("document", "paragraph", "sentence")
REVIEW_FILE = r"(\w+)\.(text|sentence)\.(train|dev|test)"
_CLARIN = "https://www.clarin.si/repository/xmlui/bitstream/handle/11356"
_POLEMO = "https://huggingface.co/datasets/clarin-pl/polemo2-official/resolve/main/data"
_MULTIEMO = "https://clarin-pl.eu/dspace/server/api/core/bitstreams/handle/11321/798/multiemo.zip"
_DOMAINS = ("all", "hotels", "medicine", "products", "reviews")
_LANGUAGES = ("pl", "en", "zh", "it", "ja", "ru", "de", "es", "fr", "nl", "pt")
_REVIEW_COUNTS = {"train": 6573, "validation": 823, "test": 820}


@dataclass(frozen=True)
class Corpus:
    title: str
    licence: str
    page: str  # where a person can get the files
    urls: Mapping[str, str]  # by file name
    file_pattern: str
    reader: str  # a function in `readers.py`
    default_config: str
    classes: int
    published_rows: Mapping[tuple[str, str], int] = field(default_factory=dict)
    why_not_shared: str = ""


CORPORA = {
    "sentinews": Corpus(
        "SentiNews 1.0",
        "cc-by-sa-4.0",
        "https://hdl.handle.net/11356/1110",
        {f"SentiNews_{level}-level.txt": f"{_CLARIN}/1110/SentiNews_{level}-level.txt" for level in LEVELS},
        r"(?i)SentiNews_(document|paragraph|sentence)-level\.txt",
        "sentinews",
        "document",
        3,
        {("document", "train"): 10_427, ("paragraph", "train"): 89_999, ("sentence", "train"): 168_899},
    ),
    "croatian": Corpus(
        "Sentiment Annotated Dataset of Croatian News",
        "cc-by-nc-nd-4.0",
        "https://hdl.handle.net/11356/1342",
        {"croatian.tsv": f"{_CLARIN}/1342/croatian_sentiment_news_document.tsv"},
        r"(?i).*\.[tc]sv",
        "croatian",
        "document",
        3,
        {("document", "test"): 2025},
        "Its licence (CC BY-NC-ND) forbids redistributing an altered copy, and the articles belong to their publisher.",
    ),
    "multiemo": Corpus(
        "MultiEmo",
        "mit",
        "https://hdl.handle.net/11321/798",
        {"multiemo.zip": _MULTIEMO},
        rf"multiemo.*\.zip|{REVIEW_FILE}\.\w\w\.txt",
        "multiemo",
        "all_text_pl",
        4,
        {(f"all_text_{language}", split): count for language in _LANGUAGES for split, count in _REVIEW_COUNTS.items()},
    ),
    "polemo": Corpus(
        "PolEmo 2.0",
        "cc-by-nc-sa-4.0",
        "https://huggingface.co/datasets/clarin-pl/polemo2-official",
        {
            f"{domain}.{level}.{split}.txt": f"{_POLEMO}/{domain}.{level}.{split}.txt"
            for domain in _DOMAINS
            for level in ("text", "sentence")
            for split in ("train", "dev", "test")
        },
        rf"{REVIEW_FILE}\.txt",
        "reviews",
        "all_text",
        4,
        {("all_text", split): count for split, count in _REVIEW_COUNTS.items()},
    ),
}
