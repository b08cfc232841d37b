"""One document's result, and the output columns that it fills."""

from collections.abc import Sequence
from dataclasses import dataclass, field

FULL_MODEL, STUDENT = "full", "student"
NOT_MENTIONED = "not mentioned"


@dataclass(frozen=True)
class Prediction:
    """What a model makes of one document.

    Attributes:
        label: The most probable label, or None where there is an `error`.
        confidence: That label's probability.
        probabilities: By label.
        polarity: The probability of positive less that of negative, where the model has both.
        error: Why there is no label.
        answered_by: `full`, or at bulk speed perhaps `student`.
        evidence: The passage that most supports the label, if it was asked for.
        about: The target, if one was given.
        mentions: How often the text names the target.
    """

    label: str | None = None
    confidence: float | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    polarity: float | None = None
    error: str | None = None
    answered_by: str | None = None
    evidence: str | None = None
    about: str | None = None
    mentions: int | None = None

    def cells(self) -> dict[str, object]:
        """By output column. Six decimals keep all that float32 can tell apart."""
        numbers = {"confidence": self.confidence, "polarity": self.polarity}
        numbers |= {f"p_{label}": value for label, value in self.probabilities.items()}
        return {
            "about": self.about,
            "mentions": self.mentions,
            "predicted_label": self.label,
            **{name: None if value is None else round(value, 6) for name, value in numbers.items()},
            "answered_by": self.answered_by,
            "evidence": self.evidence,
            "error": self.error,
        }


def polarity(values: dict[str, float]) -> float | None:
    by_name = {label.lower(): value for label, value in values.items()}
    return by_name["positive"] - by_name["negative"] if "positive" in by_name and "negative" in by_name else None


def output_columns(
    labels: Sequence[str], bulk: bool = False, evidence: bool = False, targets: bool = False
) -> dict[str, type]:
    columns: dict[str, type] = {"about": str, "mentions": int} if targets else {}
    columns |= {"predicted_label": str, "confidence": float}
    columns |= {f"p_{label}": float for label in labels}
    if polarity(dict.fromkeys(labels, 0.0)) is not None:
        columns["polarity"] = float
    optional = {"answered_by": bulk, "evidence": evidence, "error": True}
    return columns | {name: str for name, wanted in optional.items() if wanted}
