"""Runs the full model: requests to tokens, tokens to segment vectors, and vectors to predictions."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence, Sized
from itertools import chain

import numpy as np
import torch

from ..checkpoints.pairs import Checkpoint
from ..data.documents import as_target, as_text, as_vectors
from ..model.batching import EncodeBatch, encode_segments
from ..model.mentions import target_pattern
from ..model.segmentation import Segment, segment
from ..runtimes.devices import turn_on
from .evidence import Explanation, passages
from .prediction import NOT_MENTIONED, Prediction
from .reading import Reading, Request

_CHUNK_ROWS = 1024
# Characters times the encoder's size (layers x width²) that two slow cores read in about seven seconds.
_CHUNK_WORK = 96_000 * 12 * 384**2
_GPU_CHUNK_FACTOR = 16
_TARGET_CHUNK_FACTOR = 8  # only the sentences with a mention are encoded
_REMEMBERED_SEGMENTS, _LONGEST_REMEMBERED = 8192, 128


class Engine:
    """It remembers the vectors of recent sentences, so it is made for one run, in which the model must not change."""

    def __init__(self, checkpoint: Checkpoint, encode_batch: EncodeBatch | None = None) -> None:
        self.checkpoint, self.model, self.labels = checkpoint, checkpoint.model, checkpoint.model.config.labels
        self.encode_batch = encode_batch or self.model.longdoc.encode_batch
        # News repeats itself across articles: bylines, notices, agency copy.
        self._recent: OrderedDict[Segment, np.ndarray] = OrderedDict()
        encoder = self.model.config.encoder_config
        size = encoder.num_hidden_layers * encoder.hidden_size**2 if encoder else 1
        factor = 1 if self.model.device.type == "cpu" else _GPU_CHUNK_FACTOR
        self.chunk_characters = factor * min(_CHUNK_WORK // size, 200_000)

    @property
    def is_exact(self) -> bool:
        return self.encode_batch == self.model.longdoc.encode_batch

    def switch_to(self, encode_batch: EncodeBatch) -> None:
        self.encode_batch = encode_batch
        self._recent.clear()

    def chunks(self, requests: Iterable[Request], factor: int = 1) -> Iterator[list[Request]]:
        """A few seconds' work each. The same input gives the same chunks, so a run repeats to the last digit."""
        chunk: list[Request] = []
        size = 0
        for request in requests:
            chunk.append(request)
            length = len(request.cell) if isinstance(request.cell, Sized) else 1
            size += length if request.target is None else length // _TARGET_CHUNK_FACTOR
            if size >= factor * self.chunk_characters or len(chunk) >= factor * _CHUNK_ROWS:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk

    def predict(self, requests: Sequence[Request], evidence: bool = False) -> list[Prediction]:
        readings = self.read(self.tokenize(requests))
        if not evidence:
            return [reading.prediction(self.labels) for reading in readings]
        strongest = (self._explanation(reading).strongest(1) for reading in readings)
        return [
            reading.prediction(self.labels, evidence=best[0].text if best else None)
            for reading, best in zip(readings, strongest, strict=True)
        ]

    def explain(self, requests: Sequence[Request]) -> list[Explanation]:
        return list(map(self._explanation, self.read(self.tokenize(requests))))

    def _explanation(self, reading: Reading) -> Explanation:
        with turn_on(self.model.device):
            found = passages(self.checkpoint, reading) if reading.text and reading.error is None else []
        return Explanation(reading.text, reading.prediction(self.labels), found)

    def tokenize(self, requests: Sequence[Request]) -> list[Reading]:
        readings = [self._checked(request) for request in requests]
        texts = [reading for reading in readings if reading.text and reading.error is None]
        if not texts:
            return readings
        tokenizer, config = self.checkpoint.encoder.tokenizer, self.model.config
        unknown, mark = tokenizer.unk_token_id, config.mention_token_id
        encoded = tokenizer.encode_documents([one.text for one in texts], [one.target for one in texts])
        for reading, ids in zip(texts, encoded, strict=True):
            if reading.target is not None and ids[1:-1] == [mark, mark]:
                reading.mentions, reading.error = 0, NOT_MENTIONED
                continue
            reading.mentions = None if reading.target is None or mark is None else ids.count(mark) // 2
            reading.segments = segment(ids, config)
            if all(token == unknown for token in chain.from_iterable(reading.segments)):
                reading.error = "no characters that the model knows"
        return readings

    @torch.no_grad()
    def read(self, readings: list[Reading]) -> list[Reading]:
        """Fills in the vectors and probabilities of those without an error."""
        good = [reading for reading in readings if reading.error is None]
        if not good:
            return readings
        documents = [reading.segments for reading in good]
        with turn_on(self.model.device):
            if self.checkpoint.tokenizer is not None:
                encoded = self._vectors(list(chain.from_iterable(documents)))
                for reading, vectors in zip(good, encoded.split(list(map(len, documents))), strict=True):
                    reading.vectors = vectors
            logits = self.model.classify([reading.vectors for reading in good], documents).cpu()
        is_finite = logits.isfinite().all(dim=-1).tolist()
        for reading, values, has_score in zip(good, logits.softmax(dim=-1).tolist(), is_finite, strict=True):
            reading.probabilities = values
            reading.error = None if has_score else "the model gave no finite score"
        return readings

    def _checked(self, request: Request) -> Reading:
        reading = Reading()
        try:
            if self.checkpoint.tokenizer is None:
                vectors = as_vectors(request.cell, self.model.config.vector_size)
                return Reading(segments=[()] * len(vectors), vectors=torch.from_numpy(vectors).to(self.model.device))
            if request.target is not None:
                reading.target = as_target(request.target)
                target_pattern(reading.target)
            reading.text = as_text(request.cell)
        except ValueError as problem:
            reading.error = str(problem)
        return reading

    def _vectors(self, segments: list[Segment]) -> torch.Tensor:
        config, device = self.model.config, self.model.device
        vectors = np.empty((len(segments), config.vector_size), dtype=np.float32)
        new = []
        for index, content in enumerate(segments):
            if content in self._recent:
                vectors[index] = self._recent[content]
                self._recent.move_to_end(content)
            else:
                new.append(index)
        if new:
            vectors[new] = encode_segments([segments[index] for index in new], self.encode_batch, config, device).cpu()
        for index in new[-_REMEMBERED_SEGMENTS:]:
            if len(segments[index]) <= _LONGEST_REMEMBERED:
                self._recent[segments[index]] = vectors[index].copy()
        while len(self._recent) > _REMEMBERED_SEGMENTS:
            self._recent.popitem(last=False)
        return torch.from_numpy(vectors).to(device, self.model.dtype)
