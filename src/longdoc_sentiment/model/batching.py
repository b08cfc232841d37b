"""Segments of many documents, laid out in batches under a token budget.

Short segments are packed end to end into rows of one length, so that almost no work goes into padding and the same
shape comes again and again. Long ones, and all those of an encoder that cannot be packed, get a row each.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from .configuration_longdoc import LongDocConfig
from .segmentation import Segment

ROW_LENGTH, ROW_SLOTS = 128, 16
_LENGTH_STEP = 16  # a lone row is shortened to a multiple of this
_GPU_BUDGET_FACTOR = 8
# Once a batch is large enough to be efficient, it ends rather than take in much shorter segments.
_EFFICIENT_SHARE = 0.4
_SIMILAR_LENGTH = 0.8

Rows = list[list[int]]  # for each row, the indices of its segments


@dataclass(frozen=True)
class Batch:
    indices: list[int]  # the segments in it
    slots: list[int]  # for each of them, its place among the `rows * slots` pooled vectors
    ids: np.ndarray  # `[rows, length]`
    positions: np.ndarray  # `[rows, length]`, from 0 in each segment
    owners: np.ndarray  # `[rows, length]`: 1 for a row's first segment, 2 for its second, and 0 for padding
    weights: np.ndarray  # `[rows, slots, length]`: each token's share of each pooled vector


EncodeBatch = Callable[[Batch], torch.Tensor]  # gives `[len(batch.indices), width]`


def token_budget(config: LongDocConfig, device: torch.device) -> int:
    return config.batch_tokens * (1 if device.type == "cpu" else _GPU_BUDGET_FACTOR)


def batches(
    segments: Sequence[Segment], config: LongDocConfig, device: torch.device, may_pack: bool = True
) -> Iterator[Batch]:
    budget = token_budget(config, device)
    lengths = {index: len(content) + 2 for index, content in enumerate(segments)}
    short = (
        {index: length for index, length in lengths.items() if length <= ROW_LENGTH}
        if may_pack and config.packs
        else {}
    )
    for indices in group_by_length({index: lengths[index] for index in lengths if index not in short}, budget):
        rows, length = [[index] for index in indices], lengths[indices[0]]
        if device.type == "mps":
            length = min(_rounded_up(length), config.segment_length)
        yield lay_out(segments, _filled(rows, device), length, 1, config)
    rows, at_once = pack(short), max(1, budget // ROW_LENGTH)
    length = ROW_LENGTH if len(rows) > 1 else _rounded_up(sum(short.values()))
    for start in range(0, len(rows), at_once):
        yield lay_out(segments, _filled(rows[start : start + at_once], device), length, ROW_SLOTS, config)


def _rounded_up(length: int) -> int:
    return -(-length // _LENGTH_STEP) * _LENGTH_STEP


def _filled(rows: Rows, device: torch.device) -> Rows:
    """Apple's GPUs compile and keep a kernel for each shape, so there the number of rows is a power of two."""
    missing = (1 << (len(rows) - 1).bit_length()) - len(rows) if device.type == "mps" else 0
    return rows + [[]] * missing


def pack(lengths: dict[int, int]) -> Rows:
    """Each row takes the longest segment that still fits, again and again."""
    waiting = sorted(lengths, key=lengths.__getitem__)
    sizes = [lengths[index] for index in waiting]
    rows: Rows = []
    while waiting:
        row: list[int] = []
        room = ROW_LENGTH
        while len(row) < ROW_SLOTS and (fitting := bisect_right(sizes, room)):
            room -= sizes.pop(fitting - 1)
            row.append(waiting.pop(fitting - 1))
        rows.append(row)
    return rows


def group_by_length(lengths: dict[int, int], budget: int) -> list[list[int]]:
    """Indices grouped longest first. A group's padded size is within the budget, unless it is one segment."""
    groups: list[list[int]] = []
    for index in sorted(lengths, key=lambda index: -lengths[index]):
        if groups:
            longest = lengths[groups[-1][0]]
            size = longest * len(groups[-1])
            wasteful = size >= _EFFICIENT_SHARE * budget and lengths[index] < _SIMILAR_LENGTH * longest
            if size + longest <= budget and not wasteful:
                groups[-1].append(index)
                continue
        groups.append([index])
    return groups


def lay_out(segments: Sequence[Segment], rows: Rows, length: int, row_slots: int, config: LongDocConfig) -> Batch:
    ids = np.full((len(rows), length), config.pad_token_id, dtype=np.int64)
    positions, owners, counting = np.zeros_like(ids), np.zeros_like(ids), np.arange(length)
    weights = np.zeros((len(rows), row_slots, length), dtype=np.float32)
    indices, slots = [], []
    for row, members in enumerate(rows):
        start = 0
        for slot, index in enumerate(members):
            content = segments[index]
            end = start + len(content) + 2
            ids[row, start:end] = (config.cls_token_id, *content, config.sep_token_id)
            positions[row, start:end] = counting[: end - start]
            owners[row, start:end] = slot + 1
            if config.segment_pooling != "mean":
                weights[row, slot, start] = 1
            elif config.mention_token_id in content:
                weights[row, slot, start:end] = _mention_weights(ids[row, start:end] == config.mention_token_id)
            else:
                weights[row, slot, start:end] = 1 / (end - start)
            indices.append(index)
            slots.append(row * row_slots + slot)
            start = end
    return Batch(indices, slots, ids, positions, owners, weights)


def _mention_weights(is_mark: np.ndarray) -> np.ndarray:
    """A sentence about a target is pooled over the mentions alone: their marks, and the tokens between each pair."""
    inside = is_mark | (is_mark.cumsum() % 2 == 1)
    return inside / inside.sum()


def encode_segments(
    segments: Sequence[Segment], encode_batch: EncodeBatch, config: LongDocConfig, device: torch.device
) -> torch.Tensor:
    """`[segments, width]` in the order given. A repeated segment is encoded once."""
    places: dict[Segment, int] = {}
    order = [places.setdefault(content, len(places)) for content in segments]
    vectors = None
    for batch in batches(list(places), config, device):
        encoded = encode_batch(batch)
        if vectors is None:  # one allocation: small results kept between large temporaries fragment the heap
            vectors = encoded.new_empty(len(places), encoded.shape[-1])
        vectors[batch.indices] = encoded
    if vectors is None:
        raise ValueError("There are no documents to encode.")
    return vectors if len(places) == len(order) else vectors[order]
