"""What the three Trainer subclasses share: exact gradient accumulation, class weights and macro-F1."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from sklearn.metrics import f1_score
from transformers import EvalPrediction, Trainer

Batch = dict[str, Any]


class LongDocTrainer(Trainer):
    """The loss is a sum of terms, each a mean over its own items (documents, or masked tokens).

    Items are counted over all accumulated batches and all processes, so any split of a batch gives its gradient.
    """

    loss_is_scaled_for_ga = True

    def __init__(self, *args: Any, class_weights: Sequence[float] | None = None, **kwargs: Any) -> None:
        kwargs.setdefault("data_collator", self.collate)
        kwargs.setdefault("compute_metrics", self.metrics)
        super().__init__(*args, **kwargs)
        self.args.remove_unused_columns = False  # the collator reads columns that `forward` does not name
        self.label_names = ["labels"]
        self.class_weights = None if class_weights is None else torch.tensor(class_weights, dtype=torch.float32)

    def collate(self, rows: list[dict[str, Any]]) -> Batch:
        raise NotImplementedError

    def metrics(self, evaluation: EvalPrediction) -> dict[str, float]:
        logits = evaluation.predictions[0] if isinstance(evaluation.predictions, tuple) else evaluation.predictions
        predicted = logits.argmax(axis=-1)
        return {
            "macro_f1": float(f1_score(evaluation.label_ids, predicted, average="macro", zero_division=0)),
            "accuracy": float(np.mean(evaluation.label_ids == predicted)),
        }

    def item_counts(self, batch: Batch) -> list[int]:
        return [len(batch["labels"])]

    def loss_sums(self, outputs: Any, labels: torch.Tensor) -> list[torch.Tensor]:
        weights = None if self.class_weights is None else self.class_weights.to(labels.device)
        return [torch.nn.functional.cross_entropy(outputs["logits"].float(), labels, weights, reduction="sum")]

    def get_batch_samples(self, epoch_iterator: Iterator, num_batches: int, device: torch.device) -> tuple[list, Any]:
        batches, _ = super().get_batch_samples(epoch_iterator, num_batches, device)
        counts = torch.tensor([self.item_counts(batch) for batch in batches], dtype=torch.float32, device=device)
        # The mean over processes, because their gradients are averaged too.
        return batches, self.accelerator.reduce(counts.sum(dim=0), "sum").clamp(min=1) / self.args.world_size

    def compute_loss(
        self, model: Any, inputs: Batch, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        is_counted = model.training and num_items_in_batch is not None
        counts = num_items_in_batch if is_counted else [max(1, count) for count in self.item_counts(inputs)]
        outputs = model(**{name: value for name, value in inputs.items() if name != "labels"})
        sums = self.loss_sums(outputs, inputs["labels"])
        loss = sum(total / count for total, count in zip(sums, counts, strict=True))
        return (loss, outputs) if return_outputs else loss


def label_tensor(rows: Sequence[dict[str, Any]], label2id: dict[str, int] | None = None) -> torch.Tensor:
    """From `labels` or `label`: class numbers, or the model's own label names."""
    labels = [row["labels"] if "labels" in row else row["label"] for row in rows]
    return torch.tensor([label2id[label] if label2id and isinstance(label, str) else int(label) for label in labels])


def balanced_weights(labels: Sequence[int], classes: int) -> list[float]:
    """Every class weighs the same in total, and the mean weight of a document is 1."""
    return (len(labels) / classes / np.bincount(labels, minlength=classes).clip(min=1)).tolist()
