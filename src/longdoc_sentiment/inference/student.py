"""A very cheap imitation of the full model: ridge regression from tokens and token pairs to its scores.

Where a document's logits are the mean of its sentences' own, each sentence is a lesson; otherwise each document is.
The model's lexicon and temperature need only tokens, so the student applies the real ones.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import torch
from scipy import sparse
from scipy.optimize import nnls

from ..model.segmentation import Segment
from .engine import Reading
from .evidence import is_additive

Segments = Sequence[Segment]

_PAIR_BUCKETS = 1 << 20
_FOLDS, _ITERATIONS = 4, 15
# How far a token's own weight, a pair's, and the direction shared through the encoder's embeddings are trusted.
_PAIR_SCALE, _EMBEDDING_SCALE, _PENALTY = 0.6, 1.5, 0.7
_LENGTH_POWER = 0.5
_UNFAMILIAR_MARGIN, _UNFAMILIAR_CAP = 0.2, 0.6


@torch.no_grad()
def lessons(model: Any, reading: Reading) -> list[list[float]]:
    """What the student should learn from one document that the full model has read."""
    vectors = reading.vectors if is_additive(model.config) else model.longdoc.aggregation([reading.vectors])
    logits = model.classifier(vectors)
    return (logits - logits.mean(dim=1, keepdim=True)).tolist()


@dataclass(frozen=True)
class Student:
    weights: np.ndarray  # `[vocabulary + pair buckets, labels]`
    correction: np.ndarray  # `[labels + 1, labels]`, an affine map that undoes the shrinkage of ridge regression
    noise: np.ndarray  # a document's expected square error is `noise[0] + noise[1] / segments`
    seen: np.ndarray  # `[vocabulary]`
    most_unseen: np.ndarray  # the share of unseen tokens above which the student does not answer

    def answer(self, model: Any, documents: Sequence[Segments]) -> tuple[torch.Tensor, np.ndarray]:
        """Calibrated logits, and how sure each is: its lead over its expected error, or -1 for strange vocabulary."""
        features, means = _features(model, documents)
        unseen = _unseen_shares(documents, self.seen)
        return self._finish(model, documents, means @ (features @ self.weights), unseen)

    def _finish(self, model: Any, documents: Sequence[Segments], raw: np.ndarray, unseen: np.ndarray) -> Any:
        logits = torch.tensor(_with_ones(raw) @ self.correction, dtype=torch.float32, device=model.device)
        with torch.no_grad():
            if terms := model.terms(documents):
                logits += model.classifier.lexicon(terms)
        best = logits.topk(2).values.cpu().numpy()
        sureness = (best[:, 0] - best[:, 1]) / np.sqrt(_noise_terms(documents) @ self.noise + 1e-9)
        return (logits / model.temperatures(documents)).cpu(), np.where(unseen > self.most_unseen, -1.0, sureness)

    def to_bytes(self) -> bytes:
        np.savez(buffer := io.BytesIO(), **vars(self))
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Student":
        return cls(**np.load(io.BytesIO(data)))


def teach(model: Any, documents: Sequence[Segments], scores: Sequence[Any]) -> tuple[Student, torch.Tensor, np.ndarray]:
    """The student, and its cross-validated answers on these documents. `scores` holds each one's `lessons`."""
    features, means = _features(model, documents)
    targets = np.concatenate(scores).astype(np.float32)
    folds = np.repeat(np.arange(len(documents)) % _FOLDS, [len(own) for own in scores])
    table = model.longdoc.encoder.get_input_embeddings().weight.detach().cpu().numpy()
    # One solve serves every fold and the final fit (the last mask), each with its own columns of targets.
    masks = np.stack([folds != fold for fold in range(_FOLDS + 1)], axis=1)
    weights, held_out = _ridge(features, table, targets - targets.mean(axis=0), masks)
    raw = means @ held_out[np.arange(len(folds)), folds]

    wanted = means @ targets
    correction = np.linalg.lstsq(_with_ones(raw), wanted, rcond=1e-4)[0]
    errors = np.square(_with_ones(raw) @ correction - wanted).mean(axis=1)
    frequency = np.bincount(np.concatenate([np.unique(_tokens(own)) for own in documents]), minlength=len(table))
    unseen = _unseen_shares(documents, frequency > 1)  # as if each document were new
    limit = np.array(min(np.median(unseen) + _UNFAMILIAR_MARGIN, _UNFAMILIAR_CAP))
    student = Student(weights, correction, nnls(_noise_terms(documents), errors)[0], frequency > 0, limit)
    logits, sureness = student._finish(model, documents, raw, unseen)
    return student, logits, sureness


