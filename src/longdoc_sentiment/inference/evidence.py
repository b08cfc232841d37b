"""Where a document's sentiment is: each passage's signed share of the decision.

The encoder is not run again. Integrated gradients are taken through the aggregation and the classifier alone, from
a baseline in which every segment is the classifier's centre. The lexicon is linear, so its part is shared out exactly.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ..model.segmentation import segment_positions, tokens_of
from .engine import Reading
from .prediction import Prediction, polarity

_STEPS = 16


@dataclass(frozen=True)
class Passage:
    """`text` is `document[start:end]`.

    `share` is positive where the passage supports the predicted label; the shares' absolute values sum to 1.
    `contributions` is what the passage adds to each label's logit, and `polarity` is positive's less negative's.
    """

    start: int
    end: int
    text: str
    share: float
    contributions: dict[str, float]
    polarity: float | None


@dataclass(frozen=True)
class Explanation:
    text: str
    prediction: Prediction
    passages: list[Passage]  # in reading order

    def strongest(self, count: int = 3) -> list[Passage]:
        return sorted(self.passages, key=lambda passage: -passage.share)[:count]


def passages(model: Any, reading: Reading) -> list[Passage]:
    labels = [model.config.id2label[index] for index in range(model.config.num_labels)]
    added = contributions(model, reading)
    support = added[:, int(reading.logits.argmax())]
    shares = support / max(np.abs(support).sum(), 1e-12)
    found = []
    for spans, values, share in zip(_spans(model, reading.text), added, shares, strict=True):
        for start, end in spans:  # a head-and-tail segment is two passages, which split its share
            by_label = dict(zip(labels, (values / len(spans)).tolist(), strict=True))
            text = reading.text[start:end]
            found.append(Passage(start, end, text, float(share) / len(spans), by_label, polarity(by_label)))
    return found


def contributions(model: Any, reading: Reading) -> np.ndarray:
    """`[segments, labels]`, in calibrated logits. Each row sums to zero, since only differences count."""
    added = _integrated_gradients(model, reading.vectors)
    if model.classifier.lexicon is not None:
        added += _lexical(model.classifier.lexicon, reading)
    added = added / model.temperatures([reading.segments])
    return (added - added.mean(dim=1, keepdim=True)).cpu().numpy()


def _integrated_gradients(model: Any, vectors: torch.Tensor) -> torch.Tensor:
    classifier, aggregation = model.classifier, model.longdoc.aggregation
    chosen = torch.arange(len(vectors), device=vectors.device)
    if model.config.aggregation == "norm":  # only one segment is used, and the path must not change which
        chosen = vectors.norm(dim=-1).argmax().unsqueeze(0)
    baseline = classifier.center if len(classifier.center) == vectors.shape[1] else torch.zeros_like(vectors[0])
    difference = vectors[chosen] - baseline
    is_linear = model.config.aggregation == "mean" and not model.config.classifier_size
    steps = 1 if is_linear else _STEPS
    added = vectors.new_zeros(len(vectors), model.config.num_labels)
    # cuDNN has no backward pass for an LSTM in evaluation mode.
    with torch.enable_grad(), torch.backends.cudnn.flags(enabled=False):
        points = [(baseline + difference * (step + 0.5) / steps).requires_grad_() for step in range(steps)]
        at_once = max(1, 2048 // len(difference))
        for group in (points[start : start + at_once] for start in range(0, steps, at_once)):
            for label, logit in enumerate(classifier(aggregation(group)).sum(dim=0)):
                gradient = sum(torch.autograd.grad(logit, group, retain_graph=True))
                added[chosen, label] += (gradient * difference).sum(dim=1) / steps
    return added


@torch.no_grad()
def _lexical(lexicon: Any, reading: Reading) -> torch.Tensor:
    """A token's part of the logits is split equally among its occurrences."""
    rows, values = lexicon.terms(reading.segments)
    added = values.new_zeros(len(reading.segments), lexicon.scores.weight.shape[1])
    if len(rows):
        tokens = rows.new_tensor(tokens_of(reading.segments))
        owners = torch.repeat_interleave(rows.new_tensor(list(map(len, reading.segments))))
        known = torch.isin(tokens, lexicon.token_ids[rows])
        terms = torch.searchsorted(lexicon.token_ids[rows], tokens[known])
        each = lexicon.scores.weight[rows] * (values / terms.bincount(minlength=len(rows))).unsqueeze(1)
        added.index_add_(0, owners[known], each[terms])
    return added


def _spans(model: Any, text: str) -> list[list[tuple[int, int]]]:
    """Each segment's character spans, without white space at their ends."""
    ids = np.asarray(model.tokenizer.encode_documents([text])[0])
    offsets = model.tokenizer.character_offsets(text)
    spans = []
    for positions in segment_positions(ids, model.config):
        # Sentence marks leave gaps of one position; a larger gap is the unread middle of a document.
        runs = np.split(positions, np.flatnonzero(np.diff(positions) > 2) + 1)
        spans.append([_trimmed(text, offsets[run[0]][0], offsets[run[-1]][1]) for run in runs])
    return spans


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    passage = text[start:end]
    start += len(passage) - len(passage.lstrip())
    return start, start + len(passage.strip())
