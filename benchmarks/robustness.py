"""Hard cases by kind, and how often an article keeps its label in another form.

Usage: robustness.py MODEL COUNT ARTICLES...    (COUNT articles from each file)
"""

import html
import json
import sys
import textwrap
from pathlib import Path

import numpy as np
from common import distinct_examples, evenly, row

from longdoc_sentiment import Classifier
from longdoc_sentiment.inference.reading import Request

FOOTER = "We hope you enjoyed this story! Join our wonderful community of readers. Have a fantastic day."
MENU = "Home\n\nWorld\n\nBusiness\n\nSign in\n\nBy Mara Lindqvist, staff correspondent\n\nUpdated 4 May, 09:12"
FILLER = (
    "The office is on the second floor. It opens at eight. The agenda has six items. Minutes are kept by the clerk. "
    "The next meeting is in March. The building dates from 1962. Documents are available in two languages."
)
FORMS = {
    "Capitals": str.upper,
    "Wrapped at 72 columns": lambda text: "\n\n".join(textwrap.fill(part, 72) for part in text.split("\n\n")),
    "HTML tags and entities": lambda text: "".join(f"<p>{html.escape(part)}</p>" for part in text.split("\n\n")),
    "A cheerful footer": lambda text: f"{text}\n\n{FOOTER}",
    "A menu and a byline": lambda text: f"{MENU}\n\n{text}",
    "Seven dry sentences first": lambda text: f"{FILLER}\n\n{text}",
}

classifier = Classifier.from_pretrained(sys.argv[1])
engine = classifier.engine()  # one for all forms, so that a sentence that they share is encoded once


def labels(texts):
    return np.array([prediction.label for prediction in engine.predict(list(map(Request, texts)))])


cases = list(map(json.loads, (Path(__file__).parents[1] / "tests/hard_cases.jsonl").open(encoding="utf-8")))
right = np.array(
    [label in case["accepted"] for label, case in zip(labels([case["text"] for case in cases]), cases, strict=True)]
)
kinds = np.array([case["kind"] for case in cases])
for kind in dict.fromkeys(kinds):
    row(kind, f"{right[kinds == kind].mean():.1%}")
row(f"All {len(cases)} hard cases", f"{right.mean():.1%}")

articles = [one.document for path in sys.argv[3:] for one in evenly(distinct_examples(path), int(sys.argv[2]))]
plain = labels(articles)
for name, form in FORMS.items():
    row(name, f"{np.mean(labels(list(map(form, articles))) == plain):.1%} of {len(articles)}")
