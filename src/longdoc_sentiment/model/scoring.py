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

    A sentence weighs more when it is long, early and charged, and nothing when it is dry or page furniture. Only
    charged sentences count towards "early", so menus and filler neither dilute the news nor push it back.
    """

    weighting: torch.Tensor

    def __init__(self, config: LongDocConfig) -> None:
        super().__init__()
        self.sentences = nn.Linear(config.vector_size, 7)  # three logits of tone, three towards a target, furniture
        # The powers of length, of position and of a sentence's own chances; the charge of a dry sentence; and the
        # weight of an imagined neutral one.
        self.register_buffer("weighting", torch.tensor([0.125, 0.125, 0.7, 0.1, 0.02]))
        # The slopes for and against a label, and the negative and positive thresholds. The rows are for one sentence,
        # for one sentence about a target, and for many sentences.
        self.lines = nn.Parameter(torch.tensor([[6.0, 0.0, 2.5, 2.5]] * 3))

    def read(self, vectors: torch.Tensor, passages: Passages) -> torch.Tensor:
        """`[segments, 4]`: the chances of negative, neutral and positive, and the chance of being content."""
        logits, has_target = self.sentences(vectors).float(), passages.has_target[passages.owners, None]
        tones = torch.where(has_target, logits[:, 3:6], logits[:, :3]).softmax(dim=-1)
        return torch.cat([tones, torch.where(has_target, 1.0, (-logits[:, 6:]).sigmoid())], dim=-1)

    def weigh(self, outputs: torch.Tensor, passages: Passages) -> Scores:
        by_length, by_position, softening, dry, prior = self.weighting.float()
        owners, chances, content = passages.owners, outputs[:, :3].clamp(1e-4, 1), outputs[:, 3].clamp(0, 1)
        charge = content * (chances[:, 0] + chances[:, 2] - dry).clamp(min=0) / (1 - dry)
        negative, _, positive = (softening * chances.log()).softmax(dim=-1).unbind(dim=-1)
        lengths = (passages.tokens / _USUAL_TOKENS) ** by_length
        weights = lengths * charge * (1 + passages.sums_before(charge)) ** -by_position
        weights = weights / (passages.sums(weights) + prior)[owners]

        one, many = self.lines.float()[passages.has_target.long()], self.lines.float()[2]
        breadth = 1 - passages.sums(charge).clamp(min=1) ** -2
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
        return Scores(added * weights[:, None], offsets, passages.shares(content * lengths))
