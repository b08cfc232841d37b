"""Refines a finished model with a user's labels: a probe is added to its logits, with a penalty towards zero.

The penalties are fixed, because a few dozen labels are too few to choose them. They stand against a sum of losses,
so the starting model prevails when labels are few, and the labels when they are many.
"""

from collections.abc import Sequence

import torch

from ..model import LongDocForSequenceClassification
from ..model.classification import DocumentClassifier
from .folds import Folds
from .recipes import Recipe
from .regression import Features, Standardised, class_weighted, minimise, weighted_loss
from .vectors import head_logits
from .vocabulary import build_lexicon

SCALE_PENALTY, VECTOR_PENALTY, LEXICON_PENALTY, BIAS_INPUT, BALANCE = 10.0, 0.6, 1.0, 0.7, 0.75


def adapt(
    model: LongDocForSequenceClassification, recipe: Recipe, folds: Folds, for_targets: bool
) -> tuple[torch.Tensor, torch.Tensor]:
    """Adds an adaptation to the model. Returns the held-out documents' logits, fold by fold: after it and before."""
    classes, start = model.config.num_labels, head_logits(model, folds.documents)
    dense = Standardised.of(_mean_vectors(model, folds), folds.is_learned, BIAS_INPUT)
    blocks = [(dense.features, VECTOR_PENALTY)]
    lexicon = build_lexicon(folds.chosen(folds.is_learned), classes) if recipe.lexicon else None
    if lexicon:
        matrix = lexicon.matrix([document.segments for document in folds.documents])
        blocks.append((Features(matrix, len(lexicon.token_ids)), LEXICON_PENALTY))

    def logits(values: Sequence[torch.Tensor]) -> torch.Tensor:
        added = [features.matrix @ weights for (features, _), weights in zip(blocks, values[1:], strict=True)]
        return values[0].exp() * start + sum(added)

    def fit(is_taught: torch.Tensor) -> list[torch.Tensor]:
        taught = class_weighted(folds.labels, is_taught, classes, BALANCE * recipe.balance_classes)
        penalties = [SCALE_PENALTY, *(penalty for _, penalty in blocks)]

        def loss(values: Sequence[torch.Tensor]) -> torch.Tensor:
            costs = [penalty * value.square().sum() for penalty, value in zip(penalties, values, strict=True)]
            return (weighted_loss(logits(values), folds.labels, taught) + sum(costs)) / taught.sum()

        nothing = [torch.zeros(()), *(torch.zeros(features.width, classes) for features, _ in blocks)]
        return minimise(loss, nothing, recipe.head_epochs)

    after = torch.cat([logits(fit(~held))[held] for held in folds.held_out])
    log_scale, *weights = fit(folds.is_learned)
    adaptation = DocumentClassifier(model.config.vector_size, classes)
    adaptation.lexicon = lexicon
    dense.install(adaptation, weights)
    model.adaptations.append(adaptation.to(model.device))
    size = len(lexicon.token_ids) if lexicon else 0
    model.config.adaptations = [
        *model.config.adaptations,
        {"scale": float(log_scale.exp()), "lexicon_size": size, "for_targets": for_targets},
    ]
    return after, torch.cat([start[held] for held in folds.held_out])


@torch.no_grad()
def _mean_vectors(model: LongDocForSequenceClassification, folds: Folds) -> torch.Tensor:
    vectors = [document.vectors.to(model.device) for document in folds.documents]
    passages = model.passages([document.segments for document in folds.documents])
    return model.mean_vectors(vectors, passages, model.scores(vectors, passages)).cpu()
