"""The Python interface to a trained model."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import replace
from pathlib import Path
from typing import overload

import torch

from . import progress
from .bulk.audit import Audit
from .bulk.record import BulkRecord
from .bulk.routing import LEAST_ROWS, Bulk, Teacher
from .checkpoints.loading import load_checkpoint
from .checkpoints.pairs import Checkpoint
from .data.documents import plain_cell
from .errors import InputError, first_line
from .inference.engine import Engine
from .inference.evidence import Explanation
from .inference.prediction import Prediction
from .inference.reading import Request
from .model import LongDocForSequenceClassification, LongDocTokenizer
from .model.batching import EncodeBatch
from .model.mentions import target_pattern
from .runtimes.devices import chosen_device
from .runtimes.fast import FastRuntime

logger = logging.getLogger(__name__)

SPEEDS = ("exact", "fast", "bulk")
About = str | Iterable[object] | None


class Classifier:
    """Classifies whole documents.

    Args:
        model: A classifier of this package. `from_pretrained` loads one by name.
        tokenizer: By default, the model's own.
        speed: `exact`; `fast`, in int8; or `bulk`, which teaches a cheap student on each large input.
        device: By default, a GPU if there is one.
        agreement: For `bulk`: the share of rows that must get the label of `exact`.
    """

    def __init__(
        self,
        model: LongDocForSequenceClassification | Checkpoint,
        tokenizer: LongDocTokenizer | None = None,
        speed: str = "exact",
        device: str | torch.device | None = None,
        agreement: float = 0.9,
    ) -> None:
        if speed not in SPEEDS:
            raise InputError(f"speed is {speed!r}; choose one of {', '.join(SPEEDS)}.")
        if not 0 < agreement < 1:
            raise InputError(f"agreement is {agreement}; it must be between 0 and 1, such as 0.9.")
        checkpoint = model if isinstance(model, Checkpoint) else Checkpoint(model, model.tokenizer)
        self.checkpoint = checkpoint if tokenizer is None else replace(checkpoint, tokenizer=tokenizer)
        if self.tokenizer is None and self.model.longdoc.encoder is not None:
            raise InputError("This model has no tokenizer attached. Pass one: Classifier(model, tokenizer).")
        try:
            self.model.to(chosen_device(device)).eval()
        except (RuntimeError, AssertionError) as error:
            raise InputError(f"Cannot use the device {device!r}: {first_line(error)}") from None
        self.speed, self.agreement = speed, agreement
        self.audit: Audit | None = None  # of the latest run at bulk speed
        self._fast: FastRuntime | None = None
        self.engine()  # a model that cannot run at this speed is refused now

    @classmethod
    def from_pretrained(
        cls,
        name: str | Path | None = None,
        speed: str = "exact",
        device: str | torch.device | None = None,
        agreement: float = 0.9,
        revision: str | None = None,
    ) -> "Classifier":
        """Loads a model, and never runs code that came with it.

        Args:
            name: `bundled` (the default), `small`, a folder, or a Hub repository: ours, or a stock classifier.
            speed, device, agreement: As for the class.
            revision: Of a Hub repository.
        """
        return cls(load_checkpoint(name, revision), speed=speed, device=device, agreement=agreement)

    @property
    def model(self) -> LongDocForSequenceClassification:
        return self.checkpoint.model

    @property
    def tokenizer(self) -> LongDocTokenizer | None:
        return self.checkpoint.tokenizer

    @property
    def labels(self) -> list[str]:
        return self.model.config.labels

    @overload
    def predict(self, texts: str, evidence: bool = False, about: About = None) -> Prediction: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, texts: Iterable[object], evidence: bool = False, about: About = None) -> list[Prediction]: ...
    def predict(
        self, texts: Iterable[object], evidence: bool = False, about: About = None
    ) -> Prediction | list[Prediction]:
        """One prediction for a string; for any other iterable, a list with one for each item, in order.

        Args:
            texts: An item that is no text gets a prediction with an `error`.
            evidence: Whether to add the strongest passage of each.
            about: A target, such as `"Acme|Acme Corp"`, or a column with one for each text.
        """
        predictions = list(self.stream(texts, evidence, about))
        return predictions[0] if isinstance(texts, str) else predictions

    def stream(self, texts: Iterable[object], evidence: bool = False, about: About = None) -> Iterator[Prediction]:
        """As `predict`, lazily and in flat memory. Bulk speed samples the whole input, so it first makes a list."""
        self.check(evidence, [about] if isinstance(about, str) else None if about is None else [])
        requests: Iterable[Request] = _requests(texts, about)
        reader: Engine | Bulk = self.engine()
        if self.speed == "bulk":
            requests = list(requests)
            reader = self.bulk_reader(
                Teacher(self.checkpoint), requests, len(requests), about is not None, BulkRecord()
            )
        with progress.task("Classifying", len(texts) if isinstance(texts, Sized) else 0) as advance:
            for chunk in reader.chunks(requests):
                yield from reader.predict(chunk, evidence)
                advance(len(chunk))

    def explain(self, text: str, about: str | None = None) -> Explanation:
        """The prediction, and each sentence or window with its signed share of the decision.

        Args:
            text: One document. The passages' offsets point into it.
            about: A target. Only the passages that mention it then count.
        """
        self.check(False, None if about is None else [about])
        return self.engine().explain([Request(text, about)])[0]

    def check(self, evidence: bool, targets: Iterable[str] | None) -> None:
        """Refuses what this model cannot answer. `targets` is None for the overall tone."""
        if evidence and (self.speed == "bulk" or self.tokenizer is None):
            raise InputError("Evidence needs the full model to read each text, so use speed exact or fast, on texts.")
        if targets is not None:
            self.checkpoint.check_reads_targets()
        elif self.model.config.mention_token_id is not None and self.model.scorer is None:
            raise InputError(f"{self.checkpoint.name} was trained only for targets. Name one with --about, or about=.")
        for target in targets or ():
            try:
                target_pattern(target)
            except ValueError as error:
                raise InputError(str(error)) from None

    def engine(self) -> Engine:
        """The full model, for one run."""
        if self.model.training:
            self.model.eval()
        return Engine(self.checkpoint, self._fast_encoder() if self.speed == "fast" and self.tokenizer else None)

    def bulk_reader(
        self, teacher: Teacher, requests: Iterable[Request], total: int, has_targets: bool, record: BulkRecord
    ) -> Engine | Bulk:
        """A student that has learned from `requests` and passed its audit or, failing that, the full model."""
        self.audit = None
        if total < LEAST_ROWS or self.tokenizer is None:
            logger.info("A student would save nothing on this input, so the full model reads every row.")
            return teacher
        teacher.switch_to(self.quickest_encoder())
        if has_targets:
            logger.info("The student does not read targets, so bulk falls back to the full model at fast speed.")
            return teacher
        bulk = Bulk(teacher, record)
        self.audit = bulk.learn(requests, total, self.agreement)
        if self.audit is None:
            logger.warning("The student could not reach the agreement asked for, so the full model reads every row.")
            teacher.switch_to(self.model.longdoc.encode_batch)
        return teacher if self.audit is None else bulk

    def quickest_encoder(self) -> EncodeBatch:
        try:
            return self._fast_encoder()
        except InputError as reason:
            logger.info("The full model reads its rows in float32. %s", reason)
            return self.model.longdoc.encode_batch

    def _fast_encoder(self) -> EncodeBatch:
        if self._fast is None or self._fast.is_stale:
            self._fast = FastRuntime(self.checkpoint)
        return self._fast.encode_batch

    def __getstate__(self) -> dict[str, object]:
        """The int8 encoder belongs to one machine, and is made or found again where it is needed."""
        return vars(self) | {"_fast": None}


def _requests(texts: Iterable[object], about: About) -> Iterator[Request]:
    if isinstance(texts, bytes | Mapping) or hasattr(texts, "columns") or not isinstance(texts, Iterable):
        raise InputError(f"Pass a string or a column of strings, such as data['text'], not {type(texts).__name__}.")
    cells = map(plain_cell, [texts] if isinstance(texts, str) else texts)
    if about is None or isinstance(about, str):
        return (Request(cell, about) for cell in cells)
    listed, targets = list(cells), [plain_cell(target) for target in about]
    if len(listed) != len(targets):
        raise InputError(
            f"There are {len(listed):,} texts and {len(targets):,} targets. Give `about` one string, with | between "
            "the names of one target, or a column with a target for each text."
        )
    return map(Request, listed, ["" if target is None else target for target in targets])
