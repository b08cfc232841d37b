import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.stats import binomtest

from longdoc_sentiment.summaries.intervals import change, corrected_shares, prediction_powered, wilson


def archive(rng, size, shares, skill):
    """True classes, and a model that leans towards the first."""
    truth = rng.choice(len(shares), size, p=shares)
    odds = np.exp(skill * np.eye(len(shares))[truth] + rng.normal(size=(size, len(shares))) + np.eye(len(shares))[0])
    return truth, odds / odds.sum(axis=1, keepdims=True)


def test_the_estimate_is_the_rectified_mean_of_least_variance():
    """An independent route: search for the weight, with no closed form."""
    truth, chances = archive(np.random.default_rng(0), 4000, [0.2, 0.5, 0.3], 1.5)
    answers, checked, unchecked = np.eye(3)[truth[:1000]], chances[:1000], chances[1000:]

    def variance_of(weight, label):
        errors, rest = answers[:, label] - weight * checked[:, label], weight * unchecked[:, label]
        return statistics.pvariance(errors.tolist()) / 1000 + statistics.pvariance(rest.tolist()) / 3000

    share, variance = prediction_powered(answers, checked, unchecked)
    for label in range(3):
        best = minimize_scalar(variance_of, bounds=(0, 1), args=(label,))
        correction = best.x * (unchecked[:, label].mean() - checked[:, label].mean())
        assert variance[label] == pytest.approx(best.fun, rel=5e-3) and variance[label] < 0.9 * variance_of(0, label)
        assert share[label] == pytest.approx(answers[:, label].mean() + correction, abs=5e-4)


@pytest.mark.parametrize(("right", "count"), [(0, 5), (3, 10), (97, 100)])
def test_wilson_is_scipys(right, count):
    found = wilson(np.array([right / count]), count)
    assert (found.low[0], found.high[0]) == pytest.approx(tuple(binomtest(right, count).proportion_ci(method="wilson")))


def test_a_change_is_newcombes_published_example():
    found = change(wilson(np.array([48 / 80]), 80), wilson(np.array([56 / 70]), 70))
    assert (found.low[0], found.high[0]) == pytest.approx((0.0524, 0.3339), abs=1e-4)


@pytest.mark.parametrize(("shares", "count"), [([0.2, 0.5, 0.3], 100), ([0.02, 0.9, 0.08], 100), ([0.3, 0.3, 0.4], 20)])
def test_intervals_cover_the_truth_although_the_model_leans(shares, count):
    rng, covered = np.random.default_rng(0), []
    for _ in range(500):
        truth, chances = archive(rng, 2000, shares, 2.5)
        found = corrected_shares(truth[:count], chances[:count], chances[count:])
        covered.append((found.low <= shares) & (shares <= found.high))
    assert np.mean(covered, axis=0).min() >= 0.92


@given(st.integers(0, 1000), st.integers(0, 60), st.integers(0, 60), st.sampled_from([0, 2, 30]))
def test_intervals_stay_inside_the_range_and_never_collapse_or_widen(seed, count, others, skill):
    truth, chances = archive(np.random.default_rng(seed), count + others + 1, [0.05, 0.6, 0.35], skill)
    found = corrected_shares(truth[:count], chances[:count], chances[count:])
    assert (found.low >= 0).all() and (found.high <= 1 + 1e-12).all() and found.share.sum() == pytest.approx(1)
    assert (
        (found.low <= found.share).all() and (found.share <= found.high).all() and (found.high - found.low > 0.02).all()
    )
    if count:
        alone = wilson(np.eye(3)[truth[:count]].mean(axis=0), count)
        assert (found.high - found.low <= alone.high - alone.low + 1e-12).all()
