"""Training the aggregation and the classifier on segment vectors that were computed once."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from .trainer import Batch, LongDocTrainer, label_tensor


class Head(nn.Module):
    """A classifier's own aggregation and classifier modules, without its encoder, so checkpoints stay small."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.aggregation, self.classifier = model.longdoc.aggregation, model.classifier

    def forward(self, segment_vectors: Sequence[torch.Tensor]) -> Batch:
        return {"logits": self.classifier(self.aggregation(segment_vectors))}


class HeadTrainer(LongDocTrainer):
    """Trains a classifier's head in place, on rows with a class number in `label` and `[segments, width]` `vectors`."""

    def __init__(self, model: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(Head(model) if hasattr(model, "longdoc") else model, *args, **kwargs)

    def collate(self, rows: list[dict[str, Any]]) -> Batch:
        vectors = [torch.as_tensor(row["vectors"], dtype=torch.float32) for row in rows]
        return {"labels": label_tensor(rows), "segment_vectors": vectors}
