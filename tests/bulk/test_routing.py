import random

import numpy as np
import pytest
import tiny
import torch

from longdoc_sentiment import Classifier, new_classifier
from longdoc_sentiment.bulk import routing
from longdoc_sentiment.bulk.audit import audit
from longdoc_sentiment.bulk.student import Student


@pytest.fixture(scope="module")
def archive():
    rng = random.Random(0)
    texts = [" ".join(tiny.article(rng.choice(list(tiny.CUES)), rng, 1) for _ in range(5)) for _ in range(1500)]
    return [*texts, "Xqz vwj kfh 123.", ""]


def agreement(first, second):
    return np.mean([one.label == other.label for one, other in zip(first, second, strict=True)])


@pytest.mark.parametrize("aggregation", ["trained mean", "attention"])
def test_bulk_reaches_and_reports_its_agreement(classifier, encoder, archive, aggregation, monkeypatch):
    model = classifier.model
    if aggregation == "attention":
        # An untrained head has so many close calls that int8 alone would use up the allowance.
        monkeypatch.setattr(Classifier, "quickest_encoder", lambda self: self.model.longdoc.encode_batch)
        torch.manual_seed(0)
        model = new_classifier(encoder, list(tiny.CUES), aggregation=aggregation).eval()
        vectors = model.longdoc(**model.tokenizer(archive[:50], padding=True, return_tensors="pt")).pooler_output
        model.classifier.center = vectors.mean(dim=0).detach()
    in_bulk = Classifier(model, speed="bulk", agreement=0.95)
    results, exact = in_bulk.predict(archive), Classifier(model).predict(archive)
    assert len({own.label for own in exact}) == 4
    assert agreement(results, exact) >= 0.95
    assert in_bulk.audit.rows == 250 and 0.95 <= in_bulk.audit.interval[0] <= agreement(results, exact)
    assert sum(own.answered_by == "student" for own in results) > 500
    assert [own.answered_by for own in results[-2:]] == ["full", None]


def test_a_failed_audit_hands_rows_back(classifier, archive, monkeypatch):
    answer = Student.answer
    monkeypatch.setattr(
        Student, "answer", lambda *args: (lambda chances, sure: (np.roll(chances, 1, 1), sure))(*answer(*args))
    )
    in_bulk = Classifier(classifier.model, speed="bulk")
    results = in_bulk.predict(archive)
    assert agreement(results, classifier.predict(archive)) >= 0.9
    assert in_bulk.audit.rows == 250 and sum(own.answered_by == "student" for own in results) < 150


def test_the_audits_promise_fails_one_time_in_twenty_at_most():
    rng, broken, answered = np.random.default_rng(0), 0, []
    for _ in range(1000):
        sureness = rng.random(250)
        found = audit(sureness, rng.random(250) < 0.4 * (1 - sureness), np.zeros(250, bool), 0.9)
        answered.append(1 - found.threshold)
        broken += 0.2 * answered[-1] ** 2 > 0.1  # the true share of mistakes above that threshold
    assert broken <= 60 and np.mean(answered) > 0.5


def test_the_audit_counts_labels_that_int8_changes(classifier, archive, monkeypatch):
    monkeypatch.setattr(
        Classifier, "quickest_encoder", lambda self: lambda batch: -self.model.longdoc.encode_batch(batch)
    )
    in_bulk = Classifier(classifier.model, speed="bulk")
    assert agreement(in_bulk.predict(archive), classifier.predict(archive)) == 1
    assert in_bulk.audit is None


def test_bulk_on_a_small_input_is_exact(classifier, archive):
    texts = archive[: routing.LEAST_ROWS - 1]
    assert Classifier(classifier.model, speed="bulk").predict(texts) == classifier.predict(texts)
