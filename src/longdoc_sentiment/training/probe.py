"""The default recipe's head: logistic regression on document vectors, plus a second one on TF-IDF.

Each is fitted by gradient descent on the whole batch, and a development split decides when to stop, which does the
job of a penalty on the weights. With several splits the fits are averaged, so every document teaches the model, and
every document also has a held-out prediction for the scores and the temperature.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from ..model.lexicon import TermMatrix
from .calibration import HeldOut, openings
from .recipes import Recipe
from .stage import arguments, run_stage
from .trainer import Batch, LongDocTrainer, balanced_weights, label_tensor
from .vectors import Side
from .vocabulary import build_lexicon

Rows = list[dict[str, Any]]

# Both kinds of features have a mean square norm of 1, so these step sizes suit any data.
_VECTOR_STEP, _LEXICON_STEP, _MOMENTUM = 1.0, 3.0, 0.9
_STEPS_BETWEEN_CHECKS, _PATIENCE = 10, 2
_SENTENCES_WEIGHT = 0.3  # of all extra sentences together, against 1 for all documents


class _Linear(nn.Module):
    """Holds all the features, dense or sparse, so that a batch is only row numbers."""

    def __init__(self, features: torch.Tensor | TermMatrix, width: int, classes: int) -> None:
        super().__init__()
        self.features = features
        self.weight = nn.Parameter(torch.zeros(width, classes))

    def forward(self, rows: torch.Tensor, weights: torch.Tensor) -> Batch:
        with torch.autocast(rows.device.type, enabled=False):
            return {"logits": (self.features @ self.weight)[rows], "weights": weights}


class _ProbeTrainer(LongDocTrainer):
    def collate(self, rows: Rows) -> Batch:
        numbers, weights = (torch.tensor([row[name] for row in rows]) for name in ("row", "weight"))
        return {"labels": label_tensor(rows), "rows": numbers, "weights": weights}

    def loss_sums(self, outputs: Any, labels: torch.Tensor) -> list[torch.Tensor]:
        return [(nn.functional.cross_entropy(outputs["logits"], labels, reduction="none") * outputs["weights"]).sum()]


@dataclass
class _Descent:
    model: Any
    recipe: Recipe
    folder: Path
    seed: int

    def fit(self, name: str, features: torch.Tensor | TermMatrix, train: Rows, development: Rows) -> torch.Tensor:
        """`[features, classes]`"""
        config = self.model.config
        width, step = (
            (config.lexicon_size, _LEXICON_STEP)
            if isinstance(features, TermMatrix)
            else (features.shape[1], _VECTOR_STEP)
        )
        linear = _Linear(features, width, config.num_labels).to(self.model.device)
        settings = {
            **dict.fromkeys(("eval_strategy", "save_strategy"), "steps"),
            **dict.fromkeys(("eval_steps", "save_steps"), _STEPS_BETWEEN_CHECKS),
            "max_steps": self.recipe.head_epochs,
            "metric_for_best_model": "loss",
            "lr_scheduler_type": "constant",
            "max_grad_norm": 0.0,
        }
        trainer = _ProbeTrainer(
            linear,
            arguments(self.folder / name, self.recipe, self.seed, len(train) + len(development), **settings),
            train_dataset=train,
            eval_dataset=development,
            compute_metrics=None,
            optimizers=(torch.optim.SGD(linear.parameters(), step, _MOMENTUM, nesterov=True), None),
        )
        run_stage(trainer, "Training the head", _PATIENCE)
        return linear.weight.detach()


def fit_probe(
    model: Any, recipe: Recipe, splits: Sequence[Sequence[Side]], sentences: Side, folder: Path, seed: int
) -> tuple[list[HeldOut], list[HeldOut]]:
    """Sets the model's classifier. Returns held-out predictions of whole documents, and of their openings."""
    documents = [document for side in splits[0] for document, _ in side]
    everything = [*documents, *(sentence for sentence, _ in sentences)]
    row_of = {id(document): row for row, document in enumerate(everything)}
    learned = sorted({row_of[id(document)] for train, _ in splits for document, _ in train})
    classifier, descent = model.classifier, _Descent(model, recipe, folder, seed)

    vectors = model.longdoc.aggregation([document.vectors for document in everything]).to(model.device)
    classifier.center = vectors[learned].mean(dim=0)
    scale = (vectors[learned] - classifier.center).square().sum(dim=1).mean().sqrt().clamp(min=1e-6)
    dense = nn.functional.pad((vectors - classifier.center) / scale, (0, 1), value=1.0)  # the 1 is for the bias
    if recipe.lexicon:
        build_lexicon(model, [documents[row] for row in learned])
    sparse = None if classifier.lexicon is None else TermMatrix(model.terms([own.segments for own in documents]))

    def rows(side: Side, weight: float = 1.0, balanced: bool = recipe.balance_classes) -> Rows:
        by_class = np.array(balanced_weights([label for _, label in side], model.config.num_labels)) ** balanced
        return [
            {"row": row_of[id(own)], "label": label, "weight": weight * by_class[label].item()} for own, label in side
        ]

    def install(weights: Sequence[torch.Tensor]) -> None:
        classifier.output.weight.data = (weights[0][:-1] / scale).T.contiguous()
        classifier.output.bias.data = weights[0][-1].clone()
        if sparse is not None:
            classifier.lexicon.scores.weight.data = weights[1].clone()

    members, whole, short = [], [], []
    for number, (train, development) in enumerate(splits):
        taught = rows(train)
        if sentences:  # with a mean weight of 1 again, and a little less, since single sentences scatter more
            each = (len(train) + len(sentences)) / (1 + 2 * _SENTENCES_WEIGHT)
            taught = rows(train, each / len(train)) + rows(sentences, each * _SENTENCES_WEIGHT / len(sentences))
        members.append([descent.fit(f"vectors-{number}", dense, taught, rows(development))])
        if sparse is not None:  # it only speaks for the training language, so it stops on that one's real class shares
            as_they_are = rows(development, balanced=False)
            members[-1].append(descent.fit(f"lexicon-{number}", sparse, rows(train), as_they_are))
        install(members[-1])
        whole.append(HeldOut.of(model, development))
        if excerpts := openings(development):
            short.append(HeldOut.of(model, excerpts))
    install([torch.stack(own).mean(dim=0) for own in zip(*members, strict=True)])
    return whole, short
