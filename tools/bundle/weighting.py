"""Fits the twelve slopes and thresholds of `ToneScorer`, on the development sets."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path
from random import Random

import torch

from longdoc_sentiment.checkpoints.pairs import Checkpoint
from longdoc_sentiment.data.examples import Example
from longdoc_sentiment.data.options import ReadOptions
from longdoc_sentiment.evaluation.metrics import probability_scores
from longdoc_sentiment.model.scoring import Passages, ToneScorer
from longdoc_sentiment.sources.opening import read_test_examples
from longdoc_sentiment.storage import cache_folder
from longdoc_sentiment.training.fitting import mentioning
from longdoc_sentiment.training.regression import class_weighted, weighted_loss
from longdoc_sentiment.training.vectors import Encoded, VectorCache

from .lessons import LABELS, WRITTEN

logger = logging.getLogger(__name__)

MOST_ROWS, BALANCE, F1_WEIGHT, MODEL_LABELLED_WEIGHT = 1500, 0.5, 8.0, 0.15
MODEL_LABELLED = ("written articles", "written targets")


@dataclass(frozen=True)
class Scored:
    """A labelled set, read as far as each sentence's own tone."""

    outputs: torch.Tensor
    passages: Passages
    labels: torch.Tensor

    @classmethod
    def of(cls, checkpoint: Checkpoint, documents: list[Encoded], labels: list[str]) -> "Scored":
        passages = checkpoint.model.passages([document.segments for document in documents])
        with torch.no_grad():
            outputs = checkpoint.model.scorer.read(torch.cat([document.vectors for document in documents]), passages)
        return cls(outputs, passages, torch.tensor([LABELS.index(label) for label in labels]))

    def logits(self, scorer: ToneScorer) -> torch.Tensor:
        scores = scorer.weigh(self.outputs, self.passages)
        return self.passages.sums(scores.added) + scores.offsets

    def loss(self, scorer: ToneScorer) -> torch.Tensor:
        """Cross-entropy calibrates, and a smooth macro-F1 places the thresholds."""
        logits, truth = self.logits(scorer), torch.eye(len(LABELS))[self.labels]
        weights, chosen = (
            class_weighted(self.labels, self.labels >= 0, len(LABELS), BALANCE),
            (8 * logits).softmax(dim=1),
        )
        f1 = (2 * (chosen * truth).sum(dim=0) / (chosen.sum(dim=0) + truth.sum(dim=0))).mean()
        return weighted_loss(logits, self.labels, weights) / len(weights) - F1_WEIGHT * f1


def development_sets(data: Path) -> dict[str, list[Example]]:
    files = [data / "sentinews/documents.tsv", *sorted(data.glob("tone_development/*"))]
    sets = {path.stem: read_test_examples(path, ReadOptions()) for path in files}
    for path in sorted(data.glob("targets/newsmtsc_*_dev.jsonl")):
        sets[path.stem] = list(mentioning(read_test_examples(path, ReadOptions(about_column="target"))))
    articles = [json.loads(line) for path in sorted(WRITTEN.glob("articles_*.jsonl")) for line in path.open()]
    sets["written articles"] = [Example(article["text"], article["label"]) for article in articles]
    pairs = [(article["text"], *pair) for article in articles for pair in article["targets"].items()]
    sets["written targets"] = list(mentioning([Example(text, label, target=name) for text, name, label in pairs]))
    return {name: Random(0).sample(examples, min(len(examples), MOST_ROWS)) for name, examples in sets.items()}


def fit_weighting(checkpoint: Checkpoint, data: Path) -> None:
    cache, scorer = VectorCache(checkpoint, cache_folder("vectors"), use_mixed_precision=True), checkpoint.model.scorer
    sets = {
        name: Scored.of(checkpoint, cache.encode_examples(examples), [example.label for example in examples])
        for name, examples in development_sets(data).items()
    }
    optimizer = torch.optim.Adam([scorer.lines])
    for step in range(200):
        optimizer.param_groups[0]["lr"] = 0.1 * min(1, (200 - step) / 80)
        for name, scored in sets.items():
            (scored.loss(scorer) * (MODEL_LABELLED_WEIGHT if name in MODEL_LABELLED else 1)).backward()
        optimizer.step()
        optimizer.zero_grad()
    for name, scored in sets.items():
        probabilities = scored.logits(scorer).detach().softmax(dim=-1).numpy()
        scores = probability_scores([LABELS[label] for label in scored.labels], probabilities, LABELS)
        logger.info(
            "%s: macro-F1 %.1f, calibration error %.3f", name, 100 * scores["macro_f1"], scores["calibration_error"]
        )
