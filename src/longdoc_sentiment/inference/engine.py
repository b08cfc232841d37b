"""Runs the full model over a stream of cells, a few seconds' work at a time."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import torch

from ..data.documents import Unreadable, as_text, as_vectors
from ..model.batching import EncodeBatch, encode_segments
from ..model.segmentation import Segment, segment
from .prediction import FULL_MODEL, Prediction

_CHUNK_ROWS = 1024
# Characters times the encoder's size (layers x width²) that two slow cores read in about seven seconds.
_CHUNK_WORK = 96_000 * 12 * 384**2
_GPU_CHUNK_FACTOR = 16
_REMEMBERED_SEGMENTS, _LONGEST_REMEMBERED = 8192, 128


@dataclass
class Reading:
    """One cell on its way through the model."""

    text: str = ""
    error: str | None = None
    segments: list[Segment] = field(default_factory=list)
    vectors: Any = None  # `[segments, width]`
    logits: Any = None  # `[labels]`, calibrated


class Engine:
    def __init__(self, model: Any, encode_batch: EncodeBatch) -> None:
        self.model, self.encode_batch = model, encode_batch
        self.labels: list[str] = [model.config.id2label[index] for index in range(model.config.num_labels)]
        # News repeats itself across articles: bylines, notices, agency copy.
        self._recent: OrderedDict[Segment, Any] = OrderedDict()
        encoder = model.config.encoder_config
        size = encoder.num_hidden_layers * encoder.hidden_size**2 if encoder else 1
        self.chunk_characters = min(_CHUNK_WORK // size, 200_000)
        if model.device.type != "cpu":
            self.chunk_characters *= _GPU_CHUNK_FACTOR

    def chunks(self, numbered: Iterable[tuple[int, Any]]) -> Iterator[dict[int, Any]]:
        """The same input always gives the same chunks, so a run repeats to the last digit."""
        chunk: dict[int, Any] = {}
        size = 0
        for row, cell in numbered:
            chunk[row] = cell
            size += len(cell) if hasattr(cell, "__len__") else 1
            if size >= self.chunk_characters or len(chunk) >= _CHUNK_ROWS:
                yield chunk
                chunk, size = {}, 0
        if chunk:
            yield chunk

    def tokenize(self, cells: Iterable[Any]) -> list[Reading]:
        readings = [self._checked(cell) for cell in cells]
        if texts := [reading for reading in readings if reading.text]:
            tokenizer = self.model.tokenizer
            unknown = tokenizer.unk_token_id
            for reading, ids in zip(texts, tokenizer.encode_documents([own.text for own in texts]), strict=True):
                reading.segments = segment(ids, self.model.config)
                if all(token == unknown for token in chain.from_iterable(reading.segments)):
                    reading.error = "no characters that the model knows"
        return readings

    def tokenize_ahead(self, chunks: Iterable[dict[int, Any]]) -> Iterator[dict[int, Reading]]:
        """The next chunk is tokenized in a thread while the caller encodes this one."""
        return _ahead(lambda chunk: dict(zip(chunk, self.tokenize(chunk.values()), strict=True)), chunks)

    @torch.no_grad()
    def read(self, readings: Iterable[Reading]) -> None:
        """Fills in the vectors and logits of those without an error."""
        good = [reading for reading in readings if reading.error is None]
        if not good:
            return
        documents = [reading.segments for reading in good]
        if self.model.longdoc.encoder is not None:
            vectors = self._vectors(list(chain.from_iterable(documents)))
            for reading, own in zip(good, vectors.split(list(map(len, documents))), strict=True):
                reading.vectors = own
        logits = self.model.classify([reading.vectors for reading in good], documents).cpu()
        for reading, own in zip(good, logits, strict=True):
            reading.logits = own
            if not own.isfinite().all():
                reading.error = "the model gave no finite score"

    def prediction(self, reading: Reading, answered_by: str = FULL_MODEL, evidence: str | None = None) -> Prediction:
        if reading.error is not None:
            return Prediction(error=reading.error)
        values = reading.logits.softmax(dim=-1).tolist()
        return Prediction.of(self.labels, values, answered_by=answered_by, evidence=evidence)

    def _checked(self, cell: Any) -> Reading:
        try:
            if self.model.longdoc.encoder is not None:
                return Reading(as_text(cell))
            vectors = as_vectors(cell, self.model.config.vector_size)
            return Reading(vectors=torch.from_numpy(vectors).to(self.model.device))
        except Unreadable as problem:
            return Reading(error=str(problem))

    def _vectors(self, segments: list[Segment]) -> torch.Tensor:
        config, device = self.model.config, self.model.device
        vectors = torch.empty(len(segments), config.vector_size, device=device, dtype=self.model.dtype)
        known = [index for index, content in enumerate(segments) if content in self._recent]
        new = [index for index, content in enumerate(segments) if content not in self._recent]
        if known:
            vectors[known] = torch.stack([self._recent[segments[index]] for index in known])
        if new:
            encoded = encode_segments([segments[index] for index in new], self.encode_batch, config, device)
            vectors[new] = encoded.to(vectors.dtype)
        for index in known:
            self._recent.move_to_end(segments[index])
        for index in new[-_REMEMBERED_SEGMENTS:]:
            if len(segments[index]) <= _LONGEST_REMEMBERED:
                self._recent[segments[index]] = vectors[index].clone()
        while len(self._recent) > _REMEMBERED_SEGMENTS:
            self._recent.popitem(last=False)
        return vectors


def _ahead(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    with ThreadPoolExecutor(1) as pool:
        pending = None
        for item in items:
            previous, pending = pending, pool.submit(function, item)
            if previous is not None:
                yield previous.result()
        if pending is not None:
            yield pending.result()
