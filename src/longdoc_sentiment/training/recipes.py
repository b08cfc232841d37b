"""A recipe is one setting of the model plus a training plan."""

import logging
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace

from ..checkpoints.bundled import DEFAULT_MODEL
from ..errors import InputError, listed
from ..model import LongDocConfig
from ..storage import Json

logger = logging.getLogger(__name__)

MBERT = "google-bert/bert-base-multilingual-cased"
LABSE = "sentence-transformers/LaBSE"

_MODEL_FIELDS = (
    *("segmentation", "segment_pooling", "aggregation", "segment_length", "window_overlap"),
    *("classifier_size", "classifier_dropout", "lstm_size"),
)
_TUNINGS = ("frozen", "documents", "windows")
_MAY_BE_ZERO = (
    *("window_overlap", "classifier_size", "classifier_dropout", "top_layers"),
    *("weight_decay", "warmup", "head_patience", "least_steps", "head_least_steps"),
)
_OF_THE_SCHEDULE = ("least_steps", "head_least_steps")  # they name a stage's folder by the epochs that they lead to
_OF_A_NEW_HEAD = (*_MODEL_FIELDS, "encoder", "tuning", "probe")  # changing one of these leaves nothing to adapt


@dataclass(frozen=True)
class Recipe:
    """The defaults are Pelicon et al.'s. docs/recipes.md describes each field."""

    name: str
    encoder: str = MBERT
    segmentation: str = "head"
    segment_pooling: str = "cls"
    aggregation: str = "mean"
    segment_length: int = 512
    window_overlap: int = 50
    classifier_size: int = 0
    classifier_dropout: float = 0.1
    lstm_size: int = 1024

    tuning: str = "documents"
    top_layers: int = 0
    learning_rate: float = 2e-5
    batch_size: int = 16
    epochs: int = 3
    least_steps: int = 400
    weight_decay: float = 0.01
    warmup: float = 0.1

    needs_paragraphs: bool = False
    enrichment_epochs: int = 5
    enrichment_patience: int = 3

    head_learning_rate: float = 2e-5
    head_batch_size: int = 16
    head_epochs: int = 3
    head_least_steps: int = 1400
    head_patience: int = 0

    adapts: bool = False
    probe: bool = False
    lexicon: bool = False
    balance_classes: bool = False
    development_share: float = 0.2
    mixed_precision: bool = True

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if type(value) in (int, float) and not (0 < value < math.inf or (value == 0 and name in _MAY_BE_ZERO)):
                raise InputError(f"{name} is {value}; it must be {'0 or ' * (name in _MAY_BE_ZERO)}above 0.")
        if self.tuning not in _TUNINGS:
            raise InputError(f"tuning is {self.tuning!r}; choose one of {', '.join(_TUNINGS)}.")
        if self.development_share > 0.5 or max(self.warmup, self.classifier_dropout) >= 1:
            raise InputError("development_share must be 0.5 at most; warmup and classifier_dropout must be below 1.")
        try:
            LongDocConfig(**self.model_settings)
        except ValueError as error:
            raise InputError(str(error)) from None

    @property
    def model_settings(self) -> Json:
        return {name: getattr(self, name) for name in _MODEL_FIELDS}

    @property
    def distinctive_settings(self) -> Json:
        """For hashes: without the defaults, so that a setting added by a later release changes none."""
        defaults = {field.name: field.default for field in fields(self) if field.name not in _OF_THE_SCHEDULE}
        return {name: getattr(self, name) for name, default in defaults.items() if getattr(self, name) != default}

    @property
    def trains_probe(self) -> bool:
        """A probe is linear on fixed document vectors; with any other head, the general head training applies."""
        is_linear = self.aggregation in ("mean", "norm") and not self.classifier_size
        return self.probe and is_linear and self.tuning != "documents"

    def with_settings(self, settings: Mapping[str, object]) -> "Recipe":
        """Values may be strings, as typed after --set. A None leaves the recipe's value."""
        types: Json = {field.name: field.type for field in fields(self)}
        typed = {name.replace("-", "_"): value for name, value in settings.items() if value is not None}
        if unknown := [name for name in typed if name not in types]:
            raise InputError(f"Unknown setting {listed(unknown)}. The settings are: {', '.join(types)}.")
        given: Json = {name: _converted(name, value, types[name]) for name, value in typed.items()}
        if given.get("tuning", self.tuning) == "frozen":  # only the head trains, so these mean the head's
            for name in ("learning_rate", "batch_size", "epochs"):
                if name in given:
                    given[f"head_{name}"] = given.pop(name)
        implied: Json = {f"{part}least_steps": 0 for part in ("", "head_") if f"{part}epochs" in given}
        if "encoder" in given or any(given[name] != getattr(self, name) for name in given if name in _OF_A_NEW_HEAD):
            implied["adapts"] = False
        recipe = replace(self, **implied | given)
        recipe._check_used(given)
        return recipe

    def _check_used(self, given: Json) -> None:
        if given.get("top_layers") and self.tuning == "frozen":
            raise InputError(
                f"The {self.name} recipe keeps its encoder frozen, so top_layers would do nothing. "
                "Add --set tuning=documents, or choose another recipe."
            )
        steps = [name.removeprefix("head_") for name in ("head_learning_rate", "head_batch_size") if name in given]
        if steps and self.trains_probe:
            raise InputError(
                f"The {self.name} recipe's probe is solved on all rows at once, so it has no {' or '.join(steps)}. "
                "Leave that out, or add --set probe=false to train the head by steps."
            )
        is_used = {
            "lstm_size": self.aggregation == "bilstm",
            "window_overlap": self.segmentation == "windows",
            "lexicon": self.trains_probe,
            "probe": self.trains_probe,
            **dict.fromkeys(("weight_decay", "warmup"), not (self.trains_probe and self.tuning == "frozen")),
            **dict.fromkeys(("head_learning_rate", "head_batch_size", "head_epochs"), self.tuning != "documents"),
            "head_patience": self.tuning != "documents" and not self.trains_probe,
        }
        if idle := [name for name in given if given[name] and not is_used.get(name, True)]:
            logger.warning("The %s recipe has no part that %s would change.", self.name, listed(idle))


