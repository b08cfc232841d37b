"""Bulk speed beside BELT, with its learning included, and how often `fast` and `bulk` give the label of `exact`.

Usage: bulk.py ARCHIVE CHECKED MODEL...    (CHECKED random rows are also read at the other speeds)
"""

import random
import sys

import numpy as np
from common import belt, evenly, row, timed

from longdoc_sentiment import Classifier
from longdoc_sentiment.data.options import ReadOptions
from longdoc_sentiment.sources.opening import open_table

texts = list(dict.fromkeys(row["text"] for row in open_table(sys.argv[1], ReadOptions()).rows()))
checked = random.Random(1).sample(range(len(texts)), int(sys.argv[2]))
# BELT is timed on documents spread evenly over the range of lengths.
belt_rate = 24 / timed(belt(), evenly(sorted(texts, key=len)[len(texts) // 48 :], 24))[0]
row(f"{len(texts):,} documents", "A second", "Against BELT", "Same label as `exact`")
row("BELT", f"{belt_rate:.2f}", "", "")
for name in sys.argv[3:]:
    exact, results = Classifier.from_pretrained(name, device="cpu"), {}
    for speed in ("exact", "fast", "bulk"):
        classifier = Classifier(exact.checkpoint, speed=speed, device="cpu")
        rows = range(len(texts)) if speed == "bulk" else checked
        seconds, predictions = timed(classifier.predict, [texts[index] for index in rows])
        results[speed] = dict(zip(rows, predictions, strict=True))
        same = np.mean([results[speed][index].label == results["exact"][index].label for index in checked])
        row(
            f"`{name}`, `{speed}`",
            f"{len(rows) / seconds:.1f}",
            f"{len(rows) / seconds / belt_rate:.0f}x",
            f"{same:.1%}",
        )
    print(f"The full model read {np.mean([one.answered_by == 'full' for one in predictions]):.1%}. {classifier.audit}")
