"""The attention study of Pelicon et al. (2020): how much each token attends to itself, in the encoder's last layer."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch

from .. import progress
from ..errors import InputError
from ..inference.classifier import Classifier
from ..model.batching import padded_batches
from ..model.segmentation import Segment

TOP_TOKENS, LEAST_COUNT, MOST_TOKENS_DRAWN = 15, 3, 5000


@dataclass(frozen=True)
class AttentionStudy:
    documents: int
    least_count: int
    top_tokens: dict[str, list[tuple[str, float, float, float]]]  # by label: token, mean, maximum, deviation
    by_token: dict[str, np.ndarray]  # "minimum", "mean" and "maximum": one value for each distinct token
    first_tokens: list[str]
    first_values: np.ndarray  # `[tokens, heads]`


def study_attention(classifier: Classifier, texts: list[Any]) -> AttentionStudy:
    frames, first = [], None
    with progress.task("Reading attention", len(texts)) as advance:
        for text in texts:
            (reading,) = classifier.engine.tokenize([text])
            classifier.engine.read([reading])
            if reading.error is None:
                ids, values = np.concatenate(reading.segments), self_attention(classifier.model, reading.segments)
                first = first or (ids[:MOST_TOKENS_DRAWN].tolist(), values[:MOST_TOKENS_DRAWN])
                label = classifier.engine.prediction(reading).label
                columns = {"minimum": values.min(axis=1), "mean": values.mean(axis=1), "maximum": values.max(axis=1)}
                frames.append(pd.DataFrame({"token": ids, "label": label, **columns}))
            advance(1)
    if first is None:
        raise InputError("The input has no readable document.")
    tokens, name = pd.concat(frames), classifier.tokenizer.convert_ids_to_tokens
    least_count = LEAST_COUNT if len(frames) >= 10 else 1
    top_tokens = {}
    for label in classifier.labels:
        grouped = tokens[tokens.label == label].groupby("token")
        table = pd.concat(
            [grouped["mean"].mean(), grouped["maximum"].max(), grouped["mean"].std(ddof=0)], axis=1, keys=range(3)
        )
        if len(best := table[grouped.size() >= least_count].nlargest(TOP_TOKENS, 0)):
            top_tokens[label] = [(name(int(token)), *values) for token, *values in best.itertuples()]
    overall = tokens.groupby("token").agg({"minimum": "min", "mean": "mean", "maximum": "max"})
    by_token = {column: overall[column].to_numpy() for column in overall}
    return AttentionStudy(len(frames), least_count, top_tokens, by_token, name(first[0]), first[1])


@torch.no_grad()
def self_attention(model: Any, segments: list[Segment]) -> np.ndarray:
    """`[tokens, heads]`, for the content tokens of all segments in order."""
    found = {}
    with _eager(model.longdoc.encoder) as encoder:
        for indices, ids, mask in padded_batches(segments, model.config, model.device):
            diagonals = (
                encoder(ids, attention_mask=mask, output_attentions=True).attentions[-1].diagonal(dim1=2, dim2=3)
            )
            for index, own in zip(indices, diagonals.cpu().numpy(), strict=True):
                found[index] = own[:, 1 : 1 + len(segments[index])].T.copy()
    return np.concatenate([found[index] for index in range(len(segments))])


@contextmanager
def _eager(encoder: Any) -> Iterator[Any]:
    """Fused attention kernels never form the matrix."""
    usual = encoder.config._attn_implementation
    encoder.set_attn_implementation("eager")
    try:
        yield encoder
    finally:
        encoder.set_attn_implementation(usual)
