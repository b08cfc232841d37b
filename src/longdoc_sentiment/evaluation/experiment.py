"""Trains a method and predicts test sets, keeping each finished result so that a long experiment resumes."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..checkpoints.bundled import BUNDLED_MODELS
from ..checkpoints.identity import weights_digest
from ..data.examples import Examples, check_labels, fingerprint, label_names
from ..data.splits import without_copies
from ..errors import InputError, listed
from ..processes import is_main_process, wait_for_other_processes
from ..storage import (
    cache_folder,
    check_shared,
    clear,
    digest,
    exclusive,
    full_disk_named,
    read_cached_json,
    write_text,
)
from ..training.fitting import Fitter, TrainingData, check_plan, model_labels, probabilities
from ..training.recipes import RECIPES, Recipe, get_recipe
from ..training.vectors import VectorCache
from .baselines import BASELINES


@dataclass(frozen=True)
class Baseline:
    name: str


@dataclass(frozen=True)
class FixedModel:
    """A finished model, which learns nothing from the folds."""

    name: str


Method = Recipe | Baseline | FixedModel
Predict = Callable[[Examples], np.ndarray]


def get_methods(names: Sequence[str], settings: Mapping[str, object], model: str | None = None) -> dict[str, Method]:
    """Each name is a baseline, a finished model, or a recipe with any settings of its own: `default,lexicon=false`."""
    methods: dict[str, Method] = {}
    for name in names:
        base, *pairs = name.split(",")
        if name in BASELINES:
            methods[name] = Baseline(name)
        elif base in RECIPES:
            its_settings = {key: value for key, _, value in (pair.partition("=") for pair in pairs)}
            methods[name] = get_recipe(base, {**settings, **its_settings}, model if base == "default" else None)
        elif name in BUNDLED_MODELS or "/" in name or Path(name).is_dir():
            methods[name] = FixedModel(name)
        else:
            known = ", ".join([*RECIPES, *BASELINES, *BUNDLED_MODELS])
            raise InputError(f"Unknown recipe {base!r}. Choose from: {known}; or name a checkpoint.")
    return methods


class Experiment:
    def __init__(self, methods: Mapping[str, Method], folder: Path) -> None:
        self.methods, self.folder = methods, folder
        self.fitter = Fitter(folder / "unfinished")
        self._digests: dict[Method, str] = {}
        # With `enriched` among the recipes, the paragraphs are its alone: the others are what it is compared with.
        self.enrich_all = not any(isinstance(one, Recipe) and one.needs_paragraphs for one in methods.values())

    def run(self, data: TrainingData, tests: Mapping[str, Examples], seed: int) -> dict[str, dict[str, np.ndarray]]:
        """For each method and test set, `[documents, labels]` probabilities in the order of the training labels.

        `data.test` holds those of the test documents that come from the training data's own corpus.
        """
        for name, examples in tests.items():
            check_labels(examples, label_names(data.train), name)
        data = replace(data, other_tests=[example for examples in tests.values() for example in examples])
        plans = {name: (method, self._data_for(method, data)) for name, method in self.methods.items()}
        results = {name: self._result(*plan, tests, seed) for name, plan in plans.items()}
        wait_for_other_processes()
        if is_main_process():
            shutil.rmtree(self.fitter.folder, ignore_errors=True)
        wait_for_other_processes()
        return results

    def _data_for(self, method: Method, data: TrainingData) -> TrainingData:
        if not isinstance(method, Recipe):
            if method.name != "majority" and not isinstance(data.train[0].document, str):
                raise InputError(f"{method.name} needs texts, not vectors.")
            return replace(data, paragraphs=())
        if not (method.needs_paragraphs or (self.enrich_all and method.tuning != "frozen")):
            data = replace(data, paragraphs=())
        check_plan(method, data)
        return data

    def _result(
        self, method: Method, data: TrainingData, tests: Mapping[str, Examples], seed: int
    ) -> dict[str, np.ndarray]:
        inputs = [fingerprint(part) for part in (data.train, data.development, data.paragraphs, data.other_tests)]
        path = self.folder / f"{digest(self._identity(method, data), inputs, list(tests), seed)}.json"
        result = read_cached_json(path)
        if result is None or result.keys() != tests.keys():
            predict = self._predictor(method, data, seed)
            result = {name: predict(examples).tolist() for name, examples in tests.items()}
            write_text(path, json.dumps(result))
        return {name: np.array(values) for name, values in result.items()}

    def _predictor(self, method: Method, data: TrainingData, seed: int) -> Predict:
        if isinstance(method, Baseline):
            return _baseline(method.name, data)
        if isinstance(method, Recipe):
            return self.fitter.fit(method, data, seed).probabilities
        checkpoint = self.fitter.finished_model(method.name)
        if sorted(labels := model_labels(checkpoint.model)) != sorted(label_names(data.train)):
            raise InputError(f"{method.name} has other labels than the data: {listed(labels)}.")
        if data.train[0].target is not None:
            checkpoint.check_reads_targets()
        return partial(probabilities, VectorCache(checkpoint, cache_folder("vectors")))

    def _identity(self, method: Method, data: TrainingData) -> object:
        if isinstance(method, Baseline):
            return method.name
        if method not in self._digests and isinstance(data.train[0].document, str):
            if isinstance(method, Recipe) and not method.adapts:
                self._digests[method] = weights_digest(self.fitter.encoder(method).model)
            else:
                name = method.encoder if isinstance(method, Recipe) else method.name
                self._digests[method] = weights_digest(self.fitter.finished_model(name).model)
        if isinstance(method, FixedModel):
            return self._digests[method]
        return method.distinctive_settings, method.least_steps, method.head_least_steps, self._digests.get(method)


def _baseline(name: str, data: TrainingData) -> Predict:
    train, labels = without_copies(data.train, data.other_tests), np.array(label_names(data.train))
    fitted = BASELINES[name]().fit([one.document for one in train], [one.label for one in train])
    return lambda examples: (fitted.predict([one.document for one in examples])[:, None] == labels).astype(float)


@contextmanager
def experiment(methods: Mapping[str, Method], key: object, keep: Path | None) -> Iterator[Experiment]:
    """Results live in the cache until the experiment ends or, with `keep`, stay in that folder."""
    folder = keep or cache_folder("experiments") / digest(key, list(methods))
    with exclusive(folder, "this experiment"), full_disk_named(folder):
        check_shared(folder)
        yield Experiment(methods, folder)
        if keep is None:
            clear(folder)
