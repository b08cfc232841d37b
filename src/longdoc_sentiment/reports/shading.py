"""From passages to shades."""

from dataclasses import dataclass
from itertools import pairwise

from ..inference.evidence import Explanation, Passage


@dataclass(frozen=True)
class Run:
    text: str
    tone: float | None  # -1 to 1; None for text that the model did not read, or that lies between passages


@dataclass(frozen=True)
class Pull:
    passage: Passage
    towards: str
    weight: float  # its part of all the passages' pull, in either direction
    tone: float


@dataclass(frozen=True)
class Shading:
    """Orange and blue mean negative and positive or, without those labels, against and for the prediction."""

    low: str
    high: str
    pulls: list[Pull]  # in reading order
    strongest: list[Pull]
    runs: list[Run]  # the whole text, once

    @classmethod
    def of(cls, explanation: Explanation) -> "Shading":
        label, passages = str(explanation.prediction.label), explanation.passages
        low, high = ("negative", "positive")
        if explanation.prediction.polarity is None:
            low, high = f"against {label}", f"for {label}"
        forces = [one.contributions[label] if one.polarity is None else one.polarity for one in passages]
        total, most = sum(map(abs, forces)) or 1.0, max(map(abs, forces), default=0.0)
        depth = min(1.0, total / 2) / (most or 1.0)  # in a bland text, even the strongest passage stays pale
        pulls = [
            Pull(passage, high if force > 0 else low, abs(force) / total, force * depth)
            for passage, force in zip(passages, forces, strict=True)
        ]
        by_start = {pull.passage.start: pull for pull in pulls}
        strongest = [by_start[passage.start] for passage in explanation.strongest()]
        return cls(
            low,
            high,
            pulls,
            strongest[:1] + [pull for pull in strongest[1:] if pull.weight >= 0.01],
            _runs(explanation.text, pulls),
        )


def _runs(text: str, pulls: list[Pull]) -> list[Run]:
    """Where windows overlap, the later one's shade is shown."""
    runs, position = [], 0
    ends = [min(one.passage.end, following.passage.start) for one, following in pairwise(pulls)]
    for pull, end in zip(pulls, [*ends, *(last.passage.end for last in pulls[-1:])], strict=True):
        start = max(position, pull.passage.start)
        runs += [Run(text[position:start], None), Run(text[start:end], pull.tone)]
        position = max(start, end)
    return [run for run in [*runs, Run(text[position:], None)] if run.text]
