"""A trained model on labelled documents."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..data.examples import Example, Examples, check_labels
from ..data.labels import label_name
from ..errors import InputError
from ..inference.classifier import Classifier
from ..inference.prediction import Prediction
from .metrics import probability_scores

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    pairs: list[tuple[Example, Prediction]]
    scores: dict[str, Any]


def evaluate(classifier: Classifier, examples: Examples, source: str = "The data") -> Evaluation:
    spelling = {label_name(label): label for label in classifier.labels}
    examples = [replace(example, label=spelling.get(example.label, example.label)) for example in examples]
    check_labels(examples, classifier.labels, source)
    predictions = classifier.predict([example.document for example in examples])
    pairs = [pair for pair in zip(examples, predictions, strict=True) if pair[1].error is None]
    if not pairs:
        raise InputError(f"The model could read nothing in {source}: {predictions[0].error}.")
    if len(pairs) < len(examples):
        logger.warning("The model could not read %s documents, which are not scored.", len(examples) - len(pairs))
    probabilities = np.array([list(prediction.probabilities.values()) for _, prediction in pairs])
    return Evaluation(
        pairs, probability_scores([example.label for example, _ in pairs], probabilities, classifier.labels)
    )
