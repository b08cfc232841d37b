"""How well a random sample of true labels corrects the model's shares.

Usage: shares.py MODEL CHECKED PATH...
"""

import sys

import numpy as np
from common import cached_vectors, labelled_sets, row

from longdoc_sentiment.checkpoints.loading import load_checkpoint
from longdoc_sentiment.summaries.intervals import corrected_shares, wilson
from longdoc_sentiment.training.fitting import probabilities

DRAWS = 2000
checkpoint, count, random = load_checkpoint(sys.argv[1]), int(sys.argv[2]), np.random.default_rng(0)
cache, labels, means = cached_vectors(checkpoint), checkpoint.model.config.labels, []
row("Set", "Raw share's largest error", "Coverage: mean, least label", "Narrower than labels alone", "Ever wider")
for name, examples in labelled_sets(sys.argv[3:]):
    chances, truth = probabilities(cache, examples), np.array([labels.index(one.label) for one in examples])
    shares, covered, ratios = np.eye(len(labels))[truth].mean(axis=0), [], []
    for _ in range(DRAWS):
        checked, others = np.split(random.permutation(len(truth)), [count])
        found = corrected_shares(truth[checked], chances[checked], chances[others])
        alone = wilson(np.eye(len(labels))[truth[checked]].mean(axis=0), count)
        covered.append((found.low <= shares) & (shares <= found.high))
        ratios.append((found.high - found.low) / (alone.high - alone.low))
    error = np.abs(np.eye(len(labels))[chances.argmax(axis=1)].mean(axis=0) - shares).max()
    means.append([np.mean(covered), 1 - np.mean(ratios)])
    coverage = f"{means[-1][0]:.1%}, {np.mean(covered, axis=0).min():.1%}"
    row(
        name, f"{100 * error:.0f} points", coverage, f"{means[-1][1]:.1%}", "yes" if np.max(ratios) > 1 + 1e-9 else "no"
    )
row("Mean", "", *(f"{mean:.1%}" for mean in np.mean(means, axis=0)), "")
