"""From a recipe and labelled documents to a calibrated model."""

import copy
import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
from transformers import set_seed

from ..checkpoints.loading import load_checkpoint, load_encoder
from ..checkpoints.pairs import Checkpoint, Encoder
from ..data.examples import Examples, check_labels, label_names
from ..data.labels import label_name, ordered
from ..data.leaks import without_leaks
from ..data.splits import check_classes, fold_numbers, without_copies
from ..errors import InputError, counted, listed
from ..model import LongDocConfig, LongDocForSequenceClassification
from ..model.mentions import find_mentions
from ..model.plain_text import PlainText
from ..processes import is_main_process
from ..runtimes.devices import best_device
from ..storage import cache_folder
from .adapting import adapt
from .building import label_settings, new_checkpoint
from .calibration import HeldOut, fit_temperature
from .folds import Folds
from .probe import fit_probe
from .recipes import Recipe
from .stage import History
from .tuning import enrich, fine_tune, train_head
from .vectors import VectorCache, head_logits

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingData:
    train: Examples
    development: Examples = ()  # cut from `train` when empty
    paragraphs: Examples = ()
    test: Examples = ()  # never read, except to keep its texts out of training
    other_tests: Examples = ()  # the same, but from other corpora, whose ids mean nothing here


@dataclass
class Fitted:
    checkpoint: Checkpoint
    cache: VectorCache
    held_out_labels: list[str]
    held_out_probabilities: np.ndarray
    start_probabilities: np.ndarray | None = None  # the starting model's, on the same documents
    history: dict[str, History] = field(default_factory=dict)
    removed: dict[str, int] = field(default_factory=dict)

    def probabilities(self, examples: Examples) -> np.ndarray:
        return probabilities(self.cache, examples)


def probabilities(cache: VectorCache, examples: Examples) -> np.ndarray:
    """`[documents, labels]`, in the order in which `label_names` would list the model's labels."""
    return in_label_order(cache.model, head_logits(cache.model, cache.encode_examples(examples)))


def in_label_order(model: LongDocForSequenceClassification, logits: torch.Tensor) -> np.ndarray:
    names = model_labels(model)
    return logits.softmax(dim=-1).numpy()[:, [names.index(name) for name in ordered(names)]]


def model_labels(model: LongDocForSequenceClassification) -> list[str]:
    """Spelled as the labels of a data file would be."""
    return [label_name(label) or label for label in model.config.labels]


