"""The sentiment of long documents across languages.

Importing the package registers its models with the transformers Auto classes. The names below load on first use,
because importing torch takes seconds and `longdoc-sentiment --help` must not.
"""

from importlib import import_module
from typing import Any

from ._registration import register_with_transformers

__version__ = "0.2.0"

_HOMES = {
    "Classifier": "classifier",
    "Prediction": "inference.prediction",
    "train": "api",
    "summarize": "summaries.summary",
    "SentimentEstimator": "integrations.estimator",
    "FrameClassifier": "integrations.frames",
    "InputError": "errors",
    "Recipe": "training.recipes",
    "EnrichmentTrainer": "training.trainers.enrichment",
    "FineTuningTrainer": "training.trainers.fine_tuning",
    "HeadTrainer": "training.trainers.head",
    "new_classifier": "training.building",
    "new_enrichment_model": "training.building",
    "copy_encoder": "training.building",
    "DocumentSentiment": "evaluation.metric_module",
    "LongDocConfig": "model",
    "LongDocModel": "model",
    "LongDocForSequenceClassification": "model",
    "LongDocForSentimentPretraining": "model",
    "LongDocTokenizer": "model",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


register_with_transformers()
