"""Which tokens of a document the encoder reads together."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
import torch

from .configuration_longdoc import LongDocConfig

Segment = tuple[int, ...]  # content ids, without special tokens


def segment_positions(ids: np.ndarray, config: LongDocConfig) -> list[np.ndarray]:
    """For each segment, the positions of its content tokens in `ids`. An empty document has one empty segment."""
    room = config.segment_length - 2
    content = np.flatnonzero((ids != config.cls_token_id) & (ids != config.sep_token_id))
    if config.segmentation == "sentences":
        # Sentence marks are the gaps in `content`.
        cuts = [0, *(np.flatnonzero(content[1:] - content[:-1] > 1) + 1).tolist(), len(content)]
        sentences = [content[start:end] for start, end in pairwise(cuts)]
        return [part for sentence in sentences for part in _parts(sentence, ids, room, config.mention_token_id)]
    if len(content) <= room or config.segmentation == "head":
        return [content[:room]]
    if config.segmentation == "head_tail":
        return [np.concatenate([content[: room - room // 2], content[-(room // 2) :]])]
    # A window must hold a token that the one before did not, so none starts within the final overlap.
    starts = range(0, len(content) - config.window_overlap, room - config.window_overlap)
    return [content[start : start + room] for start in starts]


def segment(ids: Sequence[int] | np.ndarray, config: LongDocConfig) -> list[Segment]:
    array = np.asarray(ids)
    return [tuple(array[positions].tolist()) for positions in segment_positions(array, config)]


def tokens_of(segments: Sequence[Segment]) -> np.ndarray:
    return np.fromiter(chain.from_iterable(segments), dtype=np.int64)


def unpadded_rows(values: torch.Tensor, attention_mask: torch.Tensor | None) -> list[np.ndarray]:
    """The rows of a `[documents, length]` tensor without their padding, on whichever side it is."""
    rows = values.cpu().numpy()
    if attention_mask is None:
        return list(rows)
    return [row[keep] for row, keep in zip(rows, attention_mask.bool().cpu().numpy(), strict=True)]


def _parts(sentence: np.ndarray, ids: np.ndarray, room: int, mark: int | None) -> list[np.ndarray]:
    """A sentence past the limit is cut into equal parts or, if it has mentions, to the stretches around them."""
    if len(sentence) <= room:
        return [sentence]
    marks = np.flatnonzero(ids[sentence] == mark).tolist()
    if not marks:
        return np.array_split(sentence, math.ceil(len(sentence) / room))
    stretches: list[list[int]] = []
    for opening, closing in zip(marks[::2], marks[1::2], strict=False):
        if not stretches or closing >= stretches[-1][1]:
            if stretches:
                stretches[-1][1] = min(stretches[-1][1], opening)
            start = max(stretches[-1][1] if stretches else 0, opening - room // 3)
            stretches.append([start, start + room])
    return [sentence[start:end] for start, end in stretches] or [sentence[:room]]
