"""A very cheap imitation of the full model: a small network that learns what the model makes of each segment.

The scorer's weighting, the lexicons and the temperature need no vectors, so the student applies the real ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from safetensors.torch import load_file

from ..checkpoints.pairs import Checkpoint
from ..inference.reading import Reading
from ..model import LongDocForSequenceClassification
from ..model.modeling_longdoc import Documents
from ..model.segmentation import tokens_of
from .network import Network, State

_FROM_NOTHING, _CORRECTING = {"epochs": 3, "learning_rate": 6e-3}, {"epochs": 2, "learning_rate": 3e-3}
_SEGMENTS_AT_ONCE = 1024
_MOST_UNSEEN = 0.6  # of a document's tokens


@torch.no_grad()
def lesson(model: LongDocForSequenceClassification, reading: Reading) -> np.ndarray:
    """`[segments, outputs]`: what a scorer reads of each segment, then what the rest of the model makes of it alone.

    The second part is shifted so that its mean is what the rest makes of the whole document.
    """

    def from_vectors(vectors: Sequence[torch.Tensor], documents: Documents) -> torch.Tensor:
        passages = model.passages(documents)
        logits = model.classify(vectors, documents)
        logits = logits - model.logits_without_vectors(documents, passages, model.scores(vectors, passages))
        return (logits - logits.mean(dim=1, keepdim=True)) / model.heads(passages)[0][1]

    parts = []
    if model.scorer is not None:
        parts.append(model.scorer.read(reading.vectors, model.passages([reading.segments])))
    if model.classifier is not None or model.adaptations:
        groups = reading.vectors.split(_SEGMENTS_AT_ONCE)
        alone = torch.cat([from_vectors(group.split(1), [reading.segments[:1]] * len(group)) for group in groups])
        parts.append(alone - alone.mean(dim=0) + from_vectors([reading.vectors], [reading.segments]))
    return torch.cat(parts, dim=1).float().cpu().numpy()


@dataclass(frozen=True)
class Student:
    model: LongDocForSequenceClassification
    network: Network
    center: torch.Tensor  # `[outputs]`: a lesson is the network's output times `scale`, plus this
    scale: torch.Tensor

    @classmethod
    def taught(cls, checkpoint: Checkpoint, documents: Documents, lessons: Sequence[np.ndarray]) -> "Student":
        """A model that ships with a student only has it corrected."""
        segments, targets = list(chain.from_iterable(documents)), torch.from_numpy(np.concatenate(lessons))
        tokens = torch.from_numpy(np.unique(tokens_of(segments)))
        if checkpoint.student:
            student, plan = cls.from_state(checkpoint, load_file(checkpoint.student), tokens), _CORRECTING
        else:
            student, plan = cls.untaught(checkpoint, tokens, targets), _FROM_NOTHING
        student.network.learn(segments, (targets - student.center) / student.scale, **plan)  # type: ignore[arg-type]
        return student

    @classmethod
    def untaught(cls, checkpoint: Checkpoint, tokens: torch.Tensor, targets: torch.Tensor) -> "Student":
        center = targets.mean(dim=0)
        network = Network(_embeddings(checkpoint), tokens, targets.shape[1])
        return cls(checkpoint.model, network, center, (targets - center).std() + 1e-9)

    @classmethod
    def from_state(cls, checkpoint: Checkpoint, state: State, more_tokens: torch.Tensor | None = None) -> "Student":
        weights = {name: value for name, value in state.items() if not name.startswith("lesson_")}
        network = Network.from_state(_embeddings(checkpoint), weights, more_tokens)
        return cls(checkpoint.model, network, state["lesson_center"], state["lesson_scale"])

    def state(self) -> State:
        return self.network.state_dict() | {"lesson_center": self.center, "lesson_scale": self.scale}

    @torch.no_grad()
    def answer(self, documents: Documents) -> tuple[np.ndarray, np.ndarray]:
        """`[documents, labels]` probabilities, and how sure each is: its lead, or -1 for strange vocabulary."""
        model, passages = self.model, self.model.passages(documents)
        outputs = (self.network.read(list(chain.from_iterable(documents))) * self.scale + self.center).to(model.device)
        rest = model.config.num_labels if model.classifier is not None or model.adaptations else 0
        scores = model.scorer.weigh(outputs[:, : outputs.shape[1] - rest], passages) if model.scorer else None
        logits = model.logits_without_vectors(documents, passages, scores)
        if rest:
            logits += passages.sums(outputs[:, -rest:]) / passages.counts[:, None] * model.heads(passages)[0][1]
        best = logits.topk(2).values
        # Errors on single segments cancel in a long document, but not entirely.
        sureness = ((best[:, 0] - best[:, 1]) / (0.15 + 1 / passages.counts).sqrt()).cpu().numpy()
        seen = self.network.rows.numpy() > 0
        unseen = np.array([1 - seen[tokens_of(segments)].mean() for segments in documents])
        return logits.softmax(dim=-1).cpu().numpy(), np.where(unseen > _MOST_UNSEEN, -1.0, sureness)


def _embeddings(checkpoint: Checkpoint) -> torch.Tensor:
    return checkpoint.encoder.model.get_input_embeddings().weight.detach().cpu().float()
