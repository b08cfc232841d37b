"""What to know about labelled data before training on it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import regex

from ..checkpoints.bundled import bundled_model
from ..checkpoints.loading import load_encoder, loading
from ..data.documents import words
from ..data.examples import Example, Examples, label_names, read_examples
from ..data.labels import as_number, label_name, label_of_scores
from ..data.options import ReadOptions
from ..formats.table import LABEL_COLUMNS, Table, name_key
from ..model import LongDocTokenizer
from ..storage import Json
from ..training.recipes import MBERT
from .agreement import agreement, positive_specific_agreement

TRUNCATION_LIMIT = 512
_ANNOTATOR = regex.compile(r"(ann|annotator|rater|coder|score) ?\d+")


def inspect_table(table: Table, options: ReadOptions, encoder: str | None = None) -> Json:
    """Tokens are mBERT's by default, as in Table 1 of Pelicon et al."""
    annotators = [column for column in table.columns if _ANNOTATOR.fullmatch(name_key(column))]
    if len(options.label_columns) > 1:
        annotators = table.require(options.label_columns, (), "--label-column")
    elif len(annotators) > 1 and not options.label_columns and not table.find(LABEL_COLUMNS):
        options = replace(options, label_columns=annotators)
    examples = read_examples(table, options)
    texts = [str(example.document) for example in examples]
    with loading(encoder := encoder or MBERT):
        if bundled_model(encoder):
            tokenizer = load_encoder(encoder).tokenizer
        else:
            tokenizer = LongDocTokenizer.from_encoder(encoder, trust_remote_code=False)
    tokens = np.array([len(ids) - 1 - ids.count(ids[-1]) for ids in tokenizer.encode_documents(texts)])
    lost = (tokens - (TRUNCATION_LIMIT - 2)).clip(min=0)
    counts = Counter(example.label for example in examples)
    return {
        "n": len(examples),
        "labels": {label: counts[label] for label in label_names(examples)},
        "encoder": encoder,
        "words": _lengths([len(words(text)) for text in texts]),
        "tokens": _lengths(tokens.tolist()),
        "truncation": {
            "limit": TRUNCATION_LIMIT,
            "documents": float(np.mean(lost > 0)),
            "tokens": float(lost.sum() / max(1, tokens.sum())),
        },
        "duplicates": _duplicates(examples),
        "agreement": _agreement(table, annotators) if len(annotators) > 1 else None,
    }


def _lengths(values: Sequence[int]) -> dict[str, float]:
    return {"min": min(values), "median": float(np.median(values)), "mean": float(np.mean(values)), "max": max(values)}


def _duplicates(examples: Examples) -> Json:
    groups: dict[tuple[str, str | None], list[Example]] = {}
    for example in examples:
        groups.setdefault((example.identity, example.target), []).append(example)
    conflicts = [group for group in groups.values() if len(label_names(group)) > 1]
    shown = [
        {"text": " ".join(str(group[0].document).split())[:80], "labels": label_names(group)}
        for group in conflicts[:10]
    ]
    return {"rows": len(examples) - len(groups), "conflicting": len(conflicts), "examples": shown}


def _agreement(table: Table, columns: Sequence[str]) -> Json:
    names = [[label_name(row.get(column)) for column in columns] for row in table.rows()]
    scores = np.array([[as_number(name or "") for name in row] for row in names], dtype=float)
    given = scores[~np.isnan(scores)]
    labels = [list(filter(None, row)) for row in names]
    if len(given) and given.min() >= 1 and given.max() <= 5:
        labels = [[label_of_scores([score]) for score in row[~np.isnan(row)]] for row in scores]
    return agreement(scores) | {"positive_specific_agreement": positive_specific_agreement(labels)}
