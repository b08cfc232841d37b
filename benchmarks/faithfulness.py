"""How far the predicted label's probability moves without the top three passages, and without three at random.

Usage: faithfulness.py ARTICLES [MODEL]
"""

import random
import sys

import numpy as np
from common import distinct_examples, evenly

from longdoc_sentiment import Classifier

classifier, rng, moves = Classifier.from_pretrained(*sys.argv[2:]), random.Random(0), []
for example in evenly(distinct_examples(sys.argv[1]), 100):
    explanation = classifier.explain(example.document)
    before, changes = explanation.prediction, []
    if len(explanation.passages) < 6:
        continue
    for removed in [explanation.strongest(3), *(rng.sample(explanation.passages, 3) for _ in range(5))]:
        rest = " ".join(passage.text for passage in explanation.passages if passage not in removed)
        changes.append(abs(before.confidence - classifier.predict(rest).probabilities[before.label]))
    moves.append([changes[0], np.mean(changes[1:])])
top, chance = np.mean(moves, axis=0)
print(f"{len(moves)} articles. Mean absolute change: top three {top:.3f}, random {chance:.3f} ({top / chance:.1f}x)")
