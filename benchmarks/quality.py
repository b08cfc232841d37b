"""Scores any model on labelled files, or folders of them.

Usage: quality.py MODEL PATH...
A set with no neutral class is scored by the sign of polarity.
"""

import sys

import numpy as np
from common import cached_vectors, labelled_sets, row

from longdoc_sentiment.checkpoints.loading import load_checkpoint
from longdoc_sentiment.data.examples import label_names
from longdoc_sentiment.data.labels import ordered
from longdoc_sentiment.evaluation.metrics import probability_scores
from longdoc_sentiment.training.fitting import mentioning, model_labels, probabilities

checkpoint = load_checkpoint(sys.argv[1])
cache, labels, results = cached_vectors(checkpoint), ordered(model_labels(checkpoint.model)), []
row("Set", "Rows", "Macro-F1 (95% interval)", "Calibration error")
for name, everything in labelled_sets(sys.argv[2:]):
    examples = mentioning(everything)
    present = label_names(examples)
    chances = probabilities(cache, examples)[:, list(map(labels.index, present))]
    scores = probability_scores([one.label for one in examples], chances / chances.sum(axis=1, keepdims=True), present)
    low, high = (100 * bound for bound in scores["macro_f1_interval"])
    results.append(100 * scores["macro_f1"])
    row(name, scores["n"], f"{results[-1]:.1f} ({low:.1f} to {high:.1f})", f"{scores['calibration_error']:.3f}")
row("Mean", "", f"{np.mean(results):.1f}", "")
