import random

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from datasets import Dataset

from longdoc_sentiment import Classifier, InputError, new_classifier
from longdoc_sentiment.data.documents import MAX_CHARACTERS
from longdoc_sentiment.inference import bulk, int8
from longdoc_sentiment.inference.student import Student

ROWS = tiny.corpus(9, seed=3)


def test_any_iterable(classifier):
    frame = pd.DataFrame(ROWS)
    expected = [row["label"] for row in ROWS[3:]]
    for texts in (
        frame[frame.index > 2]["text"],
        Dataset.from_list(ROWS[3:])["text"],
        (row["text"] for row in ROWS[3:]),
    ):
        assert [own.label for own in classifier.predict(texts)] == expected
    assert classifier.predict(ROWS[0]["text"]).label == "negative"
    assert classifier.predict([]) == []
    with pytest.raises(InputError, match="column of strings"):
        classifier.predict(frame)


def test_unreadable_cells_keep_their_place_and_get_no_label(classifier):
    cells = [None, " ", float("nan"), pd.NA, 7, "...", "Profit \ud83d", "a" * (MAX_CHARACTERS + 1), "日本"]
    results = classifier.predict(cells)
    assert [own.error and own.error.split(":")[0] for own in results] == [
        *["empty text"] * 4,
        *["not text (int)", "no words", None, "too long", "no characters that the model knows"],
    ]
    assert [own.label is not None for own in results] == [own.error is None for own in results]


def test_a_repeated_sentence_is_encoded_once(classifier):
    seen = []
    classifier.model.longdoc.encoder.register_forward_hook(lambda _, __, output: seen.append(len(output[0])))
    first = classifier.predict(["The bank said. Profit growth.", "The bank said. Loss."])
    assert classifier.predict("The bank said. Loss.").confidence == pytest.approx(first[1].confidence)
    assert sum(seen) == 3


def test_the_lexicon_fades_where_the_vocabulary_is_unknown(classifier):
    def strength(text):
        (reading,) = classifier.engine.tokenize([text])
        return classifier.model.classifier.lexicon(classifier.model.terms([reading.segments])).abs().max()

    assert strength("The bank said profit xqzvw jkfhg 1234567.") < 0.01 * strength("The bank said profit.")


@pytest.mark.parametrize("aggregation", ["mean", "norm", "cnn", "bilstm", "attention"])
@pytest.mark.parametrize("segmentation", ["sentences", "windows", "head_tail"])
def test_passages_add_up_to_the_decision_after_one_encoding(encoder, aggregation, segmentation):
    torch.manual_seed(0)
    settings = {"segment_length": 16, "window_overlap": 3, "lstm_size": 8}
    model = new_classifier(encoder, list(tiny.CUES), aggregation=aggregation, segmentation=segmentation, **settings)
    classifier, calls = Classifier(model), []
    text = "  Čas. " + tiny.article("negative", random.Random(0), 6)
    model.longdoc.encoder.register_forward_hook(lambda *_: calls.append(1))
    explanation = classifier.explain(text)
    assert len(calls) == 1
    assert all(own.text == text[own.start : own.end] == own.text.strip() != "" for own in explanation.passages)
    assert (explanation.passages[0].start, explanation.passages[-1].end) == (2, len(text))
    assert sum(abs(own.share) for own in explanation.passages) == pytest.approx(1, abs=1e-5)
    (reading,) = classifier.engine.tokenize([text])
    empty = model(segment_vectors=[torch.zeros(len(reading.segments), 32)]).logits[0].tolist()
    probabilities = explanation.prediction.probabilities
    moved = np.log(probabilities["positive"] / probabilities["negative"]) - (empty[2] - empty[0])
    assert sum(own.polarity for own in explanation.passages) == pytest.approx(moved, rel=0.1, abs=2e-3)


def test_the_strongest_passage_is_the_one_with_the_news(classifier):
    text = "The city said. The bank said after the year. Loss crisis debt strike. The people said."
    assert classifier.explain(text).strongest(1)[0].text == "Loss crisis debt strike."
    assert classifier.predict(text, evidence=True).evidence == "Loss crisis debt strike."


def test_fast_is_close_to_exact_and_converted_once(checkpoint, classifier, monkeypatch):
    texts = [row["text"] for row in tiny.corpus(30, 5)]
    Classifier.from_pretrained(checkpoint, "fast")
    monkeypatch.setattr(int8, "_convert", None)
    fast, exact = Classifier.from_pretrained(checkpoint, "fast").predict(texts), classifier.predict(texts)
    assert 0 < max(abs(one.polarity - other.polarity) for one, other in zip(fast, exact, strict=True)) < 0.02


def test_fast_is_refused_when_it_disagrees(checkpoint, monkeypatch):
    monkeypatch.setattr(int8, "int8_encoder", lambda model: lambda ids, mask: model.longdoc.encode_batch(ids, mask) + 1)
    with pytest.raises(InputError, match="disagrees.*--speed exact"):
        Classifier.from_pretrained(checkpoint, "fast")


FAST_RUNTIME = "longdoc_sentiment.inference.classifier.fast_runtime"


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
        monkeypatch.setattr(FAST_RUNTIME, lambda model: model.longdoc.encode_batch)
        torch.manual_seed(0)
        model = new_classifier(encoder, list(tiny.CUES), aggregation=aggregation).eval()
        vectors = model.longdoc(**model.tokenizer(archive[:50], padding=True, return_tensors="pt")).pooler_output
        model.classifier.center = vectors.mean(dim=0).detach()
    in_bulk = Classifier(model, speed="bulk", agreement=0.95)
    results, exact = in_bulk.predict(archive), Classifier(model).predict(archive)
    assert len({own.label for own in exact}) == 4
    assert agreement(results, exact) >= 0.95
    assert in_bulk.audit.interval[0] <= agreement(results, exact) <= in_bulk.audit.interval[1]
    assert sum(own.answered_by == "student" for own in results) > 500
    assert [own.answered_by for own in results[-2:]] == ["full", None]


def test_a_failed_audit_hands_rows_back(classifier, archive, monkeypatch):
    answer = Student.answer
    monkeypatch.setattr(Student, "answer", lambda *args: (lambda logits, sure: (-logits, sure))(*answer(*args)))
    results = Classifier(classifier.model, speed="bulk").predict(archive)
    assert agreement(results, classifier.predict(archive)) >= 0.9


def test_the_audit_counts_labels_that_int8_changes(classifier, archive, monkeypatch):
    monkeypatch.setattr(FAST_RUNTIME, lambda model: lambda ids, mask: -model.longdoc.encode_batch(ids, mask))
    in_bulk = Classifier(classifier.model, speed="bulk")
    assert agreement(in_bulk.predict(archive), classifier.predict(archive)) == 1
    assert in_bulk.audit is None


def test_bulk_on_a_small_input_is_exact(classifier, archive):
    texts = archive[: bulk.LEAST_ROWS - 1]
    assert Classifier(classifier.model, speed="bulk").predict(texts) == classifier.predict(texts)
