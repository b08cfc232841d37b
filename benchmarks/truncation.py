"""A stock classifier on whole documents, beside the stock pipeline, which cuts them.

Usage: truncation.py MODEL COUNT FILE
"""

import sys

from common import distinct_examples, evenly, row
from transformers import pipeline

from longdoc_sentiment import Classifier
from longdoc_sentiment.evaluation.metrics import gain

examples = evenly(distinct_examples(sys.argv[3]), int(sys.argv[2]))
texts = [example.document for example in examples]
cut = [
    one["label"].lower() for one in pipeline("text-classification", sys.argv[1], device="cpu")(texts, truncation=True)
]
whole = [one.label.lower() for one in Classifier.from_pretrained(sys.argv[1]).predict(texts)]
found = gain([example.label for example in examples], cut, whole)
row("Documents", "Cut at 512 tokens", "Whole", "The gain's 95% interval")
row(
    len(texts),
    *(f"{100 * found[name]:.1f}" for name in ("before", "after")),
    " to ".join(f"{100 * bound:+.1f}" for bound in found["interval"]),
)
