"""What to know about labelled data before training on it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import regex

from ..data.documents import words
from ..data.examples import Example, Examples, label_names, read_examples
from ..data.labels import as_number, label_name
from ..data.sources import ReadOptions
from ..data.table import LABEL_COLUMNS, Table, name_key
from ..inference.loading import loading
from ..model import LongDocTokenizer
from ..training.recipes import MBERT
from .agreement import agreement

TRUNCATION_LIMIT = 512
_ANNOTATOR = regex.compile(r"(ann|annotator|rater|coder|score) ?\d+")


def inspect_table(table: Table, options: ReadOptions, encoder: str | None = None) -> dict[str, Any]:
    """Tokens are mBERT's by default, as in Table 1 of Pelicon et al."""
    annotators = [column for column in table.columns if _ANNOTATOR.fullmatch(name_key(column))]
    if len(options.label_columns) > 1:
        annotators = table.require(options.label_columns, (), "--label-column")
    elif len(annotators) > 1 and not options.label_columns and not table.find(LABEL_COLUMNS):
        options = replace(options, label_columns=annotators)
    examples = read_examples(table, options)
    texts = [str(example.document) for example in examples]
    with loading(encoder := encoder or MBERT):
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
        "agreement": agreement(_scores(table, annotators)) if len(annotators) > 1 else None,
    }


def _lengths(values: Sequence[int]) -> dict[str, float]:
    return {"min": min(values), "median": float(np.median(values)), "mean": float(np.mean(values)), "max": max(values)}


def _duplicates(examples: Examples) -> dict[str, Any]:
    groups: dict[str, list[Example]] = {}
    for example in examples:
        groups.setdefault(example.identity, []).append(example)
    conflicts = [group for group in groups.values() if len(label_names(group)) > 1]
    shown = [
        {"text": " ".join(str(own[0].document).split())[:80], "labels": label_names(own)} for own in conflicts[:10]
    ]
    return {"rows": len(examples) - len(groups), "conflicting": len(conflicts), "examples": shown}


def _scores(table: Table, columns: Sequence[str]) -> np.ndarray:
    cells = [[as_number(label_name(row.get(column)) or "") for column in columns] for row in table.rows()]
    return np.array(cells, dtype=float)
