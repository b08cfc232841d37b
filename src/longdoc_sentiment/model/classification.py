"""From a document vector to one logit for each label."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import nn

from .configuration_longdoc import LongDocConfig
from .lexicon import Lexicon, Terms


class DocumentClassifier(nn.Module):
    center: torch.Tensor  # subtracted from document vectors: the training mean for a probe, otherwise zero

    def __init__(self, config: LongDocConfig, input_size: int) -> None:
        super().__init__()
        self.register_buffer("center", torch.zeros(input_size))
        self.dropout = nn.Dropout(config.classifier_dropout)
        self.hidden = nn.Linear(input_size, config.classifier_size) if config.classifier_size else None
        self.output = nn.Linear(config.classifier_size or input_size, config.num_labels)
        self.lexicon = Lexicon(config) if config.lexicon_size else None

    def forward(self, vectors: torch.Tensor, terms: Sequence[Terms] | None = None) -> torch.Tensor:
        """`[documents, input_size]` to `[documents, labels]`, before calibration."""
        features = self.dropout(vectors - self.center)
        logits = self.output(features if self.hidden is None else self.hidden(features).relu())
        return logits if self.lexicon is None or terms is None else logits + self.lexicon(terms)


def temperatures(logit_temperature: float, short_text_tokens: float, tokens: torch.Tensor) -> torch.Tensor:
    """`[documents, 1]`. A mean over few sentences scatters more than a mean over many, so it is trusted less."""
    return (logit_temperature * (1 + short_text_tokens / tokens.clamp(min=1)).sqrt()).unsqueeze(-1)
