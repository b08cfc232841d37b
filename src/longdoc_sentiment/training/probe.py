"""The default recipe's head: logistic regression on document vectors, plus a second one on TF-IDF.

Each is fitted by gradient descent on the whole batch, and a development split decides when to stop, which does the
job of a penalty on the weights. With several splits the fits are averaged, so every document teaches the model, and
every document also has a held-out prediction for the scores and the temperature.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from transformers import EvalPrediction

from ..model.lexicon import Lexicon, token_counts
from .calibration import HeldOut, openings
from .recipes import Recipe
from .stage import arguments, run_stage
from .trainer import Batch, LongDocTrainer, balanced_weights, label_tensor
from .vectors import Encoded, head_logits

Side = list[tuple[Encoded, int]]

# Both kinds of features have a mean square norm of 1, so these step sizes suit any data.
_VECTOR_STEP, _LEXICON_STEP, _MOMENTUM = 1.0, 3.0, 0.9
_STEPS_BETWEEN_CHECKS, _PATIENCE = 10, 2


class _Linear(nn.Module):
    """Holds all the features, dense or sparse, so that a batch is only row numbers."""

    def __init__(self, features: torch.Tensor, classes: int) -> None:
        super().__init__()
        self.features = features
        self.weight = nn.Parameter(torch.zeros(features.shape[1], classes))

    def forward(self, rows: torch.Tensor) -> Batch:
        with torch.autocast(rows.device.type, enabled=False):
            return {"logits": (self.features @ self.weight)[rows]}


class _ProbeTrainer(LongDocTrainer):
    def collate(self, rows: list[dict[str, Any]]) -> Batch:
        return {"labels": label_tensor(rows), "rows": torch.tensor([row["row"] for row in rows])}

    def metrics(self, evaluation: EvalPrediction) -> dict[str, float]:
        logits, labels = torch.from_numpy(evaluation.predictions), torch.from_numpy(evaluation.label_ids)
        return {"plain_loss": nn.functional.cross_entropy(logits, labels).item()}


def fit_probe(
    model: Any, recipe: Recipe, splits: Sequence[Sequence[Side]], folder: Path, seed: int
) -> tuple[list[HeldOut], list[HeldOut]]:
    """Sets the model's classifier. Returns held-out predictions of whole documents, and of their openings."""
    documents = [document for side in splits[0] for document, _ in side]
    row_of = {id(document): row for row, document in enumerate(documents)}
    learned = sorted({row_of[id(document)] for train, _ in splits for document, _ in train})
    classifier, classes = model.classifier, model.config.num_labels

    with torch.no_grad():
        vectors = model.longdoc.aggregation([document.vectors for document in documents]).to(model.device)
    classifier.center = vectors[learned].mean(dim=0)
    scale = (vectors[learned] - classifier.center).square().sum(dim=1).mean().sqrt().clamp(min=1e-6)
    dense = nn.functional.pad((vectors - classifier.center) / scale, (0, 1), value=1.0)  # the 1 is for the bias
    if recipe.lexicon:
        _build_lexicon(model, [documents[row] for row in learned])
    sparse = None if classifier.lexicon is None else _term_matrix(model, documents)

    def descend(features: torch.Tensor, split: Sequence[Side], name: str, step: float, metric: str) -> torch.Tensor:
        train, development = ([{"row": row_of[id(own)], "label": label} for own, label in side] for side in split)
        linear = _Linear(features, classes).to(model.device)
        every = {"eval_steps": _STEPS_BETWEEN_CHECKS, "save_steps": _STEPS_BETWEEN_CHECKS}
        trainer = _ProbeTrainer(
            linear,
            arguments(
                folder / name,
                recipe,
                seed,
                len(documents),
                max_steps=recipe.head_epochs,
                eval_strategy="steps",
                save_strategy="steps",
                metric_for_best_model=metric,
                lr_scheduler_type="constant",
                max_grad_norm=0.0,
                **every,
            ),
            train_dataset=train,
            eval_dataset=development,
            class_weights=balanced_weights([row["label"] for row in train], classes)
            if recipe.balance_classes
            else None,
            optimizers=(torch.optim.SGD(linear.parameters(), step, _MOMENTUM, nesterov=True), None),
        )
        run_stage(trainer, "Training the head", _PATIENCE)
        return linear.weight.detach()

    def install(weights: Sequence[torch.Tensor]) -> None:
        classifier.output.weight.data = (weights[0][:-1] / scale).T.contiguous()
        classifier.output.bias.data = weights[0][-1].clone()
        if sparse is not None:
            classifier.lexicon.scores.weight.data = weights[1].clone()

    members, whole, short = [], [], []
    for number, split in enumerate(splits):
        members.append([descend(dense, split, f"vectors-{number}", _VECTOR_STEP, "loss")])
        if sparse is not None:  # it only ever speaks for the training language, whose real class shares then apply
            members[-1].append(descend(sparse, split, f"lexicon-{number}", _LEXICON_STEP, "plain_loss"))
        install(members[-1])
        held, labels = [document for document, _ in split[1]], [label for _, label in split[1]]
        whole.append(HeldOut(head_logits(model, held), labels, held))
        excerpts, excerpt_labels = openings(held, labels)
        if excerpts and held[0].segments:
            short.append(HeldOut(head_logits(model, excerpts), excerpt_labels, excerpts))
    install([torch.stack(own).mean(dim=0) for own in zip(*members, strict=True)])
    return whole, short


def _build_lexicon(model: Any, documents: Sequence[Encoded]) -> None:
    """From the tokens that occur in at least two documents."""
    counted = [token_counts(document.segments) for document in documents]
    ids, frequency = np.unique(np.concatenate([own for own, _ in counted]), return_counts=True)
    known = frequency >= 2
    if not known.any():
        return
    idf = np.log((1 + len(documents)) / (1 + np.append(frequency[known], 0))) + 1

    def known_share(own: np.ndarray, counts: np.ndarray) -> float:
        """As if the document were new: its own occurrence of a token does not count."""
        others = frequency[np.searchsorted(ids, own)] - 1
        weights = ((1 + np.log(counts)) * (np.log(len(documents) / (1 + others * (others >= 2))) + 1)) ** 2
        return weights[others >= 2].sum() / max(weights.sum(), 1e-9)

    model.config.lexicon_size = int(known.sum())
    lexicon = Lexicon(model.config)
    lexicon.token_ids, lexicon.idf = torch.from_numpy(ids[known]), torch.from_numpy(idf).float()
    lexicon.familiar_share.fill_(max(0.1, np.quantile([known_share(*own) for own in counted], 0.1)))
    model.classifier.lexicon = lexicon.to(model.device)


def _term_matrix(model: Any, documents: Sequence[Encoded]) -> torch.Tensor:
    """Sparse `[documents, lexicon]`"""
    columns, values = zip(*model.terms([document.segments for document in documents]), strict=True)
    rows = torch.cat([torch.full_like(own, row) for row, own in enumerate(columns)])
    shape = (len(documents), model.config.lexicon_size)
    indices = torch.stack([rows, torch.cat(columns)])
    return torch.sparse_coo_tensor(indices, torch.cat(values), shape, check_invariants=True).coalesce()
