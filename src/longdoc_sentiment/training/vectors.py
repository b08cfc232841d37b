"""Segment vectors of a frozen encoder, computed once for each document and kept on disk."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .. import progress
from ..data.documents import Document
from ..inference.devices import mixed_precision
from ..inference.loading import weights_digest
from ..model.batching import encode_segments
from ..model.pooling import pooled_vectors
from ..model.segmentation import Segment, segment
from ..storage import digest

_DOCUMENTS_AT_ONCE = 64


@dataclass(frozen=True)
class Encoded:
    segments: list[Segment]
    vectors: torch.Tensor  # `[segments, width]`


Side = list[tuple[Encoded, int]]  # one side of a split: documents with their class numbers


class VectorCache:
    """The file is named by a hash of the encoder's weights and settings, and each entry by a hash of the document's
    segments. Those are what the text, the tokenizer and the segmentation produce, so a change to any is a new entry.
    """

    def __init__(self, model: Any, folder: Path, use_mixed_precision: bool = False) -> None:
        self.model, self.encoder = model, model.longdoc.encoder
        if self.encoder is None:
            return
        self.precision = mixed_precision(model.device) if use_mixed_precision else None
        self.pooling = model.config.segment_pooling
        # MultiEmo compares these two poolings, and one pass of the encoder gives both.
        is_multiemo = model.config.aggregation == "bilstm" and self.pooling != "cls"
        self.poolings = ["mean", "pooler"] if is_multiemo and getattr(self.encoder, "pooler", None) else [self.pooling]
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"{digest(weights_digest(self.encoder), self.precision, self.poolings)}.sqlite"

    def encode(self, documents: Sequence[Document]) -> list[Encoded]:
        if self.encoder is None:
            return [Encoded([], torch.as_tensor(vectors)) for vectors in documents]
        config = self.model.config
        segmented = [segment(ids, config) for ids in self.model.tokenizer.encode_documents(documents)]
        keys = [digest(config.cls_token_id, config.sep_token_id, segments) for segments in segmented]
        with closing(sqlite3.connect(self.path, timeout=600)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, data BLOB)")
            self._fill(database, dict(zip(keys, segmented, strict=True)))
            return [Encoded(segments, self._read(database, key)) for key, segments in zip(keys, segmented, strict=True)]

    def _read(self, database: sqlite3.Connection, key: str) -> torch.Tensor:
        (data,) = database.execute("SELECT data FROM vectors WHERE key = ?", [key]).fetchone()
        vectors = np.frombuffer(data, np.float32).reshape(-1, len(self.poolings), self.model.config.vector_size)
        return torch.tensor(vectors[:, self.poolings.index(self.pooling)])

    def _fill(self, database: sqlite3.Connection, documents: dict[str, list[Segment]]) -> None:
        def absent(keys: Sequence[str]) -> list[str]:
            return [
                key for key in keys if not database.execute("SELECT 1 FROM vectors WHERE key = ?", [key]).fetchone()
            ]

        missing = absent(list(documents))
        if not missing:
            return
        # Processes on one machine start at different places, and each skips what the others have stored.
        first = len(missing) * int(os.environ.get("LOCAL_RANK", 0)) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        missing = missing[first:] + missing[:first]
        self.encoder.eval()
        with progress.task("Encoding documents", len(missing)) as advance:
            for start in range(0, len(missing), _DOCUMENTS_AT_ONCE):
                part = missing[start : start + _DOCUMENTS_AT_ONCE]
                if keys := absent(part):
                    vectors = self._compute([documents[key] for key in keys])
                    with database:
                        database.executemany(
                            "INSERT OR IGNORE INTO vectors VALUES (?, ?)", zip(keys, vectors, strict=True)
                        )
                advance(len(part))

    def _compute(self, documents: list[list[Segment]]) -> list[bytes]:
        def encode_batch(ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
            return pooled_vectors(self.encoder, self.poolings, mask, input_ids=ids)

        device = self.model.device
        with torch.no_grad(), torch.autocast(device.type, self.precision, enabled=self.precision is not None):
            vectors = encode_segments(list(chain.from_iterable(documents)), encode_batch, self.model.config, device)
        return [own.numpy().tobytes() for own in vectors.cpu().split([len(segments) for segments in documents])]


@torch.no_grad()
def head_logits(model: Any, documents: Sequence[Encoded]) -> torch.Tensor:
    """`[documents, labels]`, with the model's current calibration."""
    model.eval()
    parts = [documents[start : start + 256] for start in range(0, len(documents), 256)]
    logits = [
        model.classify([own.vectors.to(model.device) for own in part], [own.segments for own in part]) for part in parts
    ]
    return torch.cat(logits).cpu()
