"""A trained model on labelled documents."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from ..classifier import Classifier
from ..data.examples import Example, Examples, check_labels
from ..data.labels import label_name
from ..errors import InputError, counted
from ..inference.prediction import NOT_MENTIONED, Prediction
from .metrics import Scores, probability_scores

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    pairs: list[tuple[Example, Prediction]]
    scores: Scores
    unscored: int  # rows that the model gave no label


def evaluate(classifier: Classifier, examples: Examples, source: str = "The data") -> Evaluation:
    """Rows that do not mention their target are counted apart, and not scored."""
    spelling = {label_name(label): label for label in classifier.labels}
    examples = [replace(example, label=spelling.get(example.label, example.label)) for example in examples]
    check_labels(examples, classifier.labels, source)
    targets = None if examples[0].target is None else [example.target for example in examples]
    predictions = classifier.predict([example.document for example in examples], about=targets)
    pairs = [pair for pair in zip(examples, predictions, strict=True) if pair[1].error is None]
    unmentioned = sum(prediction.error == NOT_MENTIONED for prediction in predictions)
    if not pairs:
        advice = " Names match whole words; * stands for an ending, as in Krk*." if unmentioned else ""
        raise InputError(f"The model could score nothing in {source}: {predictions[0].error}.{advice}")
    if unread := len(examples) - len(pairs) - unmentioned:
        logger.warning("The model could not read %s, left out of the scores.", counted(unread, "document"))
    if unmentioned:
        logger.warning("The target is not mentioned in %s, left out of the scores.", counted(unmentioned, "row"))
    probabilities = np.array([list(prediction.probabilities.values()) for _, prediction in pairs])
    scores = probability_scores([example.label for example, _ in pairs], probabilities, classifier.labels)
    if targets is not None:
        scores["not_mentioned"] = unmentioned
    return Evaluation(pairs, scores, len(examples) - len(pairs))
