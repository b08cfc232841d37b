"""Scores a finished model for its card: on the development and test sets, and language by language."""

from pathlib import Path

import pandas as pd
from jinja2 import Template

from longdoc_sentiment import __version__
from longdoc_sentiment.checkpoints.bundled import BundledModel
from longdoc_sentiment.checkpoints.pairs import Checkpoint
from longdoc_sentiment.classifier import Classifier
from longdoc_sentiment.data.options import ReadOptions
from longdoc_sentiment.evaluation.metrics import probability_scores
from longdoc_sentiment.sources.opening import read_test_examples
from longdoc_sentiment.storage import Json, cache_folder
from longdoc_sentiment.training.fitting import probabilities
from longdoc_sentiment.training.vectors import VectorCache

from .lessons import LABELS

SCORED = {
    "sentinews/documents.tsv": ("Slovene news (SentiNews sample)", "development"),
    "parlasent/croatian.csv": ("Croatian parliamentary sentences (ParlaSent-BCS)", "test"),
}
WEAK = 0.7


def describe(bundled: BundledModel, checkpoint: Checkpoint, data: Path) -> Json:
    cache, scores = VectorCache(checkpoint, cache_folder("vectors"), use_mixed_precision=True), []
    for file, (name, split) in SCORED.items():
        examples = read_test_examples(data / file, ReadOptions())
        found = probability_scores([one.label for one in examples], probabilities(cache, examples), LABELS)
        scores.append({"data": name, "split": split, **found})
    languages = language_table(checkpoint, data)
    template = Template(Path(__file__).with_name("card.md").read_text(encoding="utf-8"), trim_blocks=True)
    notes = template.render(languages=languages, least=WEAK, weak=languages.index[languages.same < WEAK])
    return {
        "version": __version__,
        "base_model": bundled.base_model,
        "base_revision": bundled.revision,
        "languages": ["multilingual"],
        "licence": "cc-by-sa-4.0",
        "notes": notes.strip(),
        "scores": scores,
    }


def language_table(checkpoint: Checkpoint, data: Path) -> pd.DataFrame:
    """By language, best first: the share of NTREX's test sentences with the label of the English one, and the given."""
    rows = pd.read_parquet(data / "model_labelled/parallel_sentences.parquet").query("split == 'test'")
    rows = rows.drop_duplicates(["id", "language"])
    rows["answer"] = [one.label for one in Classifier(checkpoint, speed="fast").predict(rows.text)]
    in_english = rows[rows.language == "en"].set_index("id").answer
    rows = rows.assign(same=rows.answer == rows.id.map(in_english), right=rows.answer == rows.label)
    return rows.groupby("language")[["same", "right"]].mean().sort_values("same", ascending=False)
