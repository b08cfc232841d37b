"""Bulk speed: the full model reads a sample, a student learns from it, and hands back the rows it is unsure of."""

import json
import logging
import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.stats import beta

from .. import progress
from ..processes import from_all_processes
from .engine import Engine, Reading
from .journal import Journal
from .prediction import STUDENT, Prediction
from .sharing import shared_work
from .student import Student, lessons, teach

logger = logging.getLogger(__name__)

LEAST_ROWS = 1000
_AUDITS = 3
_LEAST_LESSONS = 50
_CHUNK_FACTOR = 3
_CONFIDENCE = 0.975  # that the true agreement reaches the target, given the rows that the threshold is chosen on


@dataclass(frozen=True)
class Audit:
    """How often the answer that bulk speed gives is the full model's, on random rows that played no other part."""

    rows: int
    agreement: float
    interval: tuple[float, float]


def sample_size(rows: int) -> int:
    return min(round(7 * math.sqrt(rows)), 5000)


def audit_size(rows: int) -> int:
    return min(max(rows // 20, 150), 1000)


class Bulk:
    def __init__(self, engine: Engine, target: float, journal: Journal, share: bool) -> None:
        self.engine, self.target, self.journal, self.share = engine, target, journal, share
        self.notes = self._first(journal.notes())
        self.student: Student | None = None
        self.threshold = math.inf
        self.audit: Audit | None = None

    def _first(self, value: Any) -> Any:
        """The first process's value, so that all take the same path."""
        return from_all_processes(value)[0] if self.share else value

    def learn(self, cells: Callable[[], Iterable[Any]], total: int) -> None:
        self._learn(cells, total)
        if self.audit is not None:  # only some rows of each chunk now need the encoder
            self.engine.chunk_characters *= _CHUNK_FACTOR

    def _learn(self, cells: Callable[[], Iterable[Any]], total: int) -> None:
        if "routing" in self.notes:
            self.threshold, audit = json.loads(self.notes["routing"])
            self.student, self.audit = Student.from_bytes(self.notes["student"]), audit and Audit(**audit)
            return
        sizes = [sample_size(total), *[audit_size(total)] * _AUDITS]
        drawn = np.random.default_rng(0).choice(total, min(total, sum(sizes)), replace=False)
        wanted = set(drawn.tolist())
        chosen = {row: cell for row, cell in enumerate(cells()) if row in wanted}
        sample, *audits = ({row: chosen[row] for row in own.tolist()} for own in np.split(drawn, np.cumsum(sizes)[:-1]))

        documents, labels, scores = self._consult(sample, "Reading a sample")
        if len(documents) < _LEAST_LESSONS:
            return
        self.student, logits, sureness = teach(self.engine.model, documents, scores)
        self.threshold = choose_threshold(sureness, logits.argmax(dim=1).numpy() != labels, self.target)
        for rows in audits:
            if self._first(self._passes_audit(self.student, rows)):
                break
        else:
            self.threshold, self.audit = math.inf, None
        routing = json.dumps([self.threshold, self.audit and asdict(self.audit)])
        self.journal.note({"student": self.student.to_bytes(), "routing": routing})

    def answer(self, readings: dict[int, Reading]) -> dict[int, Prediction]:
        notes = {row: self.notes[key] for row in readings if (key := f"row {row}") in self.notes}
        answers = {row: Prediction(**json.loads(note)[0]) for row, note in notes.items()}
        open_rows = [row for row, reading in readings.items() if row not in answers and reading.error is None]
        if self.student is not None and open_rows:
            logits, sureness = self.student.answer(self.engine.model, [readings[row].segments for row in open_rows])
            for row, own, sure in zip(open_rows, logits, sureness, strict=True):
                if sure >= self.threshold:
                    answers[row] = self.engine.prediction(Reading(logits=own), STUDENT)
        self.engine.read(reading for row, reading in readings.items() if row not in answers)
        return {row: answers.get(row) or self.engine.prediction(reading) for row, reading in readings.items()}

    def _passes_audit(self, student: Student, rows: dict[int, Any]) -> bool:
        documents, labels, _ = self._consult(rows, "Auditing the student")
        if not documents:
            return False
        logits, sureness = student.answer(self.engine.model, documents)
        wrong = logits.argmax(dim=1).numpy() != labels
        count, mistakes = len(wrong), int((wrong & (sureness >= self.threshold)).sum())
        interval = (
            float(_least_agreement(mistakes, count, 0.975)),
            1 - float(_least_agreement(count - mistakes, count, 0.975)),
        )
        self.audit = Audit(count, 1 - mistakes / count, interval)
        if self.audit.agreement >= self.target:
            return True
        logger.info("The audit found %.1f%% agreement, so more rows go to the full model.", 100 * self.audit.agreement)
        self.threshold = max(self.threshold, choose_threshold(sureness, wrong, self.target))
        return False

    def _consult(self, cells: dict[int, Any], description: str) -> tuple[list[Any], np.ndarray, list[Any]]:
        """The segments, and the full model's label and lessons, for each readable cell."""

        def read(readings: dict[int, Reading]) -> dict[int, str]:
            self.engine.read(readings.values())
            return {
                row: json.dumps([asdict(self.engine.prediction(own)), own.error or lessons(self.engine.model, own)])
                for row, own in readings.items()
            }

        unread = [(row, cell) for row, cell in cells.items() if f"row {row}" not in self.notes]
        with progress.task(description, len(unread)) as advance:
            for results in shared_work(self.engine, unread, read, self.share):
                notes = {f"row {row}": note for row, note in results.items()}
                self.journal.note(notes)
                self.notes |= notes
                advance(len(notes))
        known = {row: note for row in cells if (note := json.loads(self.notes[f"row {row}"]))[0]["error"] is None}
        documents = [reading.segments for reading in self.engine.tokenize(cells[row] for row in known)]
        labels = np.array([self.engine.labels.index(prediction["label"]) for prediction, _ in known.values()])
        return documents, labels, [scores for _, scores in known.values()]


def choose_threshold(sureness: np.ndarray, wrong: np.ndarray, target: float) -> float:
    """The least sureness at which the student may answer. Rows handed back agree by definition."""
    order = np.argsort(-sureness)
    enough = _least_agreement(np.cumsum(wrong[order]), len(wrong), _CONFIDENCE) >= target
    allowed = sureness[order][enough & (sureness[order] >= 0)]
    return float(allowed[-1]) if len(allowed) else math.inf


def _least_agreement(mistakes: Any, count: int, confidence: float) -> np.ndarray:
    """The Clopper-Pearson lower bound."""
    return np.nan_to_num(beta.ppf(1 - confidence, count - mistakes, mistakes + 1))
