"""A temperature fitted on held-out predictions. It changes no label, and has no bias that could carry the training
language's class shares into other languages."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import minimize

from ..model import LongDocConfig, LongDocForSequenceClassification
from ..model.classification import temperatures
from .vectors import Encoded, head_logits

_EXCERPT_SENTENCES = (1, 2, 4)
# A handful of held-out documents, all classified rightly, would otherwise drive the temperature to zero.
_PRIOR_STRENGTH = 2.0


@dataclass(frozen=True)
class HeldOut:
    logits: torch.Tensor  # `[documents, labels]`, not calibrated
    labels: torch.Tensor  # `[documents]`
    tokens: torch.Tensor  # `[documents]`

    @classmethod
    def of(
        cls, model: LongDocForSequenceClassification, documents: Sequence[Encoded], labels: torch.Tensor
    ) -> "HeldOut":
        tokens = torch.tensor([sum(map(len, document.segments)) for document in documents])
        return cls(head_logits(model, documents), labels, tokens)

    @classmethod
    def of_openings(
        cls, model: LongDocForSequenceClassification, documents: Sequence[Encoded], labels: torch.Tensor
    ) -> "HeldOut | None":
        """The first sentences of each document, with its label: they show how far short texts can be trusted."""
        rows, openings = [], []
        for row, document in enumerate(documents):
            for count in _EXCERPT_SENTENCES:
                if count < len(document.segments):
                    rows.append(row)
                    openings.append(Encoded(document.segments[:count], document.vectors[:count]))
        return cls.of(model, openings, labels[rows]) if rows else None

    def calibrated(self, config: LongDocConfig) -> torch.Tensor:
        return self.logits / temperatures(config.logit_temperature, config.short_text_tokens, self.tokens)


def fit_temperature(whole: Sequence[HeldOut], short: Sequence[HeldOut] = ()) -> dict[str, float]:
    """The config's `logit_temperature` and `short_text_tokens`. Without short texts, length plays no part."""
    parts = [*whole, *short]
    logits = torch.cat([part.logits for part in parts]).double()
    labels, tokens = torch.cat([part.labels for part in parts]), torch.cat([part.tokens for part in parts])
    weights = torch.ones(len(labels), dtype=torch.float64)
    weights[sum(len(part.labels) for part in whole) :] /= len(_EXCERPT_SENTENCES)

    def settings(point: np.ndarray) -> dict[str, float]:
        temperature, short_text_tokens = np.exp(point).tolist()
        return {"logit_temperature": temperature, "short_text_tokens": short_text_tokens if short else 0.0}

    def loss(point: np.ndarray) -> float:
        scaled = logits / temperatures(tokens=tokens.double(), **settings(point))
        losses = torch.nn.functional.cross_entropy(scaled, labels, reduction="none")
        return float(losses @ weights) + _PRIOR_STRENGTH * point[0] ** 2

    best = minimize(loss, [0.0, 2.0], method="L-BFGS-B", bounds=[(-3, 3), (-5, 8)])
    return {name: round(value, 4) for name, value in settings(best.x).items()}
