"""Encoded documents with their labels, and which of them each fit holds out."""

from dataclasses import dataclass

import torch

from .vectors import Encoded


@dataclass(frozen=True)
class Folds:
    documents: list[Encoded]
    labels: torch.Tensor  # `[documents]` class numbers
    held_out: list[torch.Tensor]  # for each fit, a `[documents]` mask

    @property
    def is_learned(self) -> torch.Tensor:
        """Given development documents are held out by the only fit, so nothing learns from them."""
        return ~torch.stack(self.held_out).all(dim=0)

    def chosen(self, mask: torch.Tensor) -> list[Encoded]:
        return [self.documents[row] for row in mask.nonzero()[:, 0].tolist()]
