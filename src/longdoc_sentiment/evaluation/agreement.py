"""The measures of annotator agreement that Bučar et al., Pelicon et al. and MultiEmo report."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np
from scipy import stats

from ..data.labels import ordered
from ..errors import require_extra
from ..storage import Json

_LEAST_ROWS = 3


def agreement(scores: np.ndarray) -> Json:
    """`scores` is `[items, annotators]`, with NaN for a missing one.

    Krippendorff's alpha uses every score, and the correlations every shared item of each pair. Cronbach's alpha uses
    pairwise covariances. Fleiss' kappa and Kendall's W are defined only on the items that everyone scored.
    """
    require_extra("reports", "krippendorff")
    complete = scores[~np.isnan(scores).any(axis=1)]
    shared = [
        scores[:, pair][~np.isnan(scores[:, pair]).any(axis=1)] for pair in combinations(range(scores.shape[1]), 2)
    ]
    pairs = [items.T for items in shared if len(items) >= _LEAST_ROWS]
    with warnings.catch_warnings(action="ignore"):  # scores that never vary give NaN, which is reported as None
        measures = {
            "cronbach_alpha": _cronbach(scores),
            "krippendorff_alpha": _krippendorff(scores),
            "fleiss_kappa": _fleiss(complete) if len(complete) >= _LEAST_ROWS else np.nan,
            "kendall_w": _kendall(complete) if len(complete) >= _LEAST_ROWS else np.nan,
            "mean_pearson": np.nanmean([stats.pearsonr(*pair).statistic for pair in pairs]),
            "mean_spearman": np.nanmean([stats.spearmanr(*pair).statistic for pair in pairs]),
        }
    return {
        "annotators": scores.shape[1],
        "complete_rows": len(complete),
        "measures": {name: float(value) if np.isfinite(value) else None for name, value in measures.items()},
    }


def positive_specific_agreement(items: Iterable[Sequence[str]]) -> dict[str, float]:
    """For each label: if one annotator gave it to an item, the chance that another did too."""
    agreeing: Counter[str] = Counter()
    possible: Counter[str] = Counter()
    for labels in items:
        for label, count in Counter(labels).items():
            agreeing[label] += count * (count - 1)
            possible[label] += count * (len(labels) - 1)
    return {label: agreeing[label] / possible[label] for label in ordered(possible) if possible[label]}


def _cronbach(scores: np.ndarray) -> float:
    import pandas as pd

    covariance, count = pd.DataFrame(scores).cov().to_numpy(), scores.shape[1]
    return count / (count - 1) * (1 - covariance.trace() / covariance.sum())


def _krippendorff(scores: np.ndarray) -> float:
    import krippendorff

    try:
        return krippendorff.alpha(reliability_data=scores.T, level_of_measurement="interval")
    except ValueError:  # a single value throughout, or no item with two scores
        return np.nan


def _fleiss(scores: np.ndarray) -> float:
    votes, annotators = (scores[:, :, None] == np.unique(scores)).sum(axis=1), scores.shape[1]
    observed = (votes * (votes - 1)).sum(axis=1).mean() / (annotators * (annotators - 1))
    by_chance = np.square(votes.sum(axis=0) / votes.sum()).sum()
    return (observed - by_chance) / (1 - by_chance)


def _kendall(scores: np.ndarray) -> float:
    """From Friedman's statistic, which corrects for ties."""
    items, annotators = scores.shape
    return stats.friedmanchisquare(*scores).statistic / (annotators * (items - 1))
