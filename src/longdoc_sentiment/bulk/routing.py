"""Bulk speed: the full model reads a sample, a student learns from it, and hands back the rows it is unsure of."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from .. import progress
from ..inference.engine import Engine
from ..inference.prediction import STUDENT, Prediction
from ..inference.reading import Reading, Request
from ..storage import digest
from .audit import Audit, audit
from .record import BulkRecord, Consulted
from .student import Student, lesson

logger = logging.getLogger(__name__)

LEAST_ROWS = 1000
_LEAST_LESSONS = 50
_CHUNK_FACTOR = 3  # only some rows of each chunk need the encoder
_CLOSE_CALLS_AT_ONCE, _SAFE_LEAD = 8, 1.5


def sample_size(rows: int, is_taught: bool) -> int:
    return min(round((3 if is_taught else 7) * math.sqrt(rows)), 5000)


def audit_size(rows: int, target: float) -> int:
    """A high target needs more rows: even with no mistake, n rows only prove about 1 - 3/n."""
    return min(max(rows // 20, 250, math.ceil(10 / (1 - target))), 2000, rows // 2)


class Teacher(Engine):
    """The full model, which can also say what it made of each segment."""

    def finish(self, requests: Sequence[Request], readings: list[Reading]) -> list[Prediction]:
        """As `predict`, for requests that are already tokenized."""
        return [reading.prediction(self.labels) for reading in self.read(readings)]

    def consult(self, requests: Sequence[Request]) -> list[Consulted]:
        return [
            Consulted(reading.prediction(self.labels), None if reading.error else lesson(self.model, reading))
            for reading in self.read(self.tokenize(requests))
        ]


class Bulk:
    """`teacher` reads the sample and the rows handed back, perhaps in int8. The audit compares with float32."""

    def __init__(self, teacher: Teacher, record: BulkRecord) -> None:
        self.teacher, self.record = teacher, record
        self.student = None if record.student is None else Student.from_state(teacher.checkpoint, record.student)

    def learn(self, requests: Iterable[Request], total: int, target: float) -> Audit | None:
        """None means that `target` is out of reach, and then `predict` must not be used."""
        if self.record.audit:
            return self.record.audit
        checkpoint = self.teacher.checkpoint
        sizes = sample_size(total, checkpoint.student is not None), audit_size(total, target)
        drawn = np.random.default_rng(0).choice(total, sum(sizes), replace=False).tolist()
        wanted = set(drawn)
        chosen = {row: request for row, request in enumerate(requests) if row in wanted}
        sample, answers = self._consult([chosen[row] for row in drawn[: sizes[0]]], "Reading a sample")
        if len(sample) < _LEAST_LESSONS:
            return None
        if self.student is None:
            documents = [reading.segments for reading in self.teacher.tokenize(sample)]
            lessons = [answer.lesson for answer in answers if answer.lesson is not None]
            with progress.task("Teaching the student", 0):
                self.student = Student.taught(checkpoint, documents, lessons)
            self.record.student = self.student.state()
            self.record.save()
        audited, answers = self._consult([chosen[row] for row in drawn[sizes[0] :]], "Auditing the student")
        if not audited:
            return None
        quick = np.array([list(answer.prediction.probabilities.values()) for answer in answers])
        exact = self._exact_labels(audited, quick)
        probabilities, sureness = self.student.answer([one.segments for one in self.teacher.tokenize(audited)])
        self.record.audit = audit(
            sureness, probabilities.argmax(axis=1) != exact, quick.argmax(axis=1) != exact, target
        )
        self.record.save()
        return self.record.audit

    def chunks(self, requests: Iterable[Request]) -> Iterator[list[Request]]:
        return self.teacher.chunks(requests, _CHUNK_FACTOR)

    def predict(self, requests: Sequence[Request], evidence: bool = False) -> list[Prediction]:
        labels, known = self.teacher.labels, self.record.consulted
        answers = {row: known[key].prediction for row, one in enumerate(requests) if (key := digest(one.cell)) in known}
        readings = {row: reading for row, reading in enumerate(self.teacher.tokenize(requests)) if row not in answers}
        readable = {row: reading for row, reading in readings.items() if reading.error is None}
        if self.student and self.record.audit and readable:
            probabilities, sureness = self.student.answer([reading.segments for reading in readable.values()])
            for (row, reading), values, sure in zip(readable.items(), probabilities.tolist(), sureness, strict=True):
                if sure >= self.record.audit.threshold:
                    reading.probabilities = values
                    answers[row] = reading.prediction(labels, STUDENT)
        hard = [row for row in readings if row not in answers]
        answers.update(
            zip(
                hard, self.teacher.finish([requests[row] for row in hard], [readings[row] for row in hard]), strict=True
            )
        )
        return [answers[row] for row in range(len(requests))]

    def _consult(self, requests: list[Request], description: str) -> tuple[list[Request], list[Consulted]]:
        """Those that the full model can read, and its answers."""
        known = self.record.consulted
        unread = [request for request in requests if digest(request.cell) not in known]
        with progress.task(description, len(unread)) as advance:
            for chunk in self.teacher.chunks(unread):
                known.update(zip((digest(one.cell) for one in chunk), self.teacher.consult(chunk), strict=True))
                self.record.save(only_if_due=True)
                advance(len(chunk))
        readable = [request for request in requests if known[digest(request.cell)].lesson is not None]
        return readable, [known[digest(request.cell)] for request in readable]

    def _exact_labels(self, requests: list[Request], quick: np.ndarray) -> np.ndarray:
        """Rows are read again from the closest call up, until a lead is well past the most that int8 moved one."""
        exact, labels = Engine(self.teacher.checkpoint), quick.argmax(axis=1)
        if self.teacher.is_exact:
            return labels
        logits, drift = np.log(quick.clip(min=1e-30)), 0.0
        leads = np.diff(np.sort(logits, axis=1)[:, -2:], axis=1)[:, 0]
        order = np.argsort(leads)
        for start in range(0, len(order), _CLOSE_CALLS_AT_ONCE):
            group = order[start : start + _CLOSE_CALLS_AT_ONCE]
            if start and leads[group[0]] > _SAFE_LEAD * drift:
                break
            readings = exact.read(exact.tokenize([requests[row] for row in group]))
            again = np.log(np.clip([reading.probabilities for reading in readings], 1e-30, None))
            first, second = np.argsort(-logits[group], axis=1).T[:2, :, None]
            moved = np.take_along_axis(again, first, 1) - np.take_along_axis(again, second, 1) - leads[group, None]
            labels[group], drift = again.argmax(axis=1), max(drift, np.abs(moved).max())
        return labels
