"""Label shares corrected by a random sample of true labels: PPI++ (Angelopoulos, Duchi and Zrnic 2023).

The model's probabilities on all rows give the estimate, and its errors on the checked rows correct it. The interval is
Wilson's, for as many plain labels as would give the same variance, so it stays inside 0 to 1 and never collapses.
"""

from dataclasses import dataclass

import numpy as np

Z = 1.959964
_LEAST_CHECKED = 15  # with fewer, the model's weight cannot be estimated, and the labels stand alone
_DOUBT = 1  # as if so many more rows with the label had shown the model to be no help


@dataclass(frozen=True)
class Estimate:
    """Each is `[labels]`."""

    share: np.ndarray
    low: np.ndarray
    high: np.ndarray


def corrected_shares(truth: np.ndarray, checked: np.ndarray, unchecked: np.ndarray) -> Estimate:
    """`truth` holds the checked rows' class numbers; the others are `[rows, labels]` probabilities."""
    count, labels = len(truth), checked.shape[1]
    if not count:
        return Estimate(unchecked.mean(axis=0, dtype=float), np.zeros(labels), np.ones(labels))
    answers = np.eye(labels)[truth]
    alone = wilson(answers.mean(axis=0), count)
    if count < _LEAST_CHECKED or len(unchecked) < 2:
        return alone
    share, variance = prediction_powered(answers, checked, unchecked)
    plain_variance = answers.var(axis=0) / count
    ratio = np.divide(variance, plain_variance, out=np.ones(labels), where=plain_variance > 0)
    share = share.clip(0, 1) / share.clip(0, 1).sum()
    seen = np.minimum(answers.sum(axis=0), count - answers.sum(axis=0))  # a rare label's ratio rests on few rows
    helped = wilson(share, count * (seen + _DOUBT) / (seen * ratio + _DOUBT))
    shrink = np.minimum(1, (alone.high - alone.low) / (helped.high - helped.low))
    return Estimate(share, share - (share - helped.low) * shrink, share + (helped.high - share) * shrink)


def prediction_powered(
    answers: np.ndarray, checked: np.ndarray, unchecked: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The paper's estimate and its variance, for each label on its own."""
    count, others = len(answers), len(unchecked)
    covariance = ((answers - answers.mean(axis=0)) * (checked - checked.mean(axis=0))).mean(axis=0)
    spread = np.concatenate([checked, unchecked]).var(axis=0, ddof=1, dtype=float)
    weight = np.clip(covariance / ((1 + count / others) * spread.clip(min=1e-12)), 0, 1)
    errors = answers - weight * checked
    share = weight * unchecked.mean(axis=0, dtype=float) + errors.mean(axis=0)
    return share, weight**2 * unchecked.var(axis=0, dtype=float) / others + errors.var(axis=0) / count


def wilson(share: np.ndarray, count: float | np.ndarray) -> Estimate:
    middle = (share + Z**2 / (2 * count)) / (1 + Z**2 / count)
    half = Z * np.sqrt(share * (1 - share) / count + Z**2 / (4 * count**2)) / (1 + Z**2 / count)
    return Estimate(share, np.minimum(share, (middle - half).clip(0, 1)), np.maximum(share, (middle + half).clip(0, 1)))


def change(before: Estimate, after: Estimate) -> Estimate:
    """The difference of two independent estimates, with Newcombe's interval."""
    difference = after.share - before.share
    down = np.hypot(after.share - after.low, before.high - before.share)
    up = np.hypot(after.high - after.share, before.share - before.low)
    return Estimate(difference, difference - down, difference + up)
