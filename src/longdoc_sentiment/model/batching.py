"""Segments of many documents, sorted by length and encoded in batches under a token budget."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch

from .configuration_longdoc import LongDocConfig
from .segmentation import Segment

EncodeBatch = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]

_GPU_BUDGET_FACTOR = 8
# Once a batch is large enough to be efficient, it ends rather than take in much shorter segments.
_EFFICIENT_SHARE = 0.4
_SIMILAR_LENGTH = 0.8


def token_budget(config: LongDocConfig, device: torch.device) -> int:
    return config.batch_tokens * (1 if device.type == "cpu" else _GPU_BUDGET_FACTOR)


def padded_batches(
    segments: Sequence[Segment], config: LongDocConfig, device: torch.device
) -> Iterator[tuple[list[int], torch.Tensor, torch.Tensor]]:
    """Yields the indices of a batch's segments, with its ids and mask: `[segments, longest + 2]`."""
    for indices in plan_batches([len(content) + 2 for content in segments], token_budget(config, device)):
        ids = np.full((len(indices), len(segments[indices[0]]) + 2), config.pad_token_id, dtype=np.int64)
        mask = np.zeros_like(ids)
        for row, index in enumerate(indices):
            length = len(segments[index]) + 2
            ids[row, :length] = (config.cls_token_id, *segments[index], config.sep_token_id)
            mask[row, :length] = 1
        yield indices, torch.from_numpy(ids).to(device), torch.from_numpy(mask).to(device)


def plan_batches(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Indices grouped longest first. A batch's padded size is within the budget, unless it is one segment."""
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if batches:
            longest = lengths[batches[-1][0]]
            size = longest * len(batches[-1])
            wasteful = size >= _EFFICIENT_SHARE * budget and lengths[index] < _SIMILAR_LENGTH * longest
            if size + longest <= budget and not wasteful:
                batches[-1].append(index)
                continue
        batches.append([index])
    return batches


def encode_segments(
    segments: Sequence[Segment], encode_batch: EncodeBatch, config: LongDocConfig, device: torch.device
) -> torch.Tensor:
    """`[segments, width]` in the order given. A repeated segment is encoded once."""
    slots: dict[Segment, int] = {}
    order = [slots.setdefault(content, len(slots)) for content in segments]
    vectors = None
    for indices, ids, mask in padded_batches(list(slots), config, device):
        encoded = encode_batch(ids, mask)
        if vectors is None:  # one allocation: small results kept between large temporaries fragment the heap
            vectors = encoded.new_zeros(len(slots), encoded.shape[-1])
        vectors[indices] = encoded
    if vectors is None:
        raise ValueError("There are no documents to encode.")
    return vectors if len(slots) == len(order) else vectors[order]
