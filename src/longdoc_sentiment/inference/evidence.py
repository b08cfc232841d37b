"""Where a document's sentiment is: what each passage adds to the decision.

The encoder is not run again. A scorer, an adaptation and a lexicon are sums over passages, so their parts are exact.
A classifier of the document vector gets integrated gradients, from a baseline in which every segment is its centre.
"""

from dataclasses import dataclass

import numpy as np
import torch

from ..checkpoints.pairs import Checkpoint
from ..model import LongDocForSequenceClassification
from ..model.classification import DocumentClassifier
from ..model.lexicon import Lexicon
from ..model.plain_text import Span
from ..model.segmentation import Segment, segment_positions, tokens_of
from .prediction import Prediction, polarity
from .reading import Reading

_STEPS = 16


@dataclass(frozen=True)
class Passage:
    """A sentence or a window.

    Attributes:
        start, end, text: `text` is `document[start:end]`.
        share: Positive where the passage supports the predicted label. The shares' absolute values sum to 1.
        contributions: What the passage adds to each label's logit.
        polarity: What it adds to positive's logit, less what it adds to negative's.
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
        """Those that most support the label or, where it is neutral, the most charged."""
        if self.prediction.polarity is not None and str(self.prediction.label).lower() == "neutral":
            return sorted(self.passages, key=lambda passage: -abs(passage.polarity or 0))[:count]
        return sorted(self.passages, key=lambda passage: -passage.share)[:count]


def passages(checkpoint: Checkpoint, reading: Reading) -> list[Passage]:
    labels, added = checkpoint.model.config.labels, contributions(checkpoint.model, reading)
    support = added[:, int(np.argmax(reading.probabilities))]
    shares = support / max(np.abs(support).sum(), 1e-12)
    found = []
    for spans, values, share in zip(_spans(checkpoint, reading), added, shares, strict=True):
        for start, end in spans:  # a head-and-tail segment is two passages, which split its share
            by_label = dict(zip(labels, (values / len(spans)).tolist(), strict=True))
            text = reading.text[start:end]
            found.append(Passage(start, end, text, float(share) / len(spans), by_label, polarity(by_label)))
    return found


@torch.no_grad()
def contributions(model: LongDocForSequenceClassification, reading: Reading) -> np.ndarray:
    """`[segments, labels]`, in calibrated logits. Each row sums to zero, since only differences count."""
    vectors, layout = reading.vectors, model.passages([reading.segments])
    scores, heads = model.scores([vectors], layout), model.heads(layout)
    added = vectors.new_zeros(len(vectors), model.config.num_labels) if scores is None else scores.added * heads[0][1]
    for head, factor in heads:
        if head is None:
            continue
        if head is model.classifier:
            added += factor * _integrated_gradients(model, head, vectors)
        else:
            shares = 1 / len(vectors) if scores is None else scores.shares[:, None]
            added += factor * shares * ((vectors - head.center) @ head.output.weight.T)
        if head.lexicon is not None:
            added += factor * _lexical(head.lexicon, reading.segments)
    return (added - added.mean(dim=1, keepdim=True)).float().cpu().numpy()


def _integrated_gradients(
    model: LongDocForSequenceClassification, classifier: DocumentClassifier, vectors: torch.Tensor
) -> torch.Tensor:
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
            for label, logit in enumerate(classifier(model.longdoc.aggregation(group)).sum(dim=0)):
                gradient = sum(torch.autograd.grad(logit, group, retain_graph=True))
                added[chosen, label] += (gradient * difference).sum(dim=1) / steps
    return added


def _lexical(lexicon: Lexicon, segments: list[Segment]) -> torch.Tensor:
    """A token's part of the logits is split equally among its occurrences."""
    rows, values = lexicon.terms(segments)
    added = values.new_zeros(len(segments), lexicon.scores.weight.shape[1])
    if len(rows):
        tokens = rows.new_tensor(tokens_of(segments))
        owners = torch.repeat_interleave(rows.new_tensor(list(map(len, segments))))
        known = torch.isin(tokens, lexicon.token_ids[rows])
        terms = torch.searchsorted(lexicon.token_ids[rows], tokens[known])
        each = lexicon.scores.weight[rows] * (values / terms.bincount(minlength=len(rows))).unsqueeze(1)
        added.index_add_(0, owners[known], each[terms])
    return added


def _spans(checkpoint: Checkpoint, reading: Reading) -> list[list[Span]]:
    """Each segment's character spans, without white space at their ends."""
    tokenizer = checkpoint.encoder.tokenizer
    ids = np.asarray(tokenizer.encode_documents([reading.text], [reading.target])[0])
    offsets = tokenizer.character_offsets(reading.text, reading.target)
    spans = []
    for positions in segment_positions(ids, checkpoint.model.config):
        # Sentence marks leave gaps of one position; a larger gap is the unread middle of a document.
        runs = np.split(positions, np.flatnonzero(np.diff(positions) > 2) + 1)
        placed = [[offsets[position] for position in run.tolist() if offsets[position] != (0, 0)] for run in runs]
        spans.append([_trimmed(reading.text, run[0][0], run[-1][1]) for run in placed if run])
    return spans


def _trimmed(text: str, start: int, end: int) -> Span:
    passage = text[start:end]
    start += len(passage) - len(passage.lstrip())
    return start, start + len(passage.strip())
