"""Classifies texts for the page and the API, within their limits."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch

from ..classifier import Classifier
from ..errors import InputError
from ..inference.engine import Engine
from ..inference.evidence import Explanation
from ..inference.reading import Request
from ..model.batching import Batch

MAX_TEXT_CHARACTERS, MAX_REQUEST_CHARACTERS, MAX_REQUEST_TEXTS = 200_000, 1_000_000, 1000
USE_THE_COMMAND = "For more, use the predict command."
_SHORT_CHARACTERS = 10_000


class TooLarge(InputError):
    """Past a limit on size."""


class Abandoned(Exception):
    """The client has left."""


class Service:
    """Short texts, long texts and files each have a lane, so that none waits behind a slower kind."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier
        self._lanes = {name: threading.Lock() for name in ("short", "long", "files")}

    @contextmanager
    def engine(self, lane: str, has_left: threading.Event) -> Iterator[Engine]:
        """Waits its turn. Once `has_left` is set, it gives up before the next batch."""
        while not self._lanes[lane].acquire(timeout=0.2):
            if has_left.is_set():
                raise Abandoned
        try:
            encode_batch = self.classifier.engine().encode_batch

            def unless_left(batch: Batch) -> torch.Tensor:
                if has_left.is_set():
                    raise Abandoned
                return encode_batch(batch)

            yield Engine(self.classifier.checkpoint, unless_left)
        finally:
            self._lanes[lane].release()

    def explain(self, requests: Sequence[Request], has_left: threading.Event) -> list[Explanation]:
        lengths = [len(request.cell) if isinstance(request.cell, str) else 0 for request in requests]
        if (longest := max(lengths, default=0)) > MAX_TEXT_CHARACTERS:
            raise TooLarge(
                f"The text has {longest:,} characters; the limit is {MAX_TEXT_CHARACTERS:,}. {USE_THE_COMMAND}"
            )
        if len(requests) > MAX_REQUEST_TEXTS or sum(lengths) > MAX_REQUEST_CHARACTERS:
            raise TooLarge(
                f"A request may have {MAX_REQUEST_TEXTS:,} texts and {MAX_REQUEST_CHARACTERS:,} characters. "
                + USE_THE_COMMAND
            )
        targets = {str(request.target) for request in requests if request.target is not None}
        self.classifier.check(False, targets or None)
        with self.engine("short" if sum(lengths) <= _SHORT_CHARACTERS else "long", has_left) as engine:
            return engine.explain(requests)