def _converted(name: str, value: object, kind: type) -> object:
    try:
        return {"true": True, "false": False}[str(value).lower()] if kind is bool else kind(str(value))
    except (KeyError, ValueError):
        expected = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise InputError(f"{name} is {value!r}; it must be {expected}.") from None


_WINDOWS = Recipe("window-mean", segmentation="windows", tuning="windows", classifier_size=250)
_MULTIEMO = Recipe(
    "multiemo",
    encoder=LABSE,
    segmentation="sentences",
    segment_pooling="mean",
    aggregation="bilstm",
    classifier_dropout=0.2,
    tuning="frozen",
    head_patience=25,
    head_least_steps=0,
    # The paper names no optimiser, learning rate, batch size or limit on epochs. These are ours.
    head_learning_rate=1e-3,
    head_batch_size=256,
    head_epochs=500,
    weight_decay=0.0,
    warmup=0.0,
)
_DEFAULT = Recipe(
    "default",
    encoder=DEFAULT_MODEL,
    adapts=True,
    segmentation="sentences",
    segment_pooling="mean",
    segment_length=128,  # the encoder learned its sentence vectors on at most this many tokens
    tuning="frozen",
    probe=True,
    lexicon=True,
    balance_classes=True,
    mixed_precision=False,
    head_learning_rate=1e-3,
    head_batch_size=32,
    head_epochs=400,
    head_patience=5,
    head_least_steps=0,
    warmup=0.0,
)
RECIPES = {
    recipe.name: recipe
    for recipe in (
        _DEFAULT,
        Recipe("head"),
        Recipe("head-tail", segmentation="head_tail"),
        replace(_WINDOWS, name="window-norm", aggregation="norm"),
        _WINDOWS,
        replace(_WINDOWS, name="window-cnn", aggregation="cnn", classifier_size=0),
        Recipe("enriched", segmentation="head_tail", needs_paragraphs=True),
        _MULTIEMO,
        replace(_MULTIEMO, name="multiemo-basic", segment_pooling="pooler"),
    )
}


def get_recipe(recipe: str | Recipe, settings: Mapping[str, object] | None = None, model: str | None = None) -> Recipe:
    """`model` is the finished model that the default recipe starts from."""
    if isinstance(recipe, str):
        if recipe not in RECIPES:
            raise InputError(f"Unknown recipe {recipe!r}. The recipes are: {', '.join(RECIPES)}.")
        recipe = RECIPES[recipe]
    recipe = recipe.with_settings(settings or {})
    if model and not recipe.adapts:
        raise InputError(
            "--model names the model that the default recipe refines, so it cannot go with another recipe, another "
            f"encoder or another way of reading. To use only its encoder: --encoder {model}"
        )
    return replace(recipe, encoder=str(model)) if model else recipe
