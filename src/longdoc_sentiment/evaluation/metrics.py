"""Scores of one set of predictions, with their uncertainty."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from ..data.labels import ordered

BOOTSTRAP_SAMPLES = 2000
CALIBRATION_BINS = 10


def scores(truth: Sequence[Any], predicted: Sequence[Any]) -> dict[str, Any]:
    """Macro averages are over the labels that occur in the truth or the predictions, as in scikit-learn."""
    truth, predicted = list(map(str, truth)), list(map(str, predicted))
    labels = ordered([*truth, *predicted])
    precision, recall, f1, support = precision_recall_fscore_support(truth, predicted, labels=labels, zero_division=0)
    confusion = confusion_matrix(truth, predicted, labels=labels) if len(labels) > 1 else np.array([[len(truth)]])
    return {
        "n": len(truth),
        "macro_f1": float(f1.mean()),
        "macro_f1_interval": bootstrap_interval(confusion),
        "macro_precision": float(precision.mean()),
        "macro_recall": float(recall.mean()),
        "accuracy": float(confusion.trace() / len(truth)),
        "labels": labels,
        "per_class": {
            label: {"precision": float(own[0]), "recall": float(own[1]), "f1": float(own[2]), "support": int(own[3])}
            for label, *own in zip(labels, precision, recall, f1, support, strict=True)
        },
        "confusion_matrix": confusion.tolist(),
    }


def probability_scores(truth: Sequence[str], probabilities: np.ndarray, labels: Sequence[str]) -> dict[str, Any]:
    """`scores`, and the expected calibration error of the top label. `probabilities` is `[documents, labels]`."""
    predicted = np.asarray(labels)[probabilities.argmax(axis=1)]
    bins = reliability(probabilities.max(axis=1), predicted == np.asarray(truth))
    error = sum(own["n"] * abs(own["confidence"] - own["accuracy"]) for own in bins) / len(truth)
    return {**scores(truth, predicted.tolist()), "calibration_error": error, "reliability": bins}


def reliability(confidence: np.ndarray, correct: np.ndarray) -> list[dict[str, float]]:
    """The occupied bins of equal width."""
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return [
        {"confidence": float(confidence[own].mean()), "accuracy": float(correct[own].mean()), "n": int(own.sum())}
        for own in (bins == index for index in np.unique(bins))
    ]


def bootstrap_interval(confusion: np.ndarray) -> list[float]:
    """The 95% percentile interval of macro-F1. Resampling documents is a multinomial draw over the matrix's cells."""
    total = confusion.sum()
    draws = np.random.default_rng(0).multinomial(total, confusion.ravel() / total, BOOTSTRAP_SAMPLES)
    draws = draws.reshape(-1, *confusion.shape)
    sizes = draws.sum(axis=1) + draws.sum(axis=2)
    f1 = 2 * np.diagonal(draws, axis1=1, axis2=2) / sizes.clip(min=1)
    return np.percentile(f1.sum(axis=1) / (sizes > 0).sum(axis=1), [2.5, 97.5]).tolist()


def spread(values: Sequence[float]) -> dict[str, Any]:
    deviation = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return {"mean": float(np.mean(values)), "deviation": deviation, "values": list(values)}


def paired_test(first: Sequence[float], second: Sequence[float], overlap: float = 0.0) -> dict[str, Any]:
    """A two-sided paired t-test. Folds share training data, so for them `overlap` is the ratio of test size to
    training size, which widens the variance (Nadeau and Bengio's correction)."""
    differences = np.subtract(first, second)
    count, mean = len(differences), float(differences.mean())
    if count < 2:
        return {"difference": mean, "p_value": None}
    error = float(np.sqrt((1 / count + overlap) * differences.var(ddof=1)))
    p_value = float(2 * stats.t.sf(abs(mean) / error, count - 1)) if error else float(mean == 0)
    return {"difference": mean, "p_value": p_value}
