"""Pelicon et al.'s protocol: recipes side by side on the same folds, and every fold's model on other languages."""

import logging
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Final

import numpy as np

from ..data.examples import Examples, fingerprint, label_names
from ..data.splits import Split, check_classes, contiguous_folds, given_folds, stratified_folds
from ..errors import InputError
from ..storage import Json
from ..training.fitting import TrainingData
from .experiment import Method, experiment
from .metrics import paired_test, probability_scores, spread

logger = logging.getLogger(__name__)

HELD_OUT = "cross-validation"
MEASURES: Final = ("macro_precision", "macro_recall", "macro_f1")


def make_folds(examples: Examples, count: int, contiguous: bool, seed: int) -> list[Split]:
    if examples[0].fold is not None:
        return given_folds(examples)
    check_classes(examples, max(count, 4), f"for {count} folds")
    return contiguous_folds(examples, count) if contiguous else stratified_folds(examples, count, seed)


def cross_validate(
    methods: Mapping[str, Method],
    data: TrainingData,
    folds: Sequence[Split],
    tests: Mapping[str, Examples],
    seed: int = 0,
    only: Sequence[int] = (),
    keep: Path | None = None,
) -> Json:
    """`only` picks folds by position, from 0. `data.train` is all that the folds were cut from."""
    if any(not 0 <= index < len(folds) for index in only):
        raise InputError(f"--only-fold must be from 0 to {len(folds) - 1}.")
    chosen = [folds[index] for index in only] or list(folds)
    for rest, _ in chosen:
        if absent := set(label_names(data.train)) - set(label_names(rest)):
            raise InputError(f"All documents labelled {min(absent)!r} are in one fold, so no model could learn it.")
    runs = []
    with experiment(methods, [fingerprint(data.train), seed], keep) as running:
        for number, (rest, held) in enumerate(chosen, start=1):
            logger.info("Fold %s of %s", number, len(chosen))
            fold = TrainingData(rest, data.development, data.paragraphs, [*held, *data.test])
            runs.append(running.run(fold, {HELD_OUT: held, **tests}, seed))

    labels = label_names(data.train)
    truths: dict[str, Sequence[Examples]] = {HELD_OUT: [held for _, held in chosen]}
    truths |= {name: [tests[name]] * len(chosen) for name in tests}
    results = {
        name: {test: _summary(truths[test], [run[name][test] for run in runs], labels, test) for test in truths}
        for name in methods
    }
    overlap = float(np.mean([len(held) / len(rest) for rest, held in chosen]))
    return {
        "folds": len(chosen),
        "n": sum(len(held) for _, held in chosen),
        "recipes": {name: {"sets": sets, "average_f1": _average(sets)} for name, sets in results.items()},
        "comparisons": [
            {"first": first, "second": second, "set": test}
            | paired_test(
                results[first][test]["macro_f1"]["values"], results[second][test]["macro_f1"]["values"], overlap
            )
            for first, second in combinations(methods, 2)
            for test in truths
        ],
    }


def _summary(truths: Sequence[Examples], probabilities: list[np.ndarray], labels: list[str], test: str) -> Json:
    names = [[example.label for example in examples] for examples in truths]
    by_fold = [probability_scores(*pair, labels) for pair in zip(names, probabilities, strict=True)]
    summary: Json = {measure: spread([scored[measure] for scored in by_fold]) for measure in MEASURES}
    if test == HELD_OUT:
        summary["pooled"] = probability_scores(sum(names, []), np.concatenate(probabilities), labels)
    else:  # the same documents in every fold, so pooling would count them several times
        summary["interval"] = np.mean([scored["macro_f1_interval"] for scored in by_fold], axis=0).tolist()
    return summary


def _average(sets: Json) -> float:
    return float(np.mean([summary["macro_f1"]["mean"] for summary in sets.values()]))
