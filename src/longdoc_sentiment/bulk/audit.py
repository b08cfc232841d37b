"""How sure the student must be, so that bulk speed keeps its promise of agreement."""

import math
from dataclasses import dataclass

import numpy as np

CONFIDENCE = 0.95  # of the lower bound


@dataclass(frozen=True)
class Audit:
    """How often bulk speed gives the label of exact speed, judged on random rows that the student never saw.

    Attributes:
        rows: How many were audited.
        agreement: The share of them with the same label.
        interval: The promise is its first value, a lower bound that holds with 95% confidence.
        threshold: The least sureness at which the student answers.
    """

    rows: int
    agreement: float
    interval: tuple[float, float]
    threshold: float


def audit(sureness: np.ndarray, student_errs: np.ndarray, fast_errs: np.ndarray, target: float) -> Audit | None:
    """Lets the student answer ever less sure rows, and stops before the lower bound first falls under `target`.

    Stopping at the first failure is what keeps the bound valid for a threshold chosen on these same rows (fixed-
    sequence testing). None means that the target is out of reach even if the student answers nothing.
    """
    order, count = np.argsort(-sureness, kind="stable"), len(sureness)
    changes = student_errs[order].astype(int) - fast_errs[order]
    mistakes = fast_errs.sum() + np.concatenate([[0], np.cumsum(changes)])
    passes = (least_agreement(mistakes, count) >= target) & np.append(True, sureness[order] >= 0)
    answered = int(np.argmin(np.append(passes, False))) - 1
    if answered < 0:
        return None
    wrong = mistakes[answered]
    interval = float(least_agreement(wrong, count)), 1 - float(least_agreement(count - wrong, count))
    threshold = float(sureness[order][answered - 1]) if answered else math.inf
    return Audit(count, float(1 - wrong / count), interval, threshold)


def least_agreement(mistakes: np.ndarray, count: int) -> np.ndarray:
    """The Clopper-Pearson lower bound."""
    from scipy.special import betaincinv  # which would add to the start-up of every other speed

    return np.nan_to_num(betaincinv(count - mistakes, mistakes + 1, 1 - CONFIDENCE))
