"""The default recipe's own head: logistic regression on document vectors, plus a second one on TF-IDF.

Held-out documents choose each one's penalty. With several folds the fits are averaged, so every document teaches the
model, and every document also has a held-out prediction for the scores and the temperature.
"""

import math
from collections.abc import Sequence

import torch

from ..model import LongDocForSequenceClassification
from .calibration import HeldOut
from .folds import Folds
from .recipes import Recipe
from .regression import Features, Standardised, class_weighted, minimise, weighted_loss
from .vocabulary import build_lexicon

_PENALTIES = (10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01)  # against a sum of losses, so more documents weigh more


def fit_probe(
    model: LongDocForSequenceClassification, recipe: Recipe, folds: Folds
) -> tuple[list[HeldOut], list[HeldOut]]:
    """Sets the model's classifier. Returns held-out predictions of whole documents, and of their openings."""
    classifier, classes = model.get_submodule("classifier"), model.config.num_labels
    vectors = model.longdoc.aggregation([document.vectors for document in folds.documents])
    dense = Standardised.of(vectors, folds.is_learned, bias_input=1.0)
    fits = [_best_fits(dense.features, folds, recipe, classes, recipe.balance_classes)]
    if recipe.lexicon and (lexicon := build_lexicon(folds.chosen(folds.is_learned), classes)):
        classifier.lexicon, model.config.lexicon_size = lexicon, len(lexicon.token_ids)
        sparse = Features(lexicon.matrix([one.segments for one in folds.documents]), len(lexicon.token_ids))
        # It only speaks for the training language, so it is judged on that one's real class shares.
        fits.append(_best_fits(sparse, folds, recipe, classes, judge_balanced=False))

    whole, short, device = [], [], model.device
    for number, held in enumerate(folds.held_out):
        dense.install(classifier, [by_fold[number] for by_fold in fits])
        classifier.to(device)
        whole.append(HeldOut.of(model, folds.chosen(held), folds.labels[held]))
        if openings := HeldOut.of_openings(model, folds.chosen(held), folds.labels[held]):
            short.append(openings)
    dense.install(classifier, [torch.stack(by_fold).mean(dim=0) for by_fold in fits])
    classifier.to(device)
    return whole, short


def _best_fits(
    features: Features, folds: Folds, recipe: Recipe, classes: int, judge_balanced: bool
) -> list[torch.Tensor]:
    """Each fold's `[width, classes]` weights. The penalty is eased until the held-out loss stops falling."""
    best, least_loss = [torch.zeros(features.width, classes)] * len(folds.held_out), math.inf
    for penalty in _PENALTIES:
        fits, loss = [], 0.0
        for held, start in zip(folds.held_out, best, strict=True):
            taught = class_weighted(folds.labels, ~held, classes, recipe.balance_classes)
            fits.append(_fit(features, folds.labels, taught, penalty, start, recipe.head_epochs))
            judged = class_weighted(folds.labels, held, classes, judge_balanced)
            loss += float(weighted_loss(features.matrix @ fits[-1], folds.labels, judged))
        if loss >= least_loss:
            break
        best, least_loss = fits, loss
    return best


def _fit(
    features: Features, labels: torch.Tensor, taught: torch.Tensor, penalty: float, start: torch.Tensor, passes: int
) -> torch.Tensor:
    def loss(values: Sequence[torch.Tensor]) -> torch.Tensor:
        total = weighted_loss(features.matrix @ values[0], labels, taught) + penalty * values[0].square().sum()
        return total / taught.sum()

    return minimise(loss, [start], passes)[0]
