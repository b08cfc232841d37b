"""This package's scores as a module of the `evaluate` library. It needs no network."""

from typing import Any

import datasets
import evaluate

from longdoc_sentiment.evaluation.metrics import scores  # absolute, because `evaluate.load` copies this file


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

    def _compute(self, predictions: list[Any], references: list[Any]) -> dict[str, Any]:
        return scores(references, predictions)
