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
_CLOSE_CALLS_AT_ONCE, _SAFE_LEAD = 4, 10
_CONFIDENCE = 0.975  # of a lower bound on agreement: the threshold is chosen by it, and two make a 95% interval


@dataclass(frozen=True)
class Audit:
    """How often bulk speed gives the label of exact speed, judged on random rows that the student never saw."""

    rows: int
    agreement: float
    interval: tuple[float, float]

    @classmethod
    def of(cls, wrong: np.ndarray) -> "Audit":
        count, mistakes = len(wrong), float(wrong.sum())
        low, high = _least_agreement(mistakes, count), 1 - _least_agreement(count - mistakes, count)
        return cls(count, 1 - mistakes / count, (float(low), float(high)))


def sample_size(rows: int) -> int:
    return min(round(7 * math.sqrt(rows)), 5000)


def audit_size(rows: int) -> int:
    return min(max(rows // 20, 150), 1000)


class Bulk:
    """`engine` reads the sample and the rows handed back, perhaps in int8. `exact` is what the audit compares with."""

    def __init__(self, engine: Engine, exact: Engine, target: float, journal: Journal, share: bool) -> None:
        self.engine, self.exact, self.target, self.journal, self.share = engine, exact, target, journal, share
        self.notes = self._first(journal.notes())
        self.student: Student | None = None
        self.threshold = 0.0
        self.audit: Audit | None = None

    def _first(self, value: Any) -> Any:
        """The first process's value, so that all take the same path."""
        return from_all_processes(value)[0] if self.share else value

    def learn(self, cells: Callable[[], Iterable[Any]], total: int) -> None:
        """Leaves `audit` as None if the target is out of reach, and then `answer` must not be used."""
        self._learn(cells, total)
        self.engine.chunk_characters *= _CHUNK_FACTOR  # only some rows of each chunk now need the encoder

    def _learn(self, cells: Callable[[], Iterable[Any]], total: int) -> None:
        if "routing" in self.notes:
            self.threshold, audit = json.loads(self.notes["routing"])
            self.student = Student.from_bytes(self.engine.model, self.notes["student"])
            self.audit = audit and Audit(**audit)
            return
        sizes = [sample_size(total), *[audit_size(total)] * _AUDITS]
        drawn = np.random.default_rng(0).choice(total, min(total, sum(sizes)), replace=False)
        wanted = set(drawn.tolist())
        chosen = {row: cell for row, cell in enumerate(cells()) if row in wanted}
        sample, *audits = ({row: chosen[row] for row in own.tolist()} for own in np.split(drawn, np.cumsum(sizes)[:-1]))

        documents, labels, scores = self._consult(sample, "Reading a sample", self._lessons)
        if len(documents) < _LEAST_LESSONS:
            return
        self.student, logits, sureness = teach(self.engine.model, documents, scores, self.notes, self.journal.note)
        wrong, unread = logits.argmax(dim=1).numpy() != labels, total - len(sample)
        for rows in audits:
            unread -= len(rows)
            if self._first(self._passes_audit(self.student, rows, sureness, wrong, unread / total)):
                break
        else:
            self.audit = None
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

    def _passes_audit(
        self, student: Student, rows: dict[int, Any], sureness: np.ndarray, wrong: np.ndarray, unread: float
    ) -> bool:
        """Raises the threshold as far as needed. `sureness` and `wrong` are cross-validated on the sample.

        The student's mistakes fall only on the `unread` share of the archive: the full model has answered the rest.
        """
        documents, exact, quick = self._consult(rows, "Auditing the student", self._labels_at_both_speeds)
        if not documents:
            return False
        flipped = exact != quick  # int8 changes a few close calls, and they count against the target too
        target = self.target + flipped.mean()
        self.threshold = max(self.threshold, choose_threshold(sureness, unread * wrong, target))
        logits, sureness = student.answer(self.engine.model, documents)
        wrong = logits.argmax(dim=1).numpy() != exact
        self.audit = Audit.of(unread * np.where(sureness >= self.threshold, wrong, flipped) + (1 - unread) * flipped)
        if self.audit.agreement >= self.target:
            return True
        logger.info("The audit found %.1f%% agreement, so more rows go to the full model.", 100 * self.audit.agreement)
        self.threshold = max(self.threshold, choose_threshold(sureness, unread * wrong, target))
        return False

    def _lessons(self, readings: list[Reading]) -> list[Any]:
        self.engine.read(readings)
        return [own.error or lessons(self.engine.model, own) for own in readings]

    def _labels_at_both_speeds(self, readings: list[Reading]) -> list[Any]:
        """Gives the quick labels, and leaves the exact ones in the readings.

        Rows are read again from the closest call up, until a lead is many times the most that int8 moved a logit.
        """
        self.engine.read(readings)
        quick = [own.error or int(own.logits.argmax()) for own in readings]
        if self.engine.encode_batch == self.exact.encode_batch:
            return quick
        waiting, drift = sorted((own for own in readings if own.error is None), key=_lead), 0.0
        while waiting:
            group, waiting = waiting[:_CLOSE_CALLS_AT_ONCE], waiting[_CLOSE_CALLS_AT_ONCE:]
            before = [own.logits for own in group]
            self.exact.read(group)
            drift = max(drift, *(float((own.logits - old).abs().max()) for own, old in zip(group, before, strict=True)))
            if waiting and _lead(waiting[0]) > _SAFE_LEAD * drift:
                break
        return quick

    def _consult(
        self, cells: dict[int, Any], description: str, study: Callable[[list[Reading]], list[Any]]
    ) -> tuple[list[Any], np.ndarray, list[Any]]:
        """For each readable cell: its segments, the full model's label, and what `study` found in reading it."""

        def read(readings: dict[int, Reading]) -> dict[int, str]:
            found = study(list(readings.values()))
            return {
                row: json.dumps([asdict(self.engine.prediction(reading)), own])
                for (row, reading), own in zip(readings.items(), found, strict=True)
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
        return documents, labels, [found for _, found in known.values()]


def choose_threshold(sureness: np.ndarray, wrong: np.ndarray, target: float) -> float:
    """The least sureness at which the student may answer. Rows handed back count as right."""
    order = np.argsort(-sureness)
    enough = _least_agreement(np.cumsum(wrong[order]), len(wrong)) >= target
    allowed = sureness[order][enough & (sureness[order] >= 0)]
    return float(allowed[-1]) if len(allowed) else math.inf


def _lead(reading: Reading) -> float:
    first, second = reading.logits.topk(2).values.tolist()
    return first - second


def _least_agreement(mistakes: Any, count: int) -> np.ndarray:
    """The Clopper-Pearson lower bound."""
    return np.nan_to_num(beta.ppf(1 - _CONFIDENCE, count - mistakes, mistakes + 1))
