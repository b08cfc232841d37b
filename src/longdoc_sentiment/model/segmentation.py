"""Which tokens of a document the encoder reads together."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from .configuration_longdoc import LongDocConfig

Segment = tuple[int, ...]  # content ids, without special tokens


def segment_positions(ids: np.ndarray, config: LongDocConfig) -> list[np.ndarray]:
    """For each segment, the positions of its content tokens in `ids`. An empty document has one empty segment."""
    room = config.segment_length - 2
    content = np.flatnonzero((ids != config.cls_token_id) & (ids != config.sep_token_id))
    if config.segmentation == "sentences":
        # Sentence marks are the gaps in `content`. A sentence past the limit is cut into equal parts.
        sentences = np.split(content, np.flatnonzero(np.diff(content) > 1) + 1)
        return [part for sentence in sentences for part in _equal_parts(sentence, room)]
    if len(content) <= room or config.segmentation == "head":
        return [content[:room]]
    if config.segmentation == "head_tail":
        return [np.concatenate([content[: room - room // 2], content[-(room // 2) :]])]
    # A window must hold a token that the one before did not, so none starts within the final overlap.
    starts = range(0, len(content) - config.window_overlap, room - config.window_overlap)
    return [content[start : start + room] for start in starts]


def segment(ids: Any, config: LongDocConfig) -> list[Segment]:
    ids = np.asarray(ids)
    return [tuple(ids[positions].tolist()) for positions in segment_positions(ids, config)]


def tokens_of(segments: Sequence[Segment]) -> np.ndarray:
    return np.fromiter(chain.from_iterable(segments), dtype=np.int64)


def unpadded_rows(values: Any, attention_mask: Any) -> list[np.ndarray]:
    """The rows of a `[documents, length]` tensor without their padding, on whichever side it is."""
    rows = values.cpu().numpy()
    if attention_mask is None:
        return list(rows)
    return [row[keep] for row, keep in zip(rows, attention_mask.bool().cpu().numpy(), strict=True)]


def _equal_parts(positions: np.ndarray, room: int) -> list[np.ndarray]:
    return [positions] if len(positions) <= room else np.array_split(positions, math.ceil(len(positions) / room))
