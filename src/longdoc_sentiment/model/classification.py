"""From a document vector to one logit for each label."""

from __future__ import annotations

import torch
from torch import nn

from .lexicon import Lexicon


class DocumentClassifier(nn.Module):
    """Its `lexicon` reads tokens and not vectors, so the model adds that part."""

    center: torch.Tensor  # subtracted from document vectors: the training mean for a probe, otherwise zero

    def __init__(
        self, input_size: int, labels: int, lexicon_size: int = 0, hidden_size: int = 0, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.register_buffer("center", torch.zeros(input_size))
        self.dropout = nn.Dropout(dropout)
        self.hidden = nn.Linear(input_size, hidden_size) if hidden_size else None
        self.output = nn.Linear(hidden_size or input_size, labels)
        self.lexicon = Lexicon(lexicon_size, labels) if lexicon_size else None

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        """`[documents, input_size]` to `[documents, labels]`, before calibration."""
        features = self.dropout(vectors - self.center)
        return self.output(features if self.hidden is None else self.hidden(features).relu())


def temperatures(logit_temperature: float, short_text_tokens: float, tokens: torch.Tensor) -> torch.Tensor:
    """`[documents, 1]`. A mean over few sentences scatters more than a mean over many, so it is trusted less."""
    return (logit_temperature * (1 + short_text_tokens / tokens.clamp(min=1)).sqrt()).unsqueeze(-1)
