"""One document on its way through the model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch

from ..model.segmentation import Segment
from .prediction import FULL_MODEL, Prediction, polarity


class Request(NamedTuple):
    cell: object  # a text, or whatever stands where one should
    target: object = None  # None asks for the overall tone


@dataclass
class Reading:
    text: str = ""
    target: str | None = None
    mentions: int | None = None
    error: str | None = None
    segments: list[Segment] = field(default_factory=list)
    vectors: torch.Tensor = torch.empty(0)  # `[segments, width]`
    probabilities: list[float] = field(default_factory=list)

    def prediction(
        self, labels: Sequence[str], answered_by: str = FULL_MODEL, evidence: str | None = None
    ) -> Prediction:
        if self.error is not None:
            return Prediction(error=self.error, about=self.target, mentions=self.mentions)
        by_label = dict(zip(labels, self.probabilities, strict=True))
        label = max(labels, key=by_label.__getitem__)
        leaning = polarity(by_label)
        return Prediction(
            label, by_label[label], by_label, leaning, None, answered_by, evidence, self.target, self.mentions
        )
