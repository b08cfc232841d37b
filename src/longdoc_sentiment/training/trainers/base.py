"""What the three Trainer subclasses share: exact gradient accumulation, class weights and macro-F1."""

from collections.abc import Iterator, Sequence
from typing import TypedDict

import numpy as np
import torch
from sklearn.metrics import f1_score
from transformers import EvalPrediction, Trainer

Batch = dict[str, torch.Tensor]


class TrainingRow(TypedDict, total=False):
    label: int | str  # a class number, or one of the model's label names
    labels: int | str
    text: str
    input_ids: list[int]
    attention_mask: list[int]
    vectors: torch.Tensor  # `[segments, width]`


class LongDocTrainer(Trainer):
    """The loss is a sum of terms, each a mean over its own items (documents, or masked tokens).

    Items are counted over all accumulated batches and all processes, so any split of a batch gives its gradient.
    It takes `Trainer`'s arguments, and `class_weights`: one weight in the loss for each class.
    """

    loss_is_scaled_for_ga = True

    def __init__(self, *args: object, class_weights: Sequence[float] | None = None, **kwargs: object) -> None:
        kwargs.setdefault("data_collator", self.collate)
        kwargs.setdefault("compute_metrics", self.metrics)
        super().__init__(*args, **kwargs)
        self.args.remove_unused_columns = False  # the collator reads columns that `forward` does not name
        self.label_names = ["labels"]
        self.class_weights = None if class_weights is None else torch.tensor(class_weights, dtype=torch.float32)

    def collate(self, rows: list[TrainingRow]) -> Batch:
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

    def loss_sums(self, outputs: Batch, labels: torch.Tensor) -> list[torch.Tensor]:
        weights = None if self.class_weights is None else self.class_weights.to(labels.device)
        return [torch.nn.functional.cross_entropy(outputs["logits"].float(), labels, weights, reduction="sum")]

    def get_batch_samples(
        self, epoch_iterator: Iterator[Batch], num_batches: int, device: torch.device
    ) -> tuple[list[Batch], torch.Tensor]:
        batches, _ = super().get_batch_samples(epoch_iterator, num_batches, device)
        counts = torch.tensor([self.item_counts(batch) for batch in batches], dtype=torch.float32, device=device)
        # The mean over processes, because their gradients are averaged too.
        return batches, self.accelerator.reduce(counts.sum(dim=0), "sum").clamp(min=1) / self.args.world_size

    def compute_loss(
        self,
        model: torch.nn.Module,
        inputs: Batch,
        return_outputs: bool = False,
        num_items_in_batch: torch.Tensor | None = None,
    ) -> torch.Tensor | tuple[torch.Tensor, Batch]:
        counts = num_items_in_batch
        if counts is None or not model.training:
            counts = torch.tensor(self.item_counts(inputs), device=inputs["labels"].device).clamp(min=1)
        outputs = model(**{name: value for name, value in inputs.items() if name != "labels"})
        sums = self.loss_sums(outputs, inputs["labels"])
        loss = (torch.stack(sums) / counts).sum()
        return (loss, outputs) if return_outputs else loss


def label_tensor(rows: Sequence[TrainingRow], label2id: dict[str, int] | None = None) -> torch.Tensor:
    """From `labels` or `label`: class numbers, or the model's own label names."""
    labels = [row["labels"] if "labels" in row else row["label"] for row in rows]
    return torch.tensor([label2id[label] if label2id and isinstance(label, str) else int(label) for label in labels])


def balanced_weights(labels: Sequence[int], classes: int) -> list[float]:
    """Every class weighs the same in total, and the mean weight of a document is 1."""
    return (len(labels) / classes / np.bincount(labels, minlength=classes).clip(min=1)).tolist()
