"""A scikit-learn classifier of whole documents."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..classifier import Classifier
from ..data.documents import Unreadable, as_text, plain_cell
from ..data.examples import Example
from ..data.labels import label_name, ordered
from ..errors import InputError
from ..storage import cache_folder
from ..training.fitting import Fitter, TrainingData, model_labels
from ..training.recipes import get_recipe

_MOST_CACHED = 10_000  # texts in one call of `predict`


class SentimentEstimator(ClassifierMixin, BaseEstimator):
    """Trains a recipe on texts. A frozen encoder's vectors are cached, so a search encodes each text once.

    Args:
        recipe: As for `train`.
        model: The model that the default recipe refines, if the labels are exactly its own. By default, `bundled`.
        encoder: A BERT-like model, in place of the recipe's.
        lexicon, balance_classes: The recipe's settings of those names. None leaves the recipe's value.
        settings: Any other settings of the recipe.
        seed: The same seed repeats a fit.
    """

    def __init__(
        self,
        recipe: str = "default",
        model: str | None = None,
        encoder: str | None = None,
        lexicon: bool | None = None,
        balance_classes: bool | None = None,
        settings: Mapping[str, object] | None = None,
        seed: int = 0,
    ) -> None:
        self.recipe = recipe
        self.model = model
        self.encoder = encoder
        self.lexicon = lexicon
        self.balance_classes = balance_classes
        self.settings = settings
        self.seed = seed

    def fit(self, X: Iterable[object], y: Iterable[object]) -> "SentimentEstimator":
        """`X` is a column of texts, and `y` their labels, of any type."""
        texts, labels = _texts(X), np.asarray(list(y)).ravel()
        if len(texts) != len(labels):
            raise InputError(f"There are {len(texts):,} texts and {len(labels):,} labels.")
        if not all(map(label_name, labels.tolist())):
            raise InputError("Some labels are missing. Drop those rows first.")
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        names = [str(label_name(label)) for label in self.classes_]
        if len(set(names)) < len(names):  # they differ only in case, and to scikit-learn that makes them two
            names = list(map(str, range(len(names))))
        examples = [Example(text, names[number]) for text, number in zip(texts, numbers, strict=True)]
        named = {"encoder": self.encoder, "lexicon": self.lexicon, "balance_classes": self.balance_classes}
        recipe = get_recipe(self.recipe, named | dict(self.settings or {}), self.model and str(self.model))
        with tempfile.TemporaryDirectory() as work:
            self.fitted_ = Fitter(Path(work)).fit(recipe, TrainingData(examples), self.seed)
        self._names = names
        return self

    def predict_proba(self, X: Iterable[object]) -> np.ndarray:
        """`[texts, classes]`, in the order of `classes_`."""
        check_is_fitted(self)
        examples = [Example(text, "") for text in _texts(X)]
        if not examples:
            return np.empty((0, len(self.classes_)))
        if len(examples) > _MOST_CACHED:  # an archive, which no search will ask for again
            predictions = Classifier(self.fitted_.checkpoint).stream(example.document for example in examples)
            names, chances = (
                model_labels(self.fitted_.checkpoint.model),
                [list(one.probabilities.values()) for one in predictions],
            )
            unread = [1 / len(names)] * len(names)
            return np.array([row or unread for row in chances])[:, [names.index(name) for name in self._names]]
        # The fit may have happened in another process or on another machine.
        self.fitted_.cache.folder = cache_folder("vectors")
        return self.fitted_.probabilities(examples)[:, [ordered(self._names).index(name) for name in self._names]]

    def predict(self, X: Iterable[object]) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _texts(X: Iterable[object]) -> list[str]:
    shape = getattr(X, "shape", (0,))
    if isinstance(X, str) or shape[1:] not in ((), (1,)):
        raise InputError("Pass one column of texts, such as data['text'].")
    texts = []
    for row, cell in enumerate(np.asarray(X).ravel().tolist() if len(shape) == 2 else X):
        try:
            texts.append(as_text(plain_cell(cell)))
        except Unreadable as problem:
            raise InputError(f"Row {row} cannot be read ({problem}). Drop such rows first.") from None
    return texts
