"""The sentiment of long documents across languages.

Importing the package registers its models with the transformers Auto classes. The names below load on first use,
because importing torch takes seconds and `longdoc-sentiment --help` must not.
"""

from importlib import import_module
from typing import Any

from ._registration import register_with_transformers

__version__ = "0.1.0"

_HOMES = {
    "Classifier": "inference.classifier",
    "Prediction": "inference.prediction",
    "train": "api",
    "InputError": "errors",
    "Recipe": "training.recipes",
    "EnrichmentTrainer": "training.enrichment",
    "FineTuningTrainer": "training.fine_tuning",
    "HeadTrainer": "training.head",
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
