import json
import sys

import pytest
from first_minute import BAD_ENDING, HEADLINES, NEGATIONS, NOTICES
from helpers import ROOT, run

from longdoc_sentiment.inference import bundle

ARTICLES = {
    path.stem.split("-")[0]: path.read_text(encoding="utf-8") for path in (ROOT / "examples/articles").iterdir()
}


def test_it_is_small_and_its_card_gives_credit():
    assert sum(path.stat().st_size for path in bundle.FOLDER.iterdir()) < 10_000_000
    card = (bundle.FOLDER / "README.md").read_text(encoding="utf-8")
    assert all(name in card for name in ("Bučar", "Hamborg", "CC BY-SA 4.0", "Neither trained nor tested"))


def test_the_sample_articles(bundled):
    assert {language: bundled.predict(text).label for language, text in ARTICLES.items()} == {
        **dict.fromkeys(("english", "chinese", "arabic"), "positive"),
        **dict.fromkeys(("slovene", "russian"), "negative"),
        "german": "neutral",
    }


@pytest.mark.parametrize(("label", "text"), HEADLINES)
def test_a_headline_is_right_but_not_overconfident(bundled, label, text):
    prediction = bundled.predict(text)
    assert prediction.label == label
    assert prediction.confidence < 0.9


def test_notices_negation_and_news_that_comes_last(bundled):
    assert {own.label for own in bundled.predict(NOTICES)} == {"neutral"}
    assert {tuple(own.label for own in bundled.predict(pair)) for pair in NEGATIONS} == {("positive", "negative")}
    assert (
        bundled.predict(ARTICLES["german"] + BAD_ENDING).polarity < bundled.predict(ARTICLES["german"]).polarity - 0.1
    )


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's memory figures")
def test_a_200_000_token_document_needs_little_more_memory(checkpoint):
    code = f"""
import random, resource, sys
sys.path.insert(0, {str(ROOT / "tests")!r})
import tiny
from longdoc_sentiment import Classifier
classifier = Classifier.from_pretrained({str(checkpoint)!r})
peaks = []
for sentences in (50, 27_000):
    text = tiny.article("positive", random.Random(0), sentences)
    label = classifier.predict(text).label
    peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
print([peaks[1] - peaks[0], len(classifier.tokenizer(text)["input_ids"]), int(label == "positive")])
"""
    megabytes, tokens, is_right = json.loads(run(sys.executable, "-c", code).stdout)
    assert tokens > 200_000 and is_right
    assert megabytes < 150
