import html
import json
import sys
import textwrap
from collections import defaultdict

import numpy as np
import pytest
from first_minute import BAD_ENDING, HEADLINES, NEGATIONS, NOTICES
from helpers import ROOT, run

from longdoc_sentiment.checkpoints.bundled import BUNDLED_MODELS, FOLDER

ARTICLES = {
    path.stem.split("-")[0]: path.read_text(encoding="utf-8") for path in (ROOT / "examples/articles").iterdir()
}
HARD_CASES = list(map(json.loads, (ROOT / "tests/hard_cases.jsonl").read_text(encoding="utf-8").splitlines()))
FORMS = {
    "capitals": str.upper,
    "wrapped": lambda text: "\n\n".join(textwrap.fill(part, 60) for part in text.split("\n\n")),
    "markup": lambda text: "".join(f'<p class="a">{html.escape(part)}</p>' for part in text.split("\n\n")),
    "furniture": lambda text: (
        f"Home | News | Sport\n\nBy Ann Writer\n\n{text}\n\nThanks for reading! Have a wonderful day."
    ),
}


@pytest.fixture(params=list(BUNDLED_MODELS))
def model(request):
    return request.getfixturevalue(request.param)


def test_they_are_small_and_their_cards_give_credit():
    assert sum(path.stat().st_size for path in FOLDER.rglob("*.safetensors")) < 30_000_000
    for name in BUNDLED_MODELS:
        card = (FOLDER / name / "README.md").read_text(encoding="utf-8")
        assert all(part in card for part in ("Hamborg", "CC BY-SA 4.0", "model-labelled", "| Same label as in English"))


def test_the_sample_articles(model):
    assert {language: model.predict(text).label for language, text in ARTICLES.items()} == {
        **dict.fromkeys(("english", "chinese", "arabic"), "positive"),
        **dict.fromkeys(("slovene", "russian"), "negative"),
        "german": "neutral",
    }


def test_headlines_notices_and_negation(small):
    assert [small.predict(text).label for _, text in HEADLINES] == [label for label, _ in HEADLINES]
    assert {one.label for one in small.predict(NOTICES)} == {"neutral"}
    assert {tuple(one.label for one in small.predict(pair)) for pair in NEGATIONS} == {("positive", "negative")}


@pytest.mark.parametrize(("name", "overall", "each_kind"), [("small", 0.9, 0.75), ("bundled", 0.93, 0.85)])
def test_hard_cases(request, name, overall, each_kind):
    right = defaultdict(list)
    predictions = request.getfixturevalue(name).predict([case["text"] for case in HARD_CASES])
    for case, prediction in zip(HARD_CASES, predictions, strict=True):
        right[case["kind"]].append(prediction.label in case["accepted"])
    assert np.mean(list(right.values())) >= overall and np.mean(list(right.values()), axis=1).min() >= each_kind


@pytest.mark.parametrize("form", FORMS)
def test_another_form_keeps_the_label_and_offsets_point_into_it(small, form):
    for text in ARTICLES.values():
        explanation, plain = small.explain(changed := FORMS[form](text)), small.predict(text)
        assert explanation.prediction.polarity == pytest.approx(plain.polarity, abs=0.1)
        assert explanation.prediction.label == plain.label
        assert all(passage.text == changed[passage.start : passage.end] for passage in explanation.passages)


def test_news_counts_wherever_it_stands_and_the_evidence_adds_up(model):
    notice = ARTICLES["german"]
    assert [model.predict(text).label for text in (BAD_ENDING + "\n\n" + notice, notice + BAD_ENDING)] == [
        "negative"
    ] * 2
    explanation = model.explain(notice + BAD_ENDING)
    assert explanation.strongest(1)[0].start >= len(notice)
    chances, (_, _, negative_threshold, positive_threshold) = (
        explanation.prediction.probabilities,
        model.model.scorer.lines[2].tolist(),
    )
    added = sum(passage.polarity for passage in explanation.passages) + negative_threshold - positive_threshold
    assert added == pytest.approx(np.log(chances["positive"] / chances["negative"]), abs=0.03)


def test_evidence_for_a_neutral_article_is_its_most_charged_passage(small):
    text = "The council met on Monday. Some members disagreed. The agenda is online."
    prediction = small.predict(text, evidence=True)
    assert prediction.label == "neutral" and prediction.evidence == "Some members disagreed."


def test_two_targets_in_one_sentence(model):
    text = "Acme won its lawsuit against Borex, which cheated thousands of pensioners."
    assert [model.predict(text, about=name).label for name in ("Acme", "Borex")] == ["positive", "negative"]


def test_two_targets_in_another_language(bundled):
    text = "Borex hat seine Kunden jahrelang betrogen, während Acme für seinen vorbildlichen Service gelobt wurde."
    assert [bundled.predict(text, about=name).label for name in ("Acme", "Borex")] == ["positive", "negative"]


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
