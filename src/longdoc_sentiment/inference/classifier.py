"""The Python interface to a trained model."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import torch

from .. import progress
from ..errors import InputError, first_line
from ..processes import from_all_processes
from .devices import best_device
from .engine import Engine, Reading
from .evidence import Explanation, passages
from .journal import Journal
from .loading import load_model
from .prediction import Prediction
from .runtimes import SPEEDS, fast_runtime
from .sharing import shared_work

if TYPE_CHECKING:
    from .bulk import Audit

logger = logging.getLogger(__name__)


class Classifier:
    """Classifies whole documents. One instance serves one thread at a time."""

    def __init__(
        self, model: Any, tokenizer: Any = None, speed: str = "exact", device: Any = None, agreement: float = 0.9
    ) -> None:
        if speed not in SPEEDS:
            raise InputError(f"speed is {speed!r}; choose one of {', '.join(SPEEDS)}.")
        if not 0 < agreement < 1:
            raise InputError(f"agreement is {agreement}; it must be between 0 and 1, such as 0.9.")
        if tokenizer is not None:
            model.tokenizer = tokenizer
        if model.tokenizer is None and model.longdoc.encoder is not None:
            raise InputError("This model has no tokenizer attached. Pass one: Classifier(model, tokenizer).")
        try:
            self.model = model.to(torch.device(device or best_device())).eval()
        except (RuntimeError, AssertionError) as error:
            raise InputError(f"Cannot use the device {device!r}: {first_line(error)}") from None
        self.speed, self.agreement = speed, agreement
        is_fast = speed == "fast" and model.longdoc.encoder is not None
        self.engine = Engine(self.model, fast_runtime(self.model) if is_fast else self.model.longdoc.encode_batch)
        self.audit: Audit | None = None  # of the latest run at bulk speed

    @classmethod
    def from_pretrained(
        cls,
        name: str | Path | None = None,
        speed: str = "exact",
        device: Any = None,
        agreement: float = 0.9,
        revision: str | None = None,
    ) -> "Classifier":
        """From a folder or a Hub repository; with no name, the bundled model."""
        return cls(load_model(name, revision), speed=speed, device=device, agreement=agreement)

    @property
    def labels(self) -> list[str]:
        return self.engine.labels

    @property
    def tokenizer(self) -> Any:
        return self.model.tokenizer

    @overload
    def predict(self, texts: str, evidence: bool = False) -> Prediction: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, texts: Iterable[Any], evidence: bool = False) -> list[Prediction]: ...
    def predict(self, texts: Any, evidence: bool = False) -> Any:
        """One prediction for a string; for any other iterable, a list with one for each item, in order."""
        predictions = list(self.stream(texts, evidence))
        return predictions[0] if isinstance(texts, str) else predictions

    def stream(self, texts: Iterable[Any], evidence: bool = False) -> Iterator[Prediction]:
        """As `predict`, lazily and in flat memory. Bulk speed samples the whole input, so it first makes a list."""
        if isinstance(texts, bytes | Mapping) or hasattr(texts, "columns") or not isinstance(texts, Iterable):
            raise InputError(f"Pass a string or a column of strings, such as data['text'], not {type(texts).__name__}.")
        cells: Any = [texts] if isinstance(texts, str) else list(texts) if self.speed == "bulk" else texts
        with closing(Journal()) as journal:
            for chunk in self.work(lambda: cells, len(cells) if hasattr(cells, "__len__") else 0, journal, evidence):
                yield from chunk.values()

    def explain(self, text: str) -> Explanation:
        """The prediction, and each sentence or window with its signed share of the decision."""
        (reading,) = self.engine.tokenize([text])
        self.engine.read([reading])
        found = passages(self.model, reading) if reading.text and reading.error is None else []
        return Explanation(text if isinstance(text, str) else "", self.engine.prediction(reading), found)

    def work(
        self, cells: Callable[[], Iterable[Any]], total: int, journal: Journal, evidence: bool, share: bool = False
    ) -> Iterator[dict[int, Prediction]]:
        """Predictions by row, a chunk at a time, for the rows that `journal` lacks."""
        if evidence and (self.speed == "bulk" or self.model.longdoc.encoder is None):
            raise InputError("Evidence needs the full model to read each text, so use speed exact or fast, on texts.")

        def answer(readings: dict[int, Reading]) -> dict[int, Prediction]:
            self.engine.read(readings.values())
            return {row: self._prediction(reading, evidence) for row, reading in readings.items()}

        bulk = self._learned_bulk(cells, total, journal, share) if self.speed == "bulk" else None
        done = from_all_processes(len(journal))[0] if share else len(journal)
        with progress.task("Classifying", total - done) as advance:
            numbered = islice(enumerate(cells()), done, None)
            engine, work = (bulk.engine, bulk.answer) if bulk else (self.engine, answer)
            for chunk in shared_work(engine, numbered, work, share):
                yield chunk
                advance(len(chunk))

    def _prediction(self, reading: Reading, evidence: bool) -> Prediction:
        found = passages(self.model, reading) if evidence and reading.error is None else []
        return self.engine.prediction(reading, evidence=max(found, key=lambda own: own.share).text if found else None)

    def _learned_bulk(self, cells: Callable[[], Iterable[Any]], total: int, journal: Journal, share: bool) -> Any:
        from .bulk import LEAST_ROWS, Bulk  # SciPy would add to every other start-up

        self.audit = None
        if total < LEAST_ROWS or self.model.longdoc.encoder is None:
            logger.info("A student would save nothing on this input, so the full model reads every row.")
            return None
        try:
            encode_batch = fast_runtime(self.model)
        except InputError as reason:
            logger.info("The full model reads its rows in float32. %s", reason)
            encode_batch = self.engine.encode_batch
        bulk = Bulk(Engine(self.model, encode_batch), self.engine, self.agreement, journal, share)
        bulk.learn(cells, total)
        self.audit = bulk.audit
        if bulk.audit is None:
            logger.warning("The student could not reach the agreement asked for, so the full model reads every row.")
            return None
        return bulk
