"""Bulk speed beside BELT, with its agreement and F1 from the same run, and a projection from the learning curve.

Usage: bulk.py ROWS CHECKED FILE...
ROWS distinct documents form the archive; CHECKED of them are also read at exact speed. The curve uses every document.
"""

import math
import random
import sys

import numpy as np
from common import belt, distinct_examples, evenly, row, timed
from longdoc_sentiment.inference.bulk import audit_size, choose_threshold, sample_size
from longdoc_sentiment.inference.journal import Journal
from longdoc_sentiment.inference.student import lessons, teach
from sklearn.metrics import f1_score

from longdoc_sentiment import Classifier

ARCHIVE = 200_000
rows, checked = map(int, sys.argv[1:3])
examples = distinct_examples(*sys.argv[3:])
random.Random(0).shuffle(examples)
texts = [example.document for example in examples]

# BELT is timed on documents spread evenly over the range of lengths.
by_length = sorted(texts[:rows], key=len)
belt_rate = 24 / timed(belt(), evenly(by_length[rows // 48 :], 24))[0]
fast = Classifier.from_pretrained(speed="fast", device="cpu")
model, engine = fast.model, fast.engine


def read_everything():
    for chunk in engine.tokenize_ahead(engine.chunks(enumerate(texts))):
        engine.read(chunk.values())
        yield from ((own.segments, lessons(model, own), int(own.logits.argmax())) for own in chunk.values())


fast_seconds, read = timed(list, read_everything())
documents, scores, teacher = zip(*read, strict=True)
exact_seconds, exact = timed(Classifier(model, device="cpu").predict, texts[:checked])
in_bulk = Classifier(model, speed="bulk", device="cpu")
bulk_seconds, bulk = timed(in_bulk.predict, texts[:rows])

scored = [at for at in range(checked) if examples[at].label in fast.labels]
truth = [examples[at].label for at in scored]
row("Speed", "Documents a second", "Against BELT", "Same label as `exact`", f"Macro-F1 on {len(scored)}")
row("BELT", f"{belt_rate:.2f}", "", "", "")
for name, rate, labels in (
    ("exact", checked / exact_seconds, [own.label for own in exact]),
    ("fast", len(texts) / fast_seconds, [fast.labels[index] for index in teacher]),
    ("bulk", rows / bulk_seconds, [own.label for own in bulk]),
):
    same = np.mean([label == own.label for label, own in zip(labels, exact, strict=False)])
    f1 = f1_score(truth, [labels[at] for at in scored], labels=sorted(set(truth)), average="macro")
    row(name, f"{rate:.1f}", f"{rate / belt_rate:.0f}x", f"{same:.1%}", f"{100 * f1:.1f}")
print(f"The full model read {np.mean([own.answered_by == 'full' for own in bulk]):.1%}. {in_bulk.audit}")

row("Documents learned from", "Student alone", "Handed back", "Agreement after that")
unseen = slice(-600, None)
largest = min(sample_size(ARCHIVE), len(texts) - 600)
for size in (largest // 8, largest // 3, largest):
    teaching_seconds, (student, logits, sureness) = timed(
        teach, model, documents[:size], scores[:size], {}, Journal().note
    )
    threshold = choose_threshold(sureness, logits.argmax(dim=1).numpy() != teacher[:size], in_bulk.agreement)
    student_seconds, (logits, sureness) = timed(
        lambda student=student: student.answer(model, [own.segments for own in engine.tokenize(texts[unseen])])
    )
    right, back = logits.argmax(dim=1).numpy() == teacher[unseen], sureness < threshold
    row(size, f"{right.mean():.1%}", f"{back.mean():.1%}", f"{(right | back).mean():.1%}")
first = sample_size(ARCHIVE) + audit_size(ARCHIVE)
share = (first + back.mean() * (ARCHIVE - first)) / ARCHIVE
seconds = ARCHIVE * (share * fast_seconds / len(texts) + student_seconds / 600) + teaching_seconds
print(
    f"Projection to {ARCHIVE:,} such documents, from the last row: the full model reads {share:.1%}, "
    f"in {math.ceil(seconds / 60)} minutes, {ARCHIVE / seconds / belt_rate:.0f}x BELT."
)
