"""Spreads the full model's work over the processes of `accelerate launch`. The first leads, and the others serve."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from ..bulk.record import Consulted
from ..bulk.routing import Teacher
from ..classifier import Classifier
from ..inference.prediction import Prediction
from ..inference.reading import Reading, Request
from ..model.batching import EncodeBatch
from ..processes import from_all_processes, process_count, process_index


@dataclass(frozen=True)
class _Order:
    requests: Sequence[Request]
    is_exact: bool
    evidence: bool = False
    for_lessons: bool = False


class _Leader(Teacher):
    def __init__(self, classifier: Classifier, encode_batch: EncodeBatch) -> None:
        super().__init__(classifier.checkpoint, encode_batch)
        self.chunk_characters *= process_count()

    def predict(self, requests: Sequence[Request], evidence: bool = False) -> list[Prediction]:
        return [answer.prediction for answer in self._share(_Order(requests, self.is_exact, evidence))]

    def finish(self, requests: Sequence[Request], readings: list[Reading]) -> list[Prediction]:
        return self.predict(requests)

    def consult(self, requests: Sequence[Request]) -> list[Consulted]:
        return self._share(_Order(requests, self.is_exact, for_lessons=True))

    def _share(self, order: _Order) -> list[Consulted]:
        from_all_processes(order)
        parts = from_all_processes(_carry_out(self, order))
        return [parts[row % len(parts)][row // len(parts)] for row in range(len(order.requests))]


@contextmanager
def leading(classifier: Classifier) -> Iterator[Teacher]:
    """The full model, on all processes. However the block ends, the others are then let go."""
    encode_batch = classifier.engine().encode_batch
    try:
        yield _Leader(classifier, encode_batch) if process_count() > 1 else Teacher(classifier.checkpoint, encode_batch)
    finally:
        from_all_processes(None)


def serve(classifier: Classifier) -> None:
    @cache
    def teacher(is_exact: bool) -> Teacher:
        return Teacher(classifier.checkpoint, None if is_exact else classifier.quickest_encoder())

    while order := from_all_processes(None)[0]:
        from_all_processes(_carry_out(teacher(order.is_exact), order))


def _carry_out(teacher: Teacher, order: _Order) -> list[Consulted]:
    """This process's part: every nth request."""
    part = order.requests[process_index() :: process_count()]
    if order.for_lessons:
        return Teacher.consult(teacher, part)
    return [Consulted(prediction, None) for prediction in Teacher.predict(teacher, part, order.evidence)]
