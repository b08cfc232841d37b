"""MultiEmo's protocol: each language to itself, the source language to every other, and every other to the source."""

import logging
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path

import numpy as np

from ..data.examples import Example, fingerprint, label_names
from ..data.options import ReadOptions
from ..errors import InputError
from ..sources.opening import read_splits, read_test_examples
from ..storage import Json
from ..training.fitting import TrainingData
from .experiment import Method, experiment
from .metrics import Scores, paired_test, probability_scores, spread

logger = logging.getLogger(__name__)


def read_language(pattern: str, language: str, options: ReadOptions) -> TrainingData:
    """`pattern` names a dataset with `{language}`, or files with `{split}` too (train, dev, test)."""
    source = ("multiemo:all_text_{language}" if pattern == "multiemo" else pattern).replace("{language}", language)
    splits: dict[str, list[Example]]
    if "{split}" in source:
        names = {"train": "train", "validation": "dev", "test": "test"}
        splits = {split: read_test_examples(source.replace("{split}", name), options) for split, name in names.items()}
    else:
        splits = read_splits(source, options)
    if not {"train", "test"} <= set(splits):
        raise InputError(f"{source} needs a train and a test split. For files, put {{split}} in the name.")
    return TrainingData(splits["train"], splits.get("validation", ()), test=splits["test"])


def run_scenarios(
    methods: Mapping[str, Method], languages: Mapping[str, TrainingData], repeats: int, keep: Path | None = None
) -> Json:
    """The first language is the source. Every model is scored on every language, which gives the whole matrix."""
    source = next(iter(languages))
    tests = {language: data.test for language, data in languages.items()}
    runs: dict[tuple[str, str, str], list[Scores]] = {}
    with experiment(methods, [fingerprint(data.train) for data in languages.values()], keep) as running:
        for language, data in languages.items():
            for seed in range(repeats):
                logger.info("Training on %s, repeat %s of %s", language, seed + 1, repeats)
                for name, results in running.run(data, tests, seed).items():
                    for test, probabilities in results.items():
                        truth = [example.label for example in tests[test]]
                        scored = probability_scores(truth, probabilities, label_names(data.train))
                        runs.setdefault((name, language, test), []).append(scored)

    others = [language for language in languages if language != source]
    pairs = {
        "same language": [(language, language) for language in languages],
        f"{source} to others": [(source, language) for language in others],
        f"others to {source}": [(language, source) for language in others],
    }
    scenarios = {
        name: {
            scenario: _summary([runs[name, *pair] for pair in members])
            for scenario, members in pairs.items()
            if members
        }
        for name in methods
    }
    return {
        "languages": list(languages),
        "repeats": repeats,
        "scenarios": scenarios,
        "matrix": {
            name: {train: {test: _summary([runs[name, train, test]]) for test in tests} for train in languages}
            for name in methods
        },
        "comparisons": [
            {"first": first, "second": second, "set": scenario}
            | paired_test(*(scenarios[name][scenario]["macro_f1"]["values"] for name in (first, second)))
            for first, second in combinations(methods, 2)
            for scenario in scenarios[first]
        ],
        "class_comparisons": [
            {"first": first, "second": second, "set": scenario, "label": label}
            | paired_test(by_repeat, scenarios[second][scenario]["per_class_by_repeat"][label])
            for first, second in combinations(methods, 2)
            for scenario, summary in scenarios[first].items()
            for label, by_repeat in summary["per_class_by_repeat"].items()
            if label in scenarios[second][scenario]["per_class_by_repeat"]
        ],
    }


def _summary(cells: list[list[Scores]]) -> Json:
    """`cells` holds each language pair's scores for each repeat. The spread is over repeats."""
    every = [run for cell in cells for run in cell]
    labels = dict.fromkeys(label for run in every for label in run["labels"])
    return {
        "macro_f1": spread(np.mean([[run["macro_f1"] for run in cell] for cell in cells], axis=0).tolist()),
        "interval": np.mean([run["macro_f1_interval"] for run in every], axis=0).tolist(),
        "per_class_f1": {
            label: spread([run["per_class"][label]["f1"] for run in every if label in run["labels"]])
            for label in labels
        },
        "per_class_by_repeat": {
            label: np.mean([[run["per_class"][label]["f1"] for run in cell] for cell in cells], axis=0).tolist()
            for label in labels
            if all(label in run["labels"] for run in every)
        },
    }
