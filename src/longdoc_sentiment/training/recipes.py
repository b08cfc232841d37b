"""A recipe is one setting of the model plus a training plan."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from ..errors import InputError, listed
from ..model import LongDocConfig

MBERT = "google-bert/bert-base-multilingual-cased"
LABSE = "sentence-transformers/LaBSE"

_MODEL_FIELDS = (
    *("segmentation", "segment_pooling", "aggregation", "segment_length", "window_overlap"),
    *("classifier_size", "classifier_dropout", "lstm_size"),
)
_TUNINGS = ("frozen", "documents", "windows")
_MAY_BE_ZERO = (
    *("window_overlap", "classifier_size", "classifier_dropout", "top_layers"),
    *("weight_decay", "warmup", "head_patience"),
)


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
    weight_decay: float = 0.01
    warmup: float = 0.1

    needs_paragraphs: bool = False
    enrichment_epochs: int = 5
    enrichment_patience: int = 3

    head_learning_rate: float = 2e-5
    head_batch_size: int = 16
    head_epochs: int = 3
    head_patience: int = 0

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
    def model_settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _MODEL_FIELDS}

    @property
    def distinctive_settings(self) -> dict[str, Any]:
        """For hashes: without the defaults, so that a setting added by a later release changes none."""
        return {own.name: getattr(self, own.name) for own in fields(self) if getattr(self, own.name) != own.default}

    @property
    def trains_probe(self) -> bool:
        """A probe is linear on fixed document vectors; with any other head, the general head training applies."""
        is_linear = self.aggregation in ("mean", "norm") and not self.classifier_size
        return self.probe and is_linear and self.tuning != "documents"

    def with_settings(self, settings: Mapping[str, Any]) -> "Recipe":
        """Values may be strings, as typed after --set. A None leaves the recipe's value."""
        types: dict[str, Any] = {field.name: field.type for field in fields(self)}
        given = {name.replace("-", "_"): value for name, value in settings.items() if value is not None}
        if unknown := [name for name in given if name not in types]:
            raise InputError(f"Unknown setting {listed(unknown)}. The settings are: {', '.join(types)}.")
        if self.tuning == "frozen" == given.get("tuning", "frozen"):  # only the head trains, so these mean the head's
            for name in ("learning_rate", "batch_size", "epochs"):
                if name in given:
                    given[f"head_{name}"] = given.pop(name)
        return replace(self, **{name: _converted(name, value, types[name]) for name, value in given.items()})


def _converted(name: str, value: Any, kind: type) -> Any:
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
    # The paper names no optimiser, learning rate, batch size or limit on epochs. These are ours.
    head_learning_rate=1e-3,
    head_batch_size=256,
    head_epochs=500,
    weight_decay=0.0,
    warmup=0.0,
)
_DEFAULT = Recipe(
    "default",
    encoder="bundled",
    segmentation="sentences",
    segment_pooling="mean",
    segment_length=128,  # MiniLM learned its sentence vectors on at most this many tokens
    tuning="frozen",
    probe=True,
    lexicon=True,
    balance_classes=True,
    mixed_precision=False,
    head_learning_rate=1e-3,
    head_batch_size=32,
    head_epochs=400,
    head_patience=5,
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


def get_recipe(recipe: str | Recipe, settings: Mapping[str, Any] | None = None) -> Recipe:
    if isinstance(recipe, str):
        if recipe not in RECIPES:
            raise InputError(f"Unknown recipe {recipe!r}. The recipes are: {', '.join(RECIPES)}.")
        recipe = RECIPES[recipe]
    return recipe.with_settings(settings or {})
