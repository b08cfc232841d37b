"""Classifies a whole table, in flat memory."""

import logging
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator

from .. import progress
from ..bulk.record import BulkRecord
from ..bulk.routing import Bulk, Teacher
from ..checkpoints.bundled import DEFAULT_MODEL
from ..classifier import Classifier
from ..formats.profile import ColumnType
from ..formats.table import NameGiver, Row
from ..inference.engine import Engine
from ..inference.prediction import Prediction, output_columns
from ..inference.reading import Request
from .plan import Plan

logger = logging.getLogger(__name__)

_ADVISE_AFTER_SECONDS, _LONG_RUN_HOURS = 15, 1.0


class Job:
    def __init__(self, classifier: Classifier, plan: Plan, teacher: Teacher) -> None:
        classifier.check(plan.evidence, plan.targets if plan.has_targets else None)
        self.classifier, self.plan, self.teacher = classifier, plan, teacher
        self.labels: Counter[str | None] = Counter()  # of the rows given out; None counts those with an error
        self.errors: Counter[str] = Counter()
        self.answered_by: Counter[str | None] = Counter()
        self.mentioned: set[str | None] = set()
        added = output_columns(classifier.labels, classifier.speed == "bulk", plan.evidence, plan.has_targets)
        if plan.target_column == "about":
            del added["about"]
        giver = NameGiver(plan.profile.table.columns)
        self.names = {name: giver.unused(name) for name in added}
        self.types: dict[str, ColumnType] = plan.profile.types | {self.names[name]: added[name] for name in added}
        for name, ours in self.names.items():
            if name != ours:
                logger.warning("The input already has a column %r, so the new one is named %r.", name, ours)

    def results(self) -> Iterator[tuple[Row, Prediction]]:
        """Each row with its prediction, as soon as it is known. Nothing is kept."""
        waiting: deque[Row] = deque()

        def requests() -> Iterator[Request]:
            for row, request in self.plan.rows():
                waiting.append(row)
                yield request

        reader = self.reader(self.plan.requests, self.plan.size, BulkRecord())
        for _, predictions in self.work(reader, requests(), self.plan.size):
            for prediction in predictions:
                yield waiting.popleft(), prediction

    def reader(self, requests: Callable[[], Iterable[Request]], total: int, record: BulkRecord) -> Engine | Bulk:
        if self.classifier.speed != "bulk":
            return self.teacher
        return self.classifier.bulk_reader(self.teacher, requests(), total, self.plan.has_targets, record)

    def work(
        self, reader: Engine | Bulk, requests: Iterable[Request], total: int
    ) -> Iterator[tuple[list[Request], list[Prediction]]]:
        started, done, has_advised = time.monotonic(), 0, False
        with progress.task("Classifying", total) as advance:
            for chunk in reader.chunks(requests):
                yield chunk, reader.predict(chunk, self.plan.evidence)
                advance(len(chunk))
                done += len(chunk)
                if not has_advised and (seconds := time.monotonic() - started) > _ADVISE_AFTER_SECONDS:
                    has_advised = True
                    self._advise(seconds / done * (total - done) / 3600)

    def output_row(self, row: Row, prediction: Prediction) -> Row:
        """Also counts it."""
        self.labels[prediction.label] += 1
        self.answered_by[prediction.answered_by] += 1
        if prediction.error:
            self.errors[prediction.error.partition(":")[0]] += 1
        if prediction.mentions:
            self.mentioned.add(prediction.about if self.plan.targets else None)
        cells = prediction.cells()
        return row | {ours: cells.get(name) for name, ours in self.names.items()}

    def _advise(self, hours: float) -> None:
        quicker = ["--model small"] if self.classifier.checkpoint.name == DEFAULT_MODEL else []
        quicker += {"exact": ["--speed fast", "--speed bulk"], "fast": ["--speed bulk"]}.get(self.classifier.speed, [])
        if hours > _LONG_RUN_HOURS and quicker:
            advice = "About %.1f hours to go. Several times quicker, at a small cost in accuracy: %s."
            logger.warning(advice, hours, ", ".join(quicker))
