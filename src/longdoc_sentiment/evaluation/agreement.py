"""The measures of annotator agreement that Bučar et al. and Pelicon et al. report."""

import warnings
from itertools import combinations
from typing import Any

import krippendorff
import numpy as np
from scipy import stats

from ..errors import require_extra

_LEAST_ROWS = 3


def agreement(scores: np.ndarray) -> dict[str, Any]:
    """`scores` is `[items, annotators]`, with NaN for a missing one.

    Krippendorff's alpha uses every score, and the correlations every shared item of each pair. Cronbach's alpha uses
    pairwise covariances. Fleiss' kappa and Kendall's W are defined only on the items that everyone scored.
    """
    require_extra("reports", "statsmodels")
    complete = scores[~np.isnan(scores).any(axis=1)]
    shared = [
        scores[:, pair][~np.isnan(scores[:, pair]).any(axis=1)] for pair in combinations(range(scores.shape[1]), 2)
    ]
    pairs = [own.T for own in shared if len(own) >= _LEAST_ROWS]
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


def _cronbach(scores: np.ndarray) -> float:
    import pandas as pd

    covariance, count = pd.DataFrame(scores).cov().to_numpy(), scores.shape[1]
    return count / (count - 1) * (1 - covariance.trace() / covariance.sum())


def _krippendorff(scores: np.ndarray) -> float:
    try:
        return krippendorff.alpha(reliability_data=scores.T, level_of_measurement="interval")
    except ValueError:  # a single value throughout, or no item with two scores
        return np.nan


def _fleiss(scores: np.ndarray) -> float:
    from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

    return fleiss_kappa(aggregate_raters(scores)[0])


def _kendall(scores: np.ndarray) -> float:
    """From Friedman's statistic, which corrects for ties."""
    items, annotators = scores.shape
    return stats.friedmanchisquare(*scores).statistic / (annotators * (items - 1))
