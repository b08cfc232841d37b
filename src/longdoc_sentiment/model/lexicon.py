"""Lexical features: TF-IDF over the tokens that training saw, with a weight for each label."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from .segmentation import Segment, tokens_of

Terms = tuple[torch.Tensor, torch.Tensor]  # a document's rows of the lexicon, and the TF-IDF value of each

_FADE = 4


def token_counts(segments: Sequence[Segment]) -> tuple[np.ndarray, np.ndarray]:
    return np.unique(tokens_of(segments), return_counts=True)


class TermMatrix:
    """A sparse `[documents, lexicon]` matrix, in the form that is quickest to multiply on every device."""

    def __init__(self, documents: Sequence[Terms]) -> None:
        self.rows, self.values = (torch.cat(parts) for parts in zip(*documents, strict=True))
        sizes = torch.tensor([len(rows) for rows, _ in documents], device=self.rows.device)
        self.starts = sizes.cumsum(0) - sizes

    def __matmul__(self, weight: torch.Tensor) -> torch.Tensor:
        values = self.values.to(weight.dtype)
        return nn.functional.embedding_bag(self.rows, weight, self.starts, mode="sum", per_sample_weights=values)


class Lexicon(nn.Module):
    token_ids: torch.Tensor  # sorted
    idf: torch.Tensor  # one entry for each known token, then one for all unknown tokens
    familiar_share: torch.Tensor  # the share of a document's squared TF-IDF that is known, in the training language

    def __init__(self, size: int, labels: int) -> None:
        super().__init__()
        self.register_buffer("token_ids", torch.zeros(size, dtype=torch.long))
        self.register_buffer("idf", torch.ones(size + 1))
        self.register_buffer("familiar_share", torch.ones(()))
        self.scores = nn.Embedding(size, labels)

    def terms(self, segments: Sequence[Segment]) -> Terms:
        """The values fade quickly when more is unknown than in training, so other languages rest on the encoder."""
        ids, counts = (torch.from_numpy(array).to(self.idf.device) for array in token_counts(segments))
        rows = torch.searchsorted(self.token_ids, ids).clamp(max=len(self.token_ids) - 1)
        known = self.token_ids[rows] == ids
        values = (1 + counts.log()) * torch.where(known, self.idf[rows], self.idf[-1])
        values = nn.functional.normalize(values, dim=0)[known]
        return rows[known], values * (values.square().sum() / self.familiar_share).clamp(max=1) ** _FADE

    def matrix(self, documents: Sequence[Sequence[Segment]]) -> TermMatrix:
        return TermMatrix([self.terms(segments) for segments in documents])

    def forward(self, documents: Sequence[Sequence[Segment]]) -> torch.Tensor:
        """`[documents, labels]`"""
        return self.matrix(documents) @ self.scores.weight
