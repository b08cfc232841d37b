"""Writes a corpus as Parquet files with a card, which plain `load_dataset` opens."""

import logging
from pathlib import Path

import regex

from ..data.labels import SENTIMENTS
from ..errors import InputError, TransferError
from ..storage import cache_folder, whole_folder
from ..templates import card_body, with_front_matter
from . import readers
from .catalogue import CORPORA, Corpus
from .downloading import download, is_web_page

logger = logging.getLogger(__name__)

Counts = dict[str, dict[str, int]]  # rows, by config and split


def cached_corpus(name: str) -> Path:
    folder = cache_folder("corpora") / name
    if not (folder / "README.md").exists():
        build_corpus(name, folder)
    return folder


def build_corpus(name: str, output: Path, source: Path | None = None) -> Counts:
    from datasets import ClassLabel, Dataset

    corpus = CORPORA[name]
    if source is None:
        try:
            files = [download(url, file) for file, url in corpus.urls.items()]
        except TransferError as error:
            raise TransferError(
                f"{error} Try again, or get the files from {corpus.page} in a browser and run: "
                f"longdoc-sentiment dataset {name} --source FOLDER -o {name}-data"
            ) from None
    else:
        found = [source] if source.is_file() else sorted(source.rglob("*"))
        files = [path for path in found if regex.fullmatch(corpus.file_pattern, path.name)]
        if not files:
            raise InputError(f"{source} has none of {corpus.title}'s files, such as {next(iter(corpus.urls))}.")
    counts: Counts = {}
    with whole_folder(output, last="README.md") as staging:
        for path in files:
            with path.open("rb") as file:
                if is_web_page(file.read(512)):
                    raise InputError(f"{path} is a web page, not the corpus. Download the file again.")
            for config, split, rows in getattr(readers, corpus.reader)(path):
                if not rows or split in counts.get(config, ()):
                    raise InputError(f"{path} {'repeats a split that was already read' if rows else 'has no rows'}.")
                dataset = Dataset.from_list([readers.checked_label(row, corpus, path.name) for row in rows])
                dataset = dataset.cast_column("label", ClassLabel(names=list(SENTIMENTS[: corpus.classes])))
                dataset.to_parquet(staging / config / f"{split}.parquet")
                counts.setdefault(config, {})[split] = len(rows)
        (staging / "README.md").write_text(_card(name, corpus, counts), encoding="utf-8")
    for (config, split), published in corpus.published_rows.items():
        if (count := counts.get(config, {}).get(split, published)) != published:
            logger.warning("%s, %s: %s rows, but %s were published.", config, split, f"{count:,}", f"{published:,}")
    return counts


def _card(name: str, corpus: Corpus, counts: Counts) -> str:
    default = corpus.default_config if corpus.default_config in counts else next(iter(counts))
    configs: list[dict[str, object]] = [
        {
            "config_name": config,
            "data_files": [{"split": split, "path": f"{config}/{split}.parquet"} for split in splits],
        }
        | ({"default": True} if config == default else {})
        for config, splits in counts.items()
    ]
    metadata = {"pretty_name": corpus.title, "license": corpus.licence, "task_categories": ["text-classification"]}
    table = "".join(
        f"| `{config}` | {split} | {rows:,} |\n" for config, splits in counts.items() for split, rows in splits.items()
    )
    body = f"{card_body(name)}\n## Rows in this copy\n\n| Config | Split | Rows |\n|---|---|---:|\n{table}"
    return with_front_matter(metadata | {"configs": configs}, body)
