"""This package's scores as a module of the `evaluate` library. It needs no network."""

import datasets

# Absolute, because `evaluate.load` copies this file.
from longdoc_sentiment.errors import require_extra
from longdoc_sentiment.evaluation.metrics import Scores, scores

require_extra("evaluate", "evaluate")

import evaluate  # noqa: E402


class DocumentSentiment(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Macro precision, recall and F1, with per-class scores and a bootstrap interval.",
            citation="",
            inputs_description="`predictions` and `references`: both label names, or both class numbers.",
            features=[
                datasets.Features({"predictions": datasets.Value(kind), "references": datasets.Value(kind)})
                for kind in ("string", "int64")
            ],
        )

    def _compute(self, predictions: list[object], references: list[object]) -> Scores:
        return scores(references, predictions)
