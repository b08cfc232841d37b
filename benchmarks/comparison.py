"""Several models on the same labelled files, each with its paired gain over the first.

Usage: comparison.py MODEL[@SPEED],MODEL[@SPEED]... PATH...
"""

import sys

from common import labelled_sets, row

from longdoc_sentiment import Classifier
from longdoc_sentiment.evaluation.metrics import gain, scores


def with_interval(value, interval, form):
    return f"{100 * value:{form}} ({100 * interval[0]:{form}} to {100 * interval[1]:{form}})"


sets, first = dict(labelled_sets(sys.argv[2:])), {}
row("Model", "Set", "Macro-F1 (95% interval)", "Gain over the first", "Same label as the first")
for choice in sys.argv[1].split(","):
    model, _, speed = choice.partition("@")
    classifier = Classifier.from_pretrained(model, speed=speed or "exact")
    for name, examples in sets.items():
        truth = [one.label for one in examples]
        labels = [one.label for one in classifier.predict([one.document for one in examples])]
        before = first.setdefault(name, labels)
        found, gained = scores(truth, labels), gain(truth, before, labels)
        same = sum(one == other for one, other in zip(before, labels, strict=True)) / len(labels)
        row(
            choice,
            name,
            with_interval(found["macro_f1"], found["macro_f1_interval"], ".1f"),
            with_interval(gained["after"] - gained["before"], gained["interval"], "+.1f"),
            f"{same:.1%}",
        )
