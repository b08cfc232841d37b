"""Scores of one set of predictions, with their uncertainty."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

import numpy as np
from scipy import stats
from sklearn.metrics import confusion_matrix, f1_score, precision_recall_fscore_support

from ..data.labels import ordered

BOOTSTRAP_SAMPLES = 2000
CALIBRATION_BINS = 10


class ClassScores(TypedDict):
    precision: float
    recall: float
    f1: float
    support: int


class Scores(TypedDict):
    n: int
    macro_f1: float
    macro_f1_interval: list[float]
    macro_precision: float
    macro_recall: float
    accuracy: float
    labels: list[str]
    per_class: dict[str, ClassScores]
    confusion_matrix: list[list[int]]
    calibration_error: NotRequired[float]
    reliability: NotRequired[list[dict[str, float]]]
    not_mentioned: NotRequired[int]


class Spread(TypedDict):
    mean: float
    deviation: float | None
    values: list[float]


class Gain(TypedDict):
    before: float
    after: float
    interval: list[float]  # of the difference


def scores(truth: Sequence[object], predicted: Sequence[object]) -> Scores:
    """Macro averages are over the labels that occur in the truth or the predictions, as in scikit-learn."""
    wanted, found = list(map(str, truth)), list(map(str, predicted))
    labels = ordered([*wanted, *found])
    precision, recall, f1, support = precision_recall_fscore_support(wanted, found, labels=labels, zero_division=0)
    confusion = confusion_matrix(wanted, found, labels=labels) if len(labels) > 1 else np.array([[len(wanted)]])
    return {
        "n": len(wanted),
        "macro_f1": float(f1.mean()),
        "macro_f1_interval": _middle(_resampled_f1(wanted, found)[:, 0]),
        "macro_precision": float(precision.mean()),
        "macro_recall": float(recall.mean()),
        "accuracy": float(confusion.trace() / len(wanted)),
        "labels": labels,
        "per_class": {
            label: ClassScores(
                precision=float(precision[index]),
                recall=float(recall[index]),
                f1=float(f1[index]),
                support=int(support[index]),
            )
            for index, label in enumerate(labels)
        },
        "confusion_matrix": confusion.tolist(),
    }


def probability_scores(truth: Sequence[str], probabilities: np.ndarray, labels: Sequence[str]) -> Scores:
    """`scores`, and the expected calibration error of the top label. `probabilities` is `[documents, labels]`."""
    predicted = np.asarray(labels)[probabilities.argmax(axis=1)]
    bins = reliability(probabilities.max(axis=1), predicted == np.asarray(truth))
    error = sum(group["n"] * abs(group["confidence"] - group["accuracy"]) for group in bins) / len(truth)
    return {**scores(truth, predicted.tolist()), "calibration_error": error, "reliability": bins}


def gain(truth: Sequence[str], before: Sequence[str], after: Sequence[str]) -> Gain:
    """Two models' macro-F1 on the same documents, which each draw of the bootstrap shares."""
    draws = _resampled_f1(truth, before, after)
    first, second = (float(f1_score(truth, labels, average="macro", zero_division=0)) for labels in (before, after))
    return {"before": first, "after": second, "interval": _middle(draws[:, 1] - draws[:, 0])}


def reliability(confidence: np.ndarray, correct: np.ndarray) -> list[dict[str, float]]:
    """The occupied bins of equal width."""
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return [
        {
            "confidence": float(confidence[inside].mean()),
            "accuracy": float(correct[inside].mean()),
            "n": int(inside.sum()),
        }
        for inside in (bins == index for index in np.unique(bins))
    ]


def spread(values: Sequence[float]) -> Spread:
    deviation = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return {"mean": float(np.mean(values)), "deviation": deviation, "values": list(values)}


def paired_test(first: Sequence[float], second: Sequence[float], overlap: float = 0.0) -> dict[str, float | None]:
    """A two-sided paired t-test. Folds share training data, so for them `overlap` is the ratio of test size to
    training size, which widens the variance (Nadeau and Bengio's correction)."""
    differences = np.subtract(first, second)
    count, mean = len(differences), float(differences.mean())
    if count < 2:
        return {"difference": mean, "p_value": None}
    error = float(np.sqrt((1 / count + overlap) * differences.var(ddof=1)))
    p_value = float(2 * stats.t.sf(abs(mean) / error, count - 1)) if error else float(mean == 0)
    return {"difference": mean, "p_value": p_value}


def _resampled_f1(truth: Sequence[str], *predictions: Sequence[str]) -> np.ndarray:
    """`[samples, predictions]`. Resampling documents is a multinomial draw over the kinds of outcome that occur."""
    names, numbers = np.unique([truth, *predictions], return_inverse=True)
    outcomes, counts = np.unique(numbers.reshape(-1, len(truth)), axis=1, return_counts=True)
    random, results = np.random.default_rng(0), np.empty((BOOTSTRAP_SAMPLES, len(predictions)))
    for sample in range(BOOTSTRAP_SAMPLES):
        drawn = random.multinomial(len(truth), counts / len(truth))
        true_sizes = np.bincount(outcomes[0], drawn, len(names))
        for column, predicted in enumerate(outcomes[1:]):
            sizes = true_sizes + np.bincount(predicted, drawn, len(names))
            right = np.bincount(predicted, drawn * (predicted == outcomes[0]), len(names))
            results[sample, column] = np.mean(2 * right[sizes > 0] / sizes[sizes > 0])
    return results


def _middle(draws: np.ndarray) -> list[float]:
    return np.percentile(draws, [2.5, 97.5]).tolist()
