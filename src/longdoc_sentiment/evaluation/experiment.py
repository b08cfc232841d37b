"""Trains a method and predicts test sets, keeping each finished result so that a long experiment resumes."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..data.examples import Examples, check_labels, fingerprint, label_names
from ..data.splits import without_copies
from ..errors import InputError
from ..inference.loading import weights_digest
from ..processes import is_main_process, wait_for_other_processes
from ..storage import cache_folder, digest, exclusive, write_text
from ..training.fitting import Fitter, TrainingData, check_plan
from ..training.recipes import RECIPES, Recipe, get_recipe
from .baselines import BASELINES

Method = Recipe | str  # a string names a baseline


def get_methods(names: Sequence[str], settings: Mapping[str, Any]) -> dict[str, Method]:
    """Each name is a recipe or a baseline. A recipe may carry settings of its own: `default,lexicon=false`."""
    methods: dict[str, Method] = {}
    for name in names:
        base, *own = name.split(",")
        if base not in RECIPES and name not in BASELINES:
            raise InputError(f"Unknown recipe {base!r}. Choose from: {', '.join([*RECIPES, *BASELINES])}.")
        own_settings = {key: value for key, _, value in (setting.partition("=") for setting in own)}
        methods[name] = name if name in BASELINES else get_recipe(base, {**settings, **own_settings})
    return methods


class Experiment:
    def __init__(self, methods: Mapping[str, Method], folder: Path) -> None:
        self.methods, self.folder = methods, folder
        self.fitter = Fitter(folder / "unfinished")
        self.encoder_digests: dict[str, str] = {}
        # With `enriched` among the recipes, the paragraphs are its alone: the others are what it is compared with.
        self.enrich_all = not any(isinstance(own, Recipe) and own.needs_paragraphs for own in methods.values())

    def run(self, data: TrainingData, tests: Mapping[str, Examples], seed: int) -> dict[str, dict[str, np.ndarray]]:
        """For each method and test set, `[documents, labels]` probabilities in the order of the training labels."""
        for name, examples in tests.items():
            check_labels(examples, label_names(data.train), name)
        data = replace(data, test=[example for examples in tests.values() for example in examples])
        plans = {name: (method, self._data_for(method, data)) for name, method in self.methods.items()}
        results = {name: self._result(method, own, tests, seed) for name, (method, own) in plans.items()}
        wait_for_other_processes()
        if is_main_process():
            shutil.rmtree(self.fitter.folder, ignore_errors=True)
        wait_for_other_processes()
        return results

    def _data_for(self, method: Method, data: TrainingData) -> TrainingData:
        if isinstance(method, str):
            if method != "majority" and not isinstance(data.train[0].document, str):
                raise InputError(f"The {method} baseline needs texts, not vectors.")
            return replace(data, paragraphs=())
        if not (method.needs_paragraphs or (self.enrich_all and method.tuning != "frozen")):
            data = replace(data, paragraphs=())
        check_plan(method, data)
        return data

    def _result(self, method: Method, data: TrainingData, tests: Mapping[str, Examples], seed: int) -> dict[str, Any]:
        inputs = [fingerprint(part) for part in (data.train, data.development, data.paragraphs, data.test)]
        path = self.folder / f"{digest(self._identity(method, data), inputs, list(tests), seed)}.json"
        if path.exists():
            result = json.loads(path.read_text())
        else:
            predict = (
                _baseline(method, data)
                if isinstance(method, str)
                else self.fitter.fit(method, data, seed).probabilities
            )
            result = {name: predict([own.document for own in examples]).tolist() for name, examples in tests.items()}
            write_text(path, json.dumps(result))
        return {name: np.array(values) for name, values in result.items()}

    def _identity(self, method: Method, data: TrainingData) -> Any:
        if isinstance(method, str):
            return method
        if isinstance(data.train[0].document, str) and method.encoder not in self.encoder_digests:
            self.encoder_digests[method.encoder] = weights_digest(self.fitter.encoder(method)[0])
        return method.distinctive_settings, self.encoder_digests.get(method.encoder)


def _baseline(name: str, data: TrainingData) -> Any:
    train, labels = without_copies(data.train, data.test), np.array(label_names(data.train))
    fitted = BASELINES[name]().fit([own.document for own in train], [own.label for own in train])
    return lambda documents: (fitted.predict(documents)[:, None] == labels).astype(float)


@contextmanager
def experiment(methods: Mapping[str, Method], key: Any, keep: Path | None) -> Iterator[Experiment]:
    """Results live in the cache until the experiment ends or, with `keep`, stay in that folder."""
    folder = keep or cache_folder("experiments") / digest(key, list(methods))
    with exclusive(folder, "this experiment"):
        yield Experiment(methods, folder)
        if keep is None and is_main_process():
            shutil.rmtree(folder, ignore_errors=True)
