"""The attention study of Pelicon et al. (2020): how much each token attends to itself, in the encoder's last layer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from transformers import PreTrainedModel

from .. import progress
from ..classifier import Classifier
from ..errors import InputError
from ..inference.reading import Request
from ..model import LongDocForSequenceClassification
from ..model.batching import batches
from ..model.segmentation import Segment

TOP_TOKENS, LEAST_COUNT, MOST_TOKENS_DRAWN = 15, 3, 5000


@dataclass(frozen=True)
class AttentionStudy:
    documents: int
    least_count: int
    top_tokens: dict[str, list[tuple[str, float, float, float]]]  # by label: token, mean, maximum, deviation
    by_token: dict[str, np.ndarray]  # "minimum", "mean" and "maximum": one value for each distinct token
    special: dict[str, float]  # the mean of [CLS], of [SEP], and of all other tokens
    first_tokens: list[str]
    first_values: np.ndarray  # `[tokens, heads]`


def study_attention(classifier: Classifier, texts: Sequence[object]) -> AttentionStudy:
    frames, first = [], None
    engine, config = classifier.engine(), classifier.model.config
    with progress.task("Reading attention", len(texts)) as advance:
        for text in texts:
            (reading,) = engine.read(engine.tokenize([Request(text)]))
            if reading.error is None:
                ids = np.concatenate(
                    [(config.cls_token_id, *content, config.sep_token_id) for content in reading.segments]
                )
                values = self_attention(classifier.model, reading.segments)
                first = first or (ids[:MOST_TOKENS_DRAWN].tolist(), values[:MOST_TOKENS_DRAWN])
                label = reading.prediction(classifier.labels).label
                columns = {"minimum": values.min(axis=1), "mean": values.mean(axis=1), "maximum": values.max(axis=1)}
                frames.append(pd.DataFrame({"token": ids, "label": label, **columns}))
            advance(1)
    if first is None:
        raise InputError("The input has no readable document.")
    tokens, name = pd.concat(frames), classifier.checkpoint.encoder.tokenizer.convert_ids_to_tokens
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
    marks = {name(token): tokens.token == token for token in (config.cls_token_id, config.sep_token_id)}
    marks["all other tokens"] = ~np.any(list(marks.values()), axis=0)
    special = {token: float(tokens["mean"][is_it].mean()) for token, is_it in marks.items()}
    return AttentionStudy(len(frames), least_count, top_tokens, by_token, special, name(first[0]), first[1])


@torch.no_grad()
def self_attention(model: LongDocForSequenceClassification, segments: list[Segment]) -> np.ndarray:
    """`[tokens, heads]`, for all segments in order, each with its [CLS] and [SEP]."""
    found = {}
    with _eager(model.longdoc.encoder) as encoder:
        for batch in batches(segments, model.config, model.device, may_pack=False):
            ids, mask = (torch.from_numpy(array).to(model.device) for array in (batch.ids, batch.owners))
            last_layer = encoder(ids, attention_mask=mask, output_attentions=True).attentions[-1]
            for index, heads in zip(batch.indices, last_layer.diagonal(dim1=2, dim2=3).cpu().numpy(), strict=False):
                found[index] = heads[:, : len(segments[index]) + 2].T.copy()
    return np.concatenate([found[index] for index in range(len(segments))])


@contextmanager
def _eager(encoder: PreTrainedModel) -> Iterator[PreTrainedModel]:
    """Fused attention kernels never form the matrix."""
    usual = encoder.config._attn_implementation
    encoder.set_attn_implementation("eager")
    try:
        yield encoder
    finally:
        encoder.set_attn_implementation(usual)
