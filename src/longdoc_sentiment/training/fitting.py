"""From a recipe and labelled documents to a calibrated model."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import set_seed

from ..data.documents import Document
from ..data.examples import Examples, check_labels, fingerprint, label_names
from ..data.leaks import without_leaks
from ..data.splits import Split, check_classes, stratified_folds, without_copies
from ..errors import InputError
from ..inference.devices import best_device
from ..inference.loading import load_encoder, weights_digest
from ..model import LongDocConfig, LongDocForSequenceClassification
from ..storage import cache_folder, digest
from .building import label_settings, new_classifier
from .calibration import HeldOut, fit_temperature
from .head import HeadTrainer
from .probe import fit_probe
from .recipes import Recipe
from .stage import arguments, run_stage
from .trainer import balanced_weights
from .tuning import History, enrich, fine_tune
from .vectors import Side, VectorCache, head_logits

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingData:
    train: Examples
    development: Examples = ()  # cut from `train` when empty
    paragraphs: Examples = ()
    test: Examples = ()  # never read, except to keep its texts out of training
    sentences: Examples = ()  # short texts that also teach a probe, at a low weight, and are never scored


@dataclass
class Fitted:
    model: Any
    cache: VectorCache
    development_labels: list[str] = field(default_factory=list)
    development_probabilities: np.ndarray = field(default_factory=lambda: np.empty(0))
    history: dict[str, History] = field(default_factory=dict)
    removed: dict[str, int] = field(default_factory=dict)

    def probabilities(self, documents: Sequence[Document]) -> np.ndarray:
        return head_logits(self.model, self.cache.encode(documents)).softmax(dim=-1).numpy()


class Fitter:
    """Fits any number of models. Unfinished work lives in `folder`, and a frozen encoder is loaded only once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.frozen_encoders: dict[tuple[str, bool], tuple[Any, Any]] = {}

    def encoder(self, recipe: Recipe) -> tuple[Any, Any]:
        key = (recipe.encoder, recipe.segment_pooling == "pooler")
        if recipe.tuning != "frozen":
            return load_encoder(*key)
        if key not in self.frozen_encoders:
            self.frozen_encoders[key] = load_encoder(*key)
        return self.frozen_encoders[key]

    def fit(self, recipe: Recipe, data: TrainingData, seed: int = 0) -> Fitted:
        check_plan(recipe, data)
        train = without_copies(data.train, [*data.development, *data.test])
        if lost := set(label_names(data.train)) - set(label_names(train)):
            raise InputError(f"Every training text labelled {min(lost)!r} is also in the development or test data.")
        splits = _development_splits(recipe, train, data.development, seed)
        removed = {"documents": len(data.train) - len(train)}
        model, history = self._new_model(recipe, train, seed), {}
        if data.paragraphs:
            paragraphs = without_leaks(data.paragraphs, [*splits[0][1], *data.test])
            removed["paragraphs"] = len(data.paragraphs) - len(paragraphs)
            history["enrichment"] = enrich(model, recipe, paragraphs, self.folder, seed)
        if recipe.tuning != "frozen":
            history["fine_tuning"] = fine_tune(model, recipe, splits[0], self.folder, seed)

        vector_folder = cache_folder("vectors") if recipe.tuning == "frozen" else self.folder
        cache = VectorCache(model, vector_folder, recipe.mixed_precision)
        held_out, short, history["head"] = self._finish_head(cache, recipe, splits, data.sentences, seed)
        model.config.update(fit_temperature(held_out, short))
        calibrated = [
            part.logits / model.temperatures([own.segments for own in part.documents]).cpu() for part in held_out
        ]
        return Fitted(
            model.eval(),
            cache,
            [model.config.id2label[label] for part in held_out for label in part.labels],
            torch.cat(calibrated).softmax(dim=-1).numpy(),
            history,
            removed,
        )

    def _finish_head(
        self, cache: VectorCache, recipe: Recipe, splits: list[Split], sentences: Examples, seed: int
    ) -> tuple[list[HeldOut], list[HeldOut], History]:
        """Trains the head, unless fine-tuning did. Returns held-out predictions of whole and of short texts."""
        model, (train, development) = cache.model, splits[0]
        needed = development if recipe.tuning == "documents" else [*train, *development, *sentences]
        encoded = dict(zip(needed, cache.encode([example.document for example in needed]), strict=True))
        key = digest(
            recipe.distinctive_settings, weights_digest(model), fingerprint(train), fingerprint(development), seed
        )
        folder = self.folder / f"head-{key}"

        def side(examples: Examples) -> Side:
            return [(encoded[example], model.config.label2id[example.label]) for example in examples]

        if recipe.trains_probe:
            sides = [list(map(side, split)) for split in splits]
            whole, short = fit_probe(model, recipe, sides, side(sentences), folder, seed)
            return whole, short, []
        history = (
            [] if recipe.tuning == "documents" else _fit_head(model, recipe, list(map(side, splits[0])), folder, seed)
        )
        return [HeldOut.of(model, side(development))], [], history

    def _new_model(self, recipe: Recipe, train: Examples, seed: int) -> Any:
        labels, first = label_names(train), train[0].document
        encoder = self.encoder(recipe) if isinstance(first, str) else None
        set_seed(seed)
        if encoder is not None:
            return new_classifier(encoder, labels, **recipe.model_settings).to(best_device())
        config = LongDocConfig(vector_size=len(first[0]), **label_settings(labels), **recipe.model_settings)
        return LongDocForSequenceClassification(config).to(best_device())


def check_plan(recipe: Recipe, data: TrainingData) -> None:
    if recipe.needs_paragraphs and not data.paragraphs:
        raise InputError(f"The {recipe.name} recipe needs labelled paragraphs: pass --paragraphs FILE.")
    if recipe.tuning == "frozen" and data.paragraphs:
        raise InputError(f"Enrichment changes the encoder, which the {recipe.name} recipe keeps frozen.")
    if recipe.tuning != "frozen" and not isinstance(data.train[0].document, str):
        raise InputError(f"The {recipe.name} recipe tunes an encoder, so it needs texts. For vectors, use multiemo.")
    check_labels(data.development, label_names(data.train), "The development data")


def _development_splits(recipe: Recipe, train: Examples, development: Examples, seed: int) -> list[Split]:
    """One split, except that a probe on a frozen encoder is cheap enough to hold out every document in turn."""
    if development:
        check_classes(train, 1, "to train on")
        return [(list(train), list(development))]
    check_classes(train, 2, "to cut a development split")
    splits = stratified_folds(train, round(1 / recipe.development_share), seed)
    return splits if recipe.trains_probe and recipe.tuning == "frozen" else splits[:1]


def _fit_head(model: Any, recipe: Recipe, split: list[Side], folder: Path, seed: int) -> History:
    train, development = ([{"vectors": own.vectors, "label": label} for own, label in side] for side in split)
    # Open-ended training stops on the loss, as MultiEmo's does, and has no last step for a schedule to aim at.
    open_ended = {"metric_for_best_model": "loss", "lr_scheduler_type": "constant"} if recipe.head_patience else {}
    weights = balanced_weights([label for _, label in split[0]], model.config.num_labels)
    trainer = HeadTrainer(
        model,
        arguments(
            folder,
            recipe,
            seed,
            recipe.head_batch_size,
            learning_rate=recipe.head_learning_rate,
            num_train_epochs=recipe.head_epochs,
            **open_ended,
        ),
        train_dataset=train,
        eval_dataset=development,
        class_weights=weights if recipe.balance_classes else None,
    )
    return run_stage(trainer, "Training the head", recipe.head_patience)
