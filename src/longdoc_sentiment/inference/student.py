"""A very cheap imitation of the full model: a small network that learns its score for each segment.

The model's lexicon and temperature need only tokens, so the student applies the real ones.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.optimize import nnls

from .. import progress
from ..model.segmentation import Segment, tokens_of
from .engine import Reading
from .network import Network, from_bytes, to_bytes, trained_network

Segments = Sequence[Segment]

_FOLDS = 3
_SEGMENTS_AT_ONCE = 1024
_UNFAMILIAR_MARGIN, _UNFAMILIAR_CAP = 0.2, 0.6


@torch.no_grad()
def lessons(model: Any, reading: Reading) -> list[list[float]]:
    """Each segment's logits as a document of its own, shifted so that their mean is the whole document's."""

    def logits(documents: Sequence[torch.Tensor]) -> torch.Tensor:
        return model.classifier(model.longdoc.aggregation(list(documents)))

    alone = torch.cat([logits(part.split(1)) for part in reading.vectors.split(_SEGMENTS_AT_ONCE)])
    shifted = alone - alone.mean(dim=0) + logits([reading.vectors])
    return (shifted - shifted.mean(dim=1, keepdim=True)).tolist()


@dataclass(frozen=True)
class Student:
    network: Network
    correction: np.ndarray  # `[labels + 1, labels]`, an affine map from the network's outputs to logits
    noise: np.ndarray  # a document's expected square error is `noise[0] + noise[1] / segments`
    most_unseen: float  # the share of unseen tokens above which the student does not answer

    def answer(self, model: Any, documents: Sequence[Segments]) -> tuple[torch.Tensor, np.ndarray]:
        """Calibrated logits, and how sure each is: its lead over its expected error, or -1 for strange vocabulary."""
        unseen = _unseen_shares(documents, self.network.rows.numpy() > 0)
        return self._finish(model, documents, self.network.read(documents), unseen)

    def _finish(self, model: Any, documents: Sequence[Segments], raw: np.ndarray, unseen: np.ndarray) -> Any:
        logits = torch.tensor(_with_ones(raw) @ self.correction, dtype=torch.float32, device=model.device)
        with torch.no_grad():
            if terms := model.terms(documents):
                logits += model.classifier.lexicon(terms)
        best = logits.topk(2).values.cpu().numpy()
        sureness = (best[:, 0] - best[:, 1]) / np.sqrt(_noise_terms(documents) @ self.noise + 1e-9)
        return (logits / model.temperatures(documents)).cpu(), np.where(unseen > self.most_unseen, -1.0, sureness)

    def to_bytes(self) -> bytes:
        rest = self.correction.tolist(), self.noise.tolist(), self.most_unseen
        return to_bytes({"network": self.network.state_dict(), "seen": self.network.seen, "rest": rest})

    @classmethod
    def from_bytes(cls, model: Any, data: bytes) -> "Student":
        state = from_bytes(data)
        network = Network(_embeddings(model), state["seen"], model.config.num_labels)
        network.load_state_dict(state["network"])
        correction, noise, most_unseen = state["rest"]
        return cls(network, np.array(correction), np.array(noise), most_unseen)


def teach(
    model: Any,
    documents: Sequence[Segments],
    scores: Sequence[Any],
    notes: Mapping[str, Any],
    note: Callable[[Mapping[str, bytes]], None],
) -> tuple[Student, torch.Tensor, np.ndarray]:
    """The student, and its cross-validated answers on these documents. `scores` holds each one's `lessons`.

    Training records its progress through `note`, and carries on from what `notes` holds.
    """
    table, targets = _embeddings(model), torch.tensor(np.concatenate(scores), dtype=torch.float32)
    targets -= targets.mean(dim=0)
    targets /= targets.std() + 1e-9
    segments = [segment for own in documents for segment in own]
    folds = np.repeat(np.arange(len(documents)) % _FOLDS, list(map(len, documents)))

    def trained(without: int) -> Network:
        name, chosen = f"network {without}", np.flatnonzero(folds != without)
        own = [segments[at] for at in chosen]
        return trained_network(table, own, targets[chosen], notes.get(name), lambda state: note({name: state}))

    raw = np.empty((len(documents), targets.shape[1]))
    with progress.task("Teaching the student", _FOLDS + 1) as advance:
        for fold in range(_FOLDS):
            raw[fold::_FOLDS] = trained(without=fold).read(documents[fold::_FOLDS])
            advance(1)
        network = trained(without=_FOLDS)  # there is no such fold, so this one learns from everything
        advance(1)

    wanted = np.array([np.mean(own, axis=0) for own in scores])
    correction = np.linalg.lstsq(_with_ones(raw), wanted, rcond=1e-4)[0]
    errors = np.square(_with_ones(raw) @ correction - wanted).mean(axis=1)
    frequency = np.bincount(np.concatenate([np.unique(tokens_of(own)) for own in documents]))
    unseen = _unseen_shares(documents, frequency > 1)  # as if each document were new
    limit = min(float(np.median(unseen)) + _UNFAMILIAR_MARGIN, _UNFAMILIAR_CAP)
    student = Student(network, correction, nnls(_noise_terms(documents), errors)[0], limit)
    logits, sureness = student._finish(model, documents, raw, unseen)
    return student, logits, sureness


def _embeddings(model: Any) -> torch.Tensor:
    return model.longdoc.encoder.get_input_embeddings().weight.detach().cpu().float()


def _unseen_shares(documents: Sequence[Segments], seen: np.ndarray) -> np.ndarray:
    return np.array([1 - seen[tokens_of(own)].mean() for own in documents])


def _noise_terms(documents: Sequence[Segments]) -> np.ndarray:
    return np.array([[1, 1 / len(own)] for own in documents])


def _with_ones(values: np.ndarray) -> np.ndarray:
    return np.column_stack([values, np.ones(len(values))])
