"""One document's result, and the output columns that it fills."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

FULL_MODEL, STUDENT = "full", "student"


@dataclass(frozen=True)
class Prediction:
    """A document that could not be read has only `error`."""

    label: str | None = None
    confidence: float | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    polarity: float | None = None
    error: str | None = None
    answered_by: str | None = None
    evidence: str | None = None

    @classmethod
    def of(cls, labels: Sequence[str], values: Sequence[float], **more: Any) -> "Prediction":
        probabilities = dict(zip(labels, values, strict=True))
        label = max(labels, key=probabilities.__getitem__)
        return cls(label, probabilities[label], probabilities, polarity(probabilities), **more)

    def cells(self) -> dict[str, Any]:
        """By output column. Six decimals keep all that float32 can tell apart."""
        numbers = {"confidence": self.confidence, "polarity": self.polarity}
        numbers |= {f"p_{label}": value for label, value in self.probabilities.items()}
        texts = {"predicted_label": self.label, "error": self.error, "answered_by": self.answered_by}
        # A passage from mid-article may start like a spreadsheet formula.
        texts["evidence"] = self.evidence and self.evidence.lstrip("=+-@ \t\r\n")
        return texts | {name: None if value is None else round(value, 6) for name, value in numbers.items()}


def polarity(values: dict[str, float]) -> float | None:
    by_name = {label.lower(): value for label, value in values.items()}
    return by_name["positive"] - by_name["negative"] if {"positive", "negative"} <= set(by_name) else None


def output_columns(labels: Sequence[str], bulk: bool = False, evidence: bool = False) -> dict[str, type]:
    columns: dict[str, type] = {"predicted_label": str, "confidence": float}
    columns |= {f"p_{label}": float for label in labels}
    if polarity(dict.fromkeys(labels, 0.0)) is not None:
        columns["polarity"] = float
    return columns | {
        name: str for name, wanted in (("answered_by", bulk), ("evidence", evidence), ("error", True)) if wanted
    }
