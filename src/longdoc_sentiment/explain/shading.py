"""From passages to colours. The poles are blue and orange, which colour-blind readers can tell apart."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import softmax

from ..inference.evidence import Explanation
from ..inference.prediction import polarity

LOW, HIGH = "#e07b00", "#2b8cd6"
_LABEL_COLOURS = {"negative": LOW, "neutral": "#9aa3ab", "positive": HIGH, "ambivalent": "#cc79a7"}
_OTHER_COLOURS = ("#009e73", "#56b4e9", "#d55e00", "#f0e442", "#0072b2", "#e69f00", "#555555")
_DEEPEST = 0.62  # black text stays readable on this


@dataclass(frozen=True)
class Run:
    text: str
    tone: float  # -1 to 1
    share: float | None  # None for text that the model did not read, or that lies between passages


def label_colour(label: str, index: int) -> str:
    return _LABEL_COLOURS.get(label.lower(), _OTHER_COLOURS[index % len(_OTHER_COLOURS)])


def blended(tone: float) -> str:
    """White at 0."""
    colour, depth = bytes.fromhex((HIGH if tone > 0 else LOW)[1:]), abs(tone) * _DEEPEST
    return "#" + bytes(round(255 + (channel - 255) * depth) for channel in colour).hex()


def poles(explanation: Explanation) -> tuple[str, str]:
    """What orange and blue mean. Without positive and negative labels, they are against and for the prediction."""
    label = explanation.prediction.label
    return (f"against {label}", f"for {label}") if explanation.prediction.polarity is None else ("negative", "positive")


def tones(explanation: Explanation) -> list[float]:
    """For each passage, the leaning of a document made only of such passages. Squaring keeps mild ones pale."""
    prediction = explanation.prediction
    labels = list(prediction.probabilities)
    added = np.array([[passage.contributions[label] for label in labels] for passage in explanation.passages])
    rest = np.log(np.clip(list(prediction.probabilities.values()), 1e-30, 1)) - added.sum(axis=0)
    imagined = [dict(zip(labels, own, strict=True)) for own in softmax(rest + len(added) * added, axis=1).tolist()]
    leanings = [2 * own[str(prediction.label)] - 1 if (lean := polarity(own)) is None else lean for own in imagined]
    return [leaning * abs(leaning) for leaning in leanings]


def shaded_runs(explanation: Explanation) -> list[Run]:
    """The whole text, once. Where windows overlap, the later one's shade is shown."""
    text, passages = explanation.text, explanation.passages
    runs, position = [], 0
    ends = [min(own.end, following.start) for own, following in pairwise(passages)] + [own.end for own in passages[-1:]]
    for passage, end, tone in zip(passages, ends, tones(explanation), strict=True):
        start = max(position, passage.start)
        runs += [Run(text[position:start], 0, None), Run(text[start:end], tone, passage.share)]
        position = max(start, end)
    return [run for run in [*runs, Run(text[position:], 0, None)] if run.text]
