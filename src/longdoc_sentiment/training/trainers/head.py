"""Training the aggregation and the classifier on segment vectors that were computed once."""

from collections.abc import Sequence

import torch
from torch import nn

from ...errors import InputError
from ...model import LongDocForSequenceClassification
from .base import Batch, LongDocTrainer, TrainingRow, label_tensor


class Head(nn.Module):
    """A classifier's own aggregation and classifier modules, without its encoder, so checkpoints stay small."""

    def __init__(self, model: LongDocForSequenceClassification) -> None:
        super().__init__()
        if model.classifier is None:
            raise InputError("This model scores passages, and has no head of this kind. Build one with new_classifier.")
        model.config.forget_scores()
        self.aggregation, self.classifier = model.longdoc.aggregation, model.classifier

    def forward(self, segment_vectors: Sequence[torch.Tensor]) -> Batch:
        return {"logits": self.classifier(self.aggregation(segment_vectors))}


class HeadTrainer(LongDocTrainer):
    """Trains a classifier's head in place, on rows with a class number in `label` and `[segments, width]` `vectors`."""

    def __init__(self, model: LongDocForSequenceClassification, *args: object, **kwargs: object) -> None:
        super().__init__(Head(model), *args, **kwargs)  # type: ignore[arg-type]

    def collate(self, rows: list[TrainingRow]) -> Batch:
        vectors = [torch.as_tensor(row["vectors"], dtype=torch.float32) for row in rows]
        return {"labels": label_tensor(rows), "segment_vectors": vectors}  # type: ignore[dict-item]
