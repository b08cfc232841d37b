"""What a few labels add to a bundled model, drawn at random or among the rows that it is least sure of.

Usage: adapting.py MODEL DRAWS PATH...
Each draw scores on a random half of a set (at most 1,500 rows), and takes its labels from the other half.
"""

import sys

import numpy as np
import torch
from common import cached_vectors, labelled_sets, row
from sklearn.metrics import f1_score

from longdoc_sentiment.checkpoints.loading import load_checkpoint
from longdoc_sentiment.training.adapting import adapt
from longdoc_sentiment.training.folds import Folds
from longdoc_sentiment.training.recipes import RECIPES
from longdoc_sentiment.training.vectors import head_logits

SIZES = (30, 100, 200)
checkpoint, draws = load_checkpoint(sys.argv[1]), int(sys.argv[2])
model, cache = checkpoint.model, cached_vectors(checkpoint)


def gain(documents, labels, start, taught, scored):
    """The scored rows are the held-out fold of the real procedure, so nothing learns from them."""
    rows = np.concatenate([taught, scored])
    folds = Folds([documents[index] for index in rows], labels[rows], [torch.arange(len(rows)) >= len(taught)])
    after, _ = adapt(model, RECIPES["default"], folds, for_targets=False)
    model.adaptations, model.config.adaptations = torch.nn.ModuleList(), []
    before, after = (
        f1_score(labels[scored], logits.argmax(dim=1), average="macro") for logits in (start[scored], after)
    )
    return 100 * (after - before)


table = []
row("Set", *(f"{size} random" for size in SIZES), *(f"{size} least sure" for size in SIZES))
for name, examples in labelled_sets(sys.argv[3:]):
    documents = cache.encode_examples(examples)
    labels, start = torch.tensor([model.config.label2id[one.label] for one in examples]), head_logits(model, documents)
    leads, gains = start.topk(2).values.diff().abs()[:, 0].numpy(), []
    for seed in range(draws):
        order = np.random.default_rng(seed).permutation(len(examples))[:1500]
        pool, scored = np.split(order, [max(SIZES[-1], len(order) // 2)])
        unsure = pool[np.argsort(leads[pool])]
        gains.append([gain(documents, labels, start, rows[:size], scored) for rows in (pool, unsure) for size in SIZES])
    table.append(np.mean(gains, axis=0))
    row(name, *(f"{value:+.1f}" for value in table[-1]))
row("Mean", *(f"{value:+.1f}" for value in np.mean(table, axis=0)))
