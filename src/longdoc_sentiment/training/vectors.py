"""Segment vectors of a frozen encoder, computed once for each document and kept on disk."""

import copy
import logging
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from .. import progress
from ..checkpoints.identity import weights_digest
from ..checkpoints.pairs import Checkpoint
from ..data.documents import Document
from ..data.examples import Examples
from ..model import LongDocForSequenceClassification
from ..model.batching import Batch, encode_segments
from ..model.pooling import encode_batch
from ..model.segmentation import Segment, segment
from ..processes import launch_number
from ..runtimes.devices import mixed_precision
from ..storage import digest

logger = logging.getLogger(__name__)

_DOCUMENTS_AT_ONCE = 64


@dataclass(frozen=True)
class Encoded:
    segments: list[Segment]
    vectors: torch.Tensor  # `[segments, width]`


class VectorCache:
    """The file is named by a hash of the encoder's weights and settings, and each entry by a hash of the document's
    segments. Those are what the text, the tokenizer and the segmentation produce, so a change to any is a new entry.
    """

    def __init__(self, checkpoint: Checkpoint, folder: Path, use_mixed_precision: bool = False) -> None:
        self.checkpoint, self.model, self.config = checkpoint, checkpoint.model, checkpoint.model.config
        self.folder = folder
        if checkpoint.tokenizer is None:
            return
        self.encoder = checkpoint.encoder.model
        self.precision = mixed_precision(self.model.device) if use_mixed_precision else None
        self.pooling = self.config.segment_pooling
        # MultiEmo compares these two poolings, and one pass of the encoder gives both.
        is_multiemo = (
            self.config.aggregation == "bilstm" and self.pooling != "cls" and self.config.mention_token_id is None
        )
        self.poolings = ["mean", "pooler"] if is_multiemo and getattr(self.encoder, "pooler", None) else [self.pooling]
        self._name = digest(weights_digest(self.encoder), self.precision, self.poolings)

    @property
    def path(self) -> Path:
        return self.folder / f"{self._name}.sqlite"

    def encode_examples(self, examples: Examples) -> list[Encoded]:
        return self.encode([example.document for example in examples], [example.target for example in examples])

    def encode(self, documents: Sequence[Document], targets: Sequence[str | None] | None = None) -> list[Encoded]:
        if self.checkpoint.tokenizer is None:
            return [Encoded([()] * len(vectors), torch.as_tensor(vectors)) for vectors in documents]
        encoded = self.checkpoint.tokenizer.encode_documents(list(map(str, documents)), targets)
        segmented = [segment(ids, self.config) for ids in encoded]
        try:
            return self._through_cache(segmented)
        except (sqlite3.DatabaseError, ValueError) as error:
            if isinstance(error, sqlite3.OperationalError):  # a full disk or a lock, not damage
                raise
            logger.info("The cached vectors are damaged, so they are computed again.")
            self.path.unlink()
            return self._through_cache(segmented)

    def _through_cache(self, segmented: list[list[Segment]]) -> list[Encoded]:
        keys = [digest(self.config.cls_token_id, self.config.sep_token_id, segments) for segments in segmented]
        self.folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=600)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, data BLOB)")
            self._fill(database, dict(zip(keys, segmented, strict=True)))
            return [self._read(database, key, segments) for key, segments in zip(keys, segmented, strict=True)]

    def _read(self, database: sqlite3.Connection, key: str, segments: list[Segment]) -> Encoded:
        (data,) = database.execute("SELECT data FROM vectors WHERE key = ?", [key]).fetchone()
        vectors = np.frombuffer(data, np.float32).reshape(len(segments), len(self.poolings), self.config.vector_size)
        return Encoded(segments, torch.tensor(vectors[:, self.poolings.index(self.pooling)]))

    def _fill(self, database: sqlite3.Connection, documents: dict[str, list[Segment]]) -> None:
        def absent(keys: Sequence[str]) -> list[str]:
            query = "SELECT 1 FROM vectors WHERE key = ?"
            return [key for key in keys if not database.execute(query, [key]).fetchone()]

        missing = absent(list(documents))
        if not missing:
            return
        # Processes on one machine start at different places, and each skips what the others have stored.
        first = len(missing) * launch_number("LOCAL_RANK") // launch_number("LOCAL_WORLD_SIZE", 1)
        missing = missing[first:] + missing[:first]
        self.encoder.eval()
        with progress.task("Encoding documents", len(missing)) as advance:
            for start in range(0, len(missing), _DOCUMENTS_AT_ONCE):
                part = missing[start : start + _DOCUMENTS_AT_ONCE]
                if keys := absent(part):
                    entries = zip(keys, self._compute([documents[key] for key in keys]), strict=True)
                    with database:
                        database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", entries)
                advance(len(part))

    def _compute(self, documents: list[list[Segment]]) -> list[bytes]:
        config, encode, device = copy.copy(self.config), self.model.longdoc.encode_batch, self.model.device
        if len(self.poolings) > 1:
            config.segment_pooling, encode = "mean", self._mean_and_pooler
        with torch.no_grad(), torch.autocast(device.type, self.precision, enabled=self.precision is not None):
            vectors = encode_segments(list(chain.from_iterable(documents)), encode, config, device)
        return [part.numpy().tobytes() for part in vectors.cpu().split([len(segments) for segments in documents])]

    def _mean_and_pooler(self, batch: Batch) -> torch.Tensor:
        """Each slot is split in two: one for the mean, and one for the first token."""
        firsts = (batch.weights > 0) & (batch.positions[:, None] == 0)
        weights = np.stack([batch.weights, firsts], axis=2).reshape(len(firsts), -1, firsts.shape[-1])
        slots = [2 * slot + half for slot in batch.slots for half in (0, 1)]
        both = encode_batch(self.encoder, "mean", replace(batch, weights=weights, slots=slots))
        return torch.cat([both[0::2], self.encoder.pooler(both[1::2, None]).float()], dim=-1)


@torch.no_grad()
def head_logits(model: LongDocForSequenceClassification, documents: Sequence[Encoded]) -> torch.Tensor:
    """`[documents, labels]`, with the model's current calibration."""
    model.eval()
    logits = []
    for start in range(0, len(documents), 256):
        part = documents[start : start + 256]
        logits.append(model.classify([one.vectors.to(model.device) for one in part], [one.segments for one in part]))
    return torch.cat(logits).cpu()