class Fitter:
    """Fits any number of models. Unfinished work lives in `folder`, and whatever stays frozen is loaded only once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._encoders: dict[tuple[str, bool], Encoder] = {}
        self._finished: dict[str, Checkpoint] = {}

    def encoder(self, recipe: Recipe) -> Encoder:
        key = (recipe.encoder, recipe.segment_pooling == "pooler")
        if recipe.tuning != "frozen":
            return load_encoder(*key)
        if recipe.adapts and (loaded := self.finished_model(recipe.encoder).encoder).model.base_model is loaded.model:
            return loaded
        if key not in self._encoders:
            self._encoders[key] = load_encoder(*key)
        return self._encoders[key]

    def finished_model(self, name: str) -> Checkpoint:
        if name not in self._finished:
            self._finished[name] = load_checkpoint(name)
            self._finished[name].model.to(best_device())
        return self._finished[name]

    def fit(self, recipe: Recipe, data: TrainingData, seed: int = 0) -> Fitted:
        check_plan(recipe, data)
        train = without_copies(data.train, [*data.development, *data.test, *data.other_tests])
        if lost := set(label_names(data.train)) - set(label_names(train)):
            raise InputError(f"Every training text labelled {min(lost)!r} is also in the development or test data.")
        start = self._start(recipe, train)
        examples, held_out = [*train, *data.development], _held_out(recipe, train, data.development, seed, bool(start))
        if start:
            fitted = self._adapted(start, recipe, examples, held_out)
        else:
            fitted = self._trained(recipe, replace(data, train=train), examples, held_out, seed)
        fitted.removed["documents"] = len(data.train) - len(train)
        if len(set(fitted.held_out_probabilities.argmax(axis=1))) == 1:
            only = label_names(train)[fitted.held_out_probabilities[0].argmax()]
            logger.warning(
                "The model predicts only one class, %r, on held-out rows. Give it more data or epochs.", only
            )
        return fitted

    def _start(self, recipe: Recipe, train: Examples) -> Checkpoint | None:
        if not (recipe.adapts and isinstance(train[0].document, str)):
            return None
        start = self.finished_model(recipe.encoder)
        labels = model_labels(start.model)
        if sorted(labels) != sorted(label_names(train)):
            logger.info("The labels are not those of %s (%s), so only its encoder is used.", start.name, listed(labels))
            return None
        if train[0].target is not None and start.model.config.mention_token_id is None:
            logger.info("%s was not trained for targets, so only its encoder is used.", start.name)
            return None
        return start

    def _adapted(self, start: Checkpoint, recipe: Recipe, examples: Examples, held_out: list[torch.Tensor]) -> Fitted:
        encoder = start.encoder.model  # frozen, so the copy shares it
        model = copy.deepcopy(
            start.model, {id(shared): shared for shared in (encoder, encoder.config, start.tokenizer)}
        )
        cache = VectorCache(Checkpoint(model, start.tokenizer), cache_folder("vectors"), recipe.mixed_precision)
        folds = _folds(cache, examples, held_out)
        after, before = adapt(model, recipe, folds, for_targets=examples[0].target is not None)
        truth = [examples[row].label for held in held_out for row in held.nonzero()[:, 0].tolist()]
        return Fitted(cache.checkpoint, cache, truth, in_label_order(model, after), in_label_order(model, before))

    def _trained(
        self, recipe: Recipe, data: TrainingData, examples: Examples, held_out: list[torch.Tensor], seed: int
    ) -> Fitted:
        checkpoint, history, removed = self._new_model(recipe, data.train, seed), {}, {}
        is_held = held_out[0].tolist()
        rest = [example for example, held in zip(examples, is_held, strict=True) if not held]
        development = [example for example, held in zip(examples, is_held, strict=True) if held]
        if data.paragraphs:
            relatives = [*development, *data.test]
            paragraphs = without_leaks(data.paragraphs, [*relatives, *data.other_tests], relatives)
            removed["paragraphs"] = len(data.paragraphs) - len(paragraphs)
            history["enrichment"] = enrich(checkpoint, recipe, paragraphs, self.folder, seed)
        if recipe.tuning != "frozen":
            history["fine_tuning"] = fine_tune(checkpoint, recipe, (rest, development), self.folder, seed)

        model, vector_folder = checkpoint.model, cache_folder("vectors") if recipe.tuning == "frozen" else self.folder
        cache = VectorCache(checkpoint, vector_folder, recipe.mixed_precision)
        short: list[HeldOut] = []
        if recipe.trains_probe:
            self._drop_unfinished_probe()
            whole, short = fit_probe(model, recipe, _folds(cache, examples, held_out))
        else:
            if recipe.tuning != "documents":
                history["head"] = train_head(cache, recipe, (rest, development), self.folder, seed)
            judged = _folds(cache, development, [])
            whole = [HeldOut.of(model, judged.documents, judged.labels)]
        model.config.update(fit_temperature(whole, short))
        truth = [model.config.labels[label] for part in whole for label in part.labels.tolist()]
        logits = torch.cat([part.calibrated(model.config) for part in whole])
        model.eval()
        return Fitted(checkpoint, cache, truth, in_label_order(model, logits), None, history, removed)

    def _new_model(self, recipe: Recipe, train: Examples, seed: int) -> Checkpoint:
        labels, first, settings = label_names(train), train[0], recipe.model_settings
        encoder = self.encoder(recipe) if isinstance(first.document, str) else None
        set_seed(seed)
        if encoder is None:
            config = LongDocConfig(vector_size=len(first.document[0]), **label_settings(labels), **settings)
            checkpoint = Checkpoint(LongDocForSequenceClassification(config), None)
        elif first.target is None:
            checkpoint = new_checkpoint(encoder, labels, settings)
        elif encoder.tokenizer.mask_token_id is None:
            raise InputError(f"{recipe.encoder} has no mask token, which marks the mentions of a target.")
        else:
            checkpoint = new_checkpoint(
                encoder, labels, settings | {"mention_token_id": encoder.tokenizer.mask_token_id}
            )
        checkpoint.model.to(best_device())
        return checkpoint

    def _drop_unfinished_probe(self) -> None:
        """Release 0.1.0 kept a probe's steps in Trainer's checkpoints."""
        for folder in {path.parent for path in self.folder.glob("head-*/vectors-*")} if is_main_process() else ():
            logger.info("An earlier release left this probe unfinished. It takes seconds, so it is fitted again.")
            shutil.rmtree(folder)


def check_plan(recipe: Recipe, data: TrainingData) -> None:
    if recipe.needs_paragraphs and not data.paragraphs:
        raise InputError(f"The {recipe.name} recipe needs labelled paragraphs: pass --paragraphs FILE.")
    if recipe.tuning == "frozen" and data.paragraphs:
        raise InputError(f"Enrichment changes the encoder, which the {recipe.name} recipe keeps frozen.")
    if recipe.tuning != "frozen" and not isinstance(data.train[0].document, str):
        raise InputError(f"The {recipe.name} recipe tunes an encoder, so it needs texts. For vectors, use multiemo.")
    check_labels(data.development, label_names(data.train), "The development data")


def mentioning(examples: Examples) -> Examples:
    """Without the rows whose text does not mention their target."""
    try:
        kept = [
            example
            for example in examples
            if example.target is None or find_mentions(PlainText.of(str(example.document)).text, example.target)
        ]
    except ValueError as error:
        raise InputError(str(error)) from None
    if examples and not kept:
        raise InputError("No text mentions its target. Names match whole words; * stands for an ending, as in Krk*.")
    if len(kept) < len(examples):
        logger.warning("Left out %s whose target is not mentioned.", counted(len(examples) - len(kept), "row"))
    return kept


def _held_out(recipe: Recipe, train: Examples, development: Examples, seed: int, adapts: bool) -> list[torch.Tensor]:
    """Masks over `train` and then `development`. A probe on a frozen encoder is cheap, so it holds out each in turn."""
    check_classes(train, *((1, "to train on") if development or adapts else (2, "to cut a development split")))
    if development:
        return [torch.arange(len(train) + len(development)) >= len(train)]
    numbers = torch.tensor(fold_numbers(train, round(1 / recipe.development_share), seed))
    masks = [numbers == number for number in numbers.unique()]
    return masks if recipe.trains_probe and recipe.tuning == "frozen" else masks[:1]


def _folds(cache: VectorCache, examples: Examples, held_out: Sequence[torch.Tensor]) -> Folds:
    numbers = {name: number for number, name in enumerate(model_labels(cache.model))}
    labels = torch.tensor([numbers[example.label] for example in examples])
    return Folds(cache.encode_examples(examples), labels, list(held_out))