def _ridge(features: Any, table: np.ndarray, targets: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Conjugate gradients for all masks at once. Gives the last mask's weights, and `[rows, masks, labels]` outputs.

    A token's weight is its own part plus a linear function of its embedding, which reaches tokens not in the sample.
    """
    used = np.unique(features.indices)
    matrix, tokens = features[:, used], used[used < len(table)]
    transposed = matrix.T.tocsr()
    center = table[tokens].mean(axis=0)
    scale = _EMBEDDING_SCALE / np.sqrt(np.square(table[tokens] - center).sum(axis=1).mean() + 1e-12)
    embedded = (table[tokens] - center) * scale

    def forward(point: np.ndarray) -> np.ndarray:
        own = point[: len(used)].copy()
        own[: len(tokens)] += embedded @ point[len(used) :]
        return matrix @ own

    def backward(residuals: np.ndarray) -> np.ndarray:
        own = transposed @ residuals
        return np.concatenate([own, embedded.T @ own[: len(tokens)]])

    labels = targets.shape[1]
    mask = np.repeat(masks, labels, axis=1).astype(np.float32)
    residual = backward(np.tile(targets, masks.shape[1]) * mask)
    squares = np.asarray(matrix.multiply(matrix).sum(axis=0), dtype=np.float32).ravel()
    diagonal = np.concatenate([squares, squares[: len(tokens)] @ np.square(embedded)])[:, None] + _PENALTY
    point, direction = np.zeros_like(residual), residual / diagonal
    size = (residual * direction).sum(axis=0)
    for _ in range(_ITERATIONS):
        product = backward(forward(direction) * mask) + _PENALTY * direction
        step = size / ((direction * product).sum(axis=0) + 1e-20)
        point += step * direction
        residual -= step * product
        previous, size = size, (residual * residual / diagonal).sum(axis=0)
        direction = residual / diagonal + size / (previous + 1e-20) * direction

    weights = np.zeros((features.shape[1], labels), dtype=np.float32)
    weights[used] = point[: len(used), -labels:]
    shared = point[len(used) :, -labels:] * scale
    weights[: len(table)] += table @ shared - center @ shared
    return weights, forward(point).reshape(len(targets), -1, labels)


def _features(model: Any, documents: Sequence[Segments]) -> tuple[Any, Any]:
    """Sparse `[lessons, features]`, and the `[documents, lessons]` matrix that averages each document's lessons."""
    units = list(documents) if is_additive(model.config) else [[tuple(_tokens(own))] for own in documents]
    lengths = np.array([len(unit) for own in units for unit in own])
    tokens = np.concatenate([_tokens(own) for own in units])
    rows = np.repeat(np.arange(len(lengths)), lengths)
    vocabulary = model.longdoc.encoder.get_input_embeddings().num_embeddings
    joined = rows[1:] == rows[:-1]
    pairs = vocabulary + (tokens[:-1] * 1_000_003 + tokens[1:] * 7_919)[joined] % _PAIR_BUCKETS
    values = (lengths.clip(min=1) ** -_LENGTH_POWER).astype(np.float32)[rows]
    entries = np.append(values, _PAIR_SCALE * values[1:][joined])
    places = np.append(rows, rows[1:][joined]), np.append(tokens, pairs)
    features = sparse.csr_array((entries, places), shape=(len(lengths), vocabulary + _PAIR_BUCKETS))
    counts = np.array([len(own) for own in units])
    owners = np.repeat(np.arange(len(units)), counts)
    return features, sparse.csr_array((1 / counts[owners], (owners, np.arange(len(lengths)))))


def _tokens(segments: Segments) -> np.ndarray:
    return np.fromiter(chain.from_iterable(segments), dtype=np.int64)


def _unseen_shares(documents: Sequence[Segments], seen: np.ndarray) -> np.ndarray:
    return np.array([1 - seen[_tokens(own)].mean() for own in documents])


def _noise_terms(documents: Sequence[Segments]) -> np.ndarray:
    return np.array([[1, 1 / len(own)] for own in documents])


def _with_ones(values: np.ndarray) -> np.ndarray:
    return np.column_stack([values, np.ones(len(values))])
