"""Logistic regression with a penalty towards zero, on dense or sparse features, fitted by L-BFGS."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch.nn.functional import cross_entropy, pad

from ..model.classification import DocumentClassifier
from ..model.lexicon import TermMatrix


@dataclass(frozen=True)
class Features:
    matrix: torch.Tensor | TermMatrix  # `[documents, width]`
    width: int


@dataclass(frozen=True)
class Standardised:
    """Document vectors around their mean, with a mean square norm of 1 so that one penalty suits any encoder."""

    center: torch.Tensor
    scale: torch.Tensor
    features: Features  # with a last column for the bias
    bias_input: float

    @classmethod
    def of(cls, vectors: torch.Tensor, is_learned: torch.Tensor, bias_input: float) -> "Standardised":
        """The larger `bias_input` is, the less the penalty holds the bias back."""
        center = vectors[is_learned].mean(dim=0)
        scale = (vectors[is_learned] - center).square().sum(dim=1).mean().sqrt().clamp(min=1e-6)
        matrix = pad((vectors - center) / scale, (0, 1), value=bias_input)
        return cls(center, scale, Features(matrix, matrix.shape[1]), bias_input)

    def install(self, classifier: DocumentClassifier, weights: Sequence[torch.Tensor]) -> None:
        """`weights` are those of the vectors and then, if there is one, of the lexicon."""
        classifier.center = self.center.clone()
        classifier.output.weight.data = (weights[0][:-1] / self.scale).T.contiguous()
        classifier.output.bias.data = weights[0][-1] * self.bias_input
        if classifier.lexicon is not None:
            classifier.lexicon.scores.weight.data = weights[1].clone()


def class_weighted(labels: torch.Tensor, is_chosen: torch.Tensor, classes: int, balance: float) -> torch.Tensor:
    """`[documents]`, 0 where not chosen and with a mean of 1 elsewhere. At a `balance` of 1, classes weigh alike."""
    weights = is_chosen * labels[is_chosen].bincount(minlength=classes).clamp(min=1)[labels] ** -float(balance)
    return weights * is_chosen.sum() / weights.sum()


def weighted_loss(logits: torch.Tensor, labels: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    return cross_entropy(logits, labels, reduction="none") @ weights


@torch.enable_grad()
def minimise(
    loss: Callable[[Sequence[torch.Tensor]], torch.Tensor], start: Sequence[torch.Tensor], passes: int
) -> list[torch.Tensor]:
    values = [value.detach().clone().requires_grad_() for value in start]
    optimizer = torch.optim.LBFGS(
        values,
        max_iter=passes,
        tolerance_grad=1e-4,
        tolerance_change=1e-5,
        history_size=10,
        line_search_fn="strong_wolfe",
    )

    def step() -> torch.Tensor:
        optimizer.zero_grad()
        total = loss(values)
        total.backward()
        return total.detach()

    optimizer.step(step)
    return [value.detach() for value in values]
