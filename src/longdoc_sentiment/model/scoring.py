"""Heads that score each passage on its own, so that a document's logits are the sum of what its passages add."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn

from .configuration_longdoc import LongDocConfig
from .segmentation import Segment

_USUAL_TOKENS = 25


@dataclass(frozen=True)
class Passages:
    """The segments of several documents, end to end."""

    owners: torch.Tensor  # `[segments]`: each one's document
    tokens: torch.Tensor  # `[segments]`
    counts: torch.Tensor  # `[documents]`: how many segments each has
    has_target: torch.Tensor  # `[documents]`

    @classmethod
    def of(cls, documents: Sequence[Sequence[Segment]], mark: int | None, device: torch.device) -> Passages:
        counts = torch.tensor([len(segments) for segments in documents], device=device)
        tokens = [len(content) for segments in documents for content in segments]
        marked = [mark is not None and any(mark in content for content in segments) for segments in documents]
        owners = torch.repeat_interleave(counts)
        return cls(owners, torch.tensor(tokens, device=device), counts, torch.tensor(marked, device=device))

    def sums(self, values: torch.Tensor) -> torch.Tensor:
        """`[segments, ...]` to `[documents, ...]`"""
        return values.new_zeros(len(self.counts), *values.shape[1:]).index_add(0, self.owners, values)

    def shares(self, weights: torch.Tensor) -> torch.Tensor:
        """`[segments]`, summing to 1 in each document."""
        return weights / self.sums(weights)[self.owners].clamp(min=1e-9)

    def sums_before(self, values: torch.Tensor) -> torch.Tensor:
        """`[segments]`: the sum over the earlier segments of the same document."""
        values = values.cpu().double()  # float32 would let a long batch round its last documents differently
        before = values.cumsum(0) - values
        firsts = (self.counts.cumsum(0) - self.counts).cpu()
        return (before - before[firsts][self.owners.cpu()]).float().to(self.owners.device)


@dataclass(frozen=True)
class Scores:
    added: torch.Tensor  # `[segments, labels]`
    offsets: torch.Tensor  # `[documents, labels]`: the logits of a document whose passages add nothing
    shares: torch.Tensor  # `[segments]`: how much of its document's content each one is


class Scorer(nn.Module):
    def read(self, vectors: torch.Tensor, passages: Passages) -> torch.Tensor:
        """`[segments, outputs]`: all that is used of each vector."""
        raise NotImplementedError

    def weigh(self, outputs: torch.Tensor, passages: Passages) -> Scores:
        raise NotImplementedError


class LogitMean(Scorer):
    """For a stock classifier, whose vectors are logits: their mean, weighted by length."""

    def read(self, vectors: torch.Tensor, passages: Passages) -> torch.Tensor:
        return vectors.float()

    def weigh(self, outputs: torch.Tensor, passages: Passages) -> Scores:
        shares = passages.shares(passages.tokens.clamp(min=1).float())
        return Scores(outputs * shares[:, None], outputs.new_zeros(len(passages.counts), outputs.shape[1]), shares)


class ToneScorer(Scorer):
    """Negative, neutral or positive, from a weighted mean of the sentences' own tones.

    A sentence weighs more when it is long, early and charged, and nothing when it is page furniture. Only charged
    sentences count towards "early", so menus and dry filler neither dilute the news nor push it back.
    Each parameter has one row for the overall tone, and one for the tone towards a target.
    """

    def __init__(self, config: LongDocConfig) -> None:
        super().__init__()
        self.sentences = nn.Linear(config.vector_size, 7)  # three logits of tone, three towards a target, furniture
        # The powers of length, of position and of charge; the least charge; the weight of an imagined neutral sentence.
        self.weighting = nn.Parameter(torch.tensor([[0.5, 0.25, 1.0, 0.1, 0.3]] * 2))
        # For one sentence and for many: the slopes for and against a label, and the negative and positive thresholds.
        self.lines = nn.Parameter(torch.tensor([[[4.0, 1.0, 1.5, 1.5]] * 2] * 2))

    def read(self, vectors: torch.Tensor, passages: Passages) -> torch.Tensor:
        """`[segments, 4]`: the chances of negative, neutral and positive, and the chance of being content."""
        logits, has_target = self.sentences(vectors).float(), passages.has_target[passages.owners, None]
        tones = torch.where(has_target, logits[:, 3:6], logits[:, :3]).softmax(dim=-1)
        return torch.cat([tones, torch.where(has_target, 1.0, (-logits[:, 6:]).sigmoid())], dim=-1)

    def weigh(self, outputs: torch.Tensor, passages: Passages) -> Scores:
        negative, _, positive, content = outputs.clamp(0, 1).unbind(dim=-1)
        mode, charge = passages.has_target.long(), negative + positive
        by_length, by_position, by_charge, least_charge, prior = self.weighting.float().abs()[mode].unbind(dim=-1)
        owners = passages.owners
        sizes = content * (passages.tokens > 0) * (passages.tokens.clamp(min=1) / _USUAL_TOKENS) ** by_length[owners]
        weights = sizes * (charge + least_charge[owners]) ** by_charge[owners]
        weights = weights * (1 + passages.sums_before(content * charge**2)) ** -by_position[owners]
        weights = weights / (passages.sums(weights) + prior + 1e-6)[owners]

        one, many = self.lines.float()[mode].unbind(dim=1)
        breadth = 1 - passages.sums(passages.shares(weights) ** 2)  # 0 where one sentence has all the weight
        lines = one + (many - one) * breadth[:, None]
        slope_for, slope_against = lines[owners, 0], lines[owners, 1]
        added = torch.stack(
            [
                slope_for * negative - slope_against * positive,
                torch.zeros_like(charge),
                slope_for * positive - slope_against * negative,
            ],
            dim=-1,
        )
        offsets = torch.stack([-lines[:, 2], torch.zeros_like(breadth), -lines[:, 3]], dim=-1)
        return Scores(added * weights[:, None], offsets, passages.shares(sizes))
