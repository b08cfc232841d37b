"""A short enrichment run, to see perplexity and sentiment loss fall on held-out rows.

Usage: enrichment_run.py SENTENCES ROWS EPOCHS HELD_OUT_DOCUMENTS...
"""

import logging
import random
import sys
import tempfile
from pathlib import Path

from longdoc_sentiment import new_classifier
from longdoc_sentiment.checkpoints.pairs import Checkpoint
from longdoc_sentiment.data.examples import PARENT_COLUMNS, label_names
from longdoc_sentiment.data.leaks import without_leaks
from longdoc_sentiment.data.options import ReadOptions
from longdoc_sentiment.sources.opening import read_splits, read_test_examples
from longdoc_sentiment.training.recipes import get_recipe
from longdoc_sentiment.training.tuning import enrich

logging.basicConfig(format="%(message)s")
logging.getLogger("longdoc_sentiment").setLevel(logging.INFO)

source, rows, epochs, *held_out = sys.argv[1:]
documents = [example for path in held_out for example in read_test_examples(path, ReadOptions())]
sentences = without_leaks(read_splits(source, ReadOptions(), PARENT_COLUMNS)["train"], documents)
recipe = get_recipe("enriched", {"enrichment_epochs": epochs})
model = new_classifier(recipe.encoder, label_names(sentences))
with tempfile.TemporaryDirectory() as folder:
    enrich(
        Checkpoint(model, model.tokenizer), recipe, random.Random(0).sample(sentences, int(rows)), Path(folder), seed=0
    )
