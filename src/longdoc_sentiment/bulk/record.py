"""What bulk speed has learned so far. With a path, it survives any interruption."""

import pickle
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch

from ..inference.prediction import Prediction
from ..storage import whole_file
from .audit import Audit
from .network import State

_SECONDS_BETWEEN_SAVES = 5


@dataclass(frozen=True)
class Consulted:
    """The full model's answer for one text."""

    prediction: Prediction
    lesson: np.ndarray | None  # None where the prediction has an error


@dataclass
class BulkRecord:
    path: Path | None = None
    consulted: dict[str, Consulted] = field(default_factory=dict)  # by a hash of the text
    student: State | None = None
    audit: Audit | None = None
    _saved_at: float = field(default_factory=time.monotonic)

    @classmethod
    def at(cls, path: Path) -> "BulkRecord":
        """Everything in it can be learned again, so a damaged one is simply empty."""
        try:
            stored = torch.load(path, weights_only=True)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError):
            return cls(path)
        consulted = {
            key: Consulted(Prediction(**prediction), None if lesson is None else np.array(lesson, dtype=np.float32))
            for key, (prediction, lesson) in stored["consulted"].items()
        }
        return cls(path, consulted, stored["student"], stored["audit"] and Audit(**stored["audit"]))

    def save(self, only_if_due: bool = False) -> None:
        if self.path is None or (only_if_due and time.monotonic() - self._saved_at < _SECONDS_BETWEEN_SAVES):
            return
        consulted = {
            key: (asdict(answer.prediction), None if answer.lesson is None else answer.lesson.tolist())
            for key, answer in self.consulted.items()
        }
        stored = {"consulted": consulted, "student": self.student, "audit": self.audit and asdict(self.audit)}
        with whole_file(self.path) as temporary, temporary.open("wb") as file:
            torch.save(stored, file)
        self._saved_at = time.monotonic()
