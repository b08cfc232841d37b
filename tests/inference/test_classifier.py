import pickle
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tiny
import torch
from datasets import Dataset
from helpers import counting

from longdoc_sentiment import Classifier, InputError, LongDocModel, new_classifier
from longdoc_sentiment.data.documents import MAX_CHARACTERS
from longdoc_sentiment.inference.reading import Request
from longdoc_sentiment.runtimes import int8
from longdoc_sentiment.storage import cache_folder

ROWS = tiny.corpus(9, seed=3)


def test_any_iterable(classifier):
    frame = pd.DataFrame(ROWS)
    expected = [row["label"] for row in ROWS[3:]]
    for texts in (
        frame[frame.index > 2]["text"],
        Dataset.from_list(ROWS[3:])["text"],
        (row["text"] for row in ROWS[3:]),
        pa.Table.from_pylist(ROWS[3:])["text"],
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


def test_a_repeated_sentence_is_encoded_once(classifier, monkeypatch):
    batches = counting(monkeypatch, LongDocModel, "encode_batch")
    results = classifier.predict(["The bank said. Profit growth.", "The bank said. Loss."] * 1500)
    assert results[-1].confidence == pytest.approx(results[1].confidence)
    assert sum(len(batch.indices) for (batch,) in batches) == 3


@pytest.mark.parametrize("speed", ["exact", "fast"])
def test_a_model_that_is_trained_further_is_never_answered_from_memory(checkpoint, speed):
    classifier = Classifier.from_pretrained(checkpoint, speed)
    before = classifier.predict("The bank said.").polarity
    bias = classifier.model.train().longdoc.encoder.encoder.layer[-1].output.LayerNorm.bias
    bias.data += torch.linspace(-0.3, 0.3, 32, device=bias.device)
    after = classifier.predict("The bank said.").polarity
    assert after == pytest.approx(Classifier(classifier.model).predict("The bank said.").polarity, abs=0.03)
    assert abs(after - before) > 0.06


@pytest.mark.parametrize("speed", ["exact", "fast", "bulk"])
def test_it_pickles_at_every_speed(checkpoint, speed):
    classifier = Classifier.from_pretrained(checkpoint, speed)
    assert pickle.loads(pickle.dumps(classifier)).predict("Loss debt.") == classifier.predict("Loss debt.")


def test_the_lexicon_fades_where_the_vocabulary_is_unknown(classifier):
    def strength(text):
        (reading,) = classifier.engine().tokenize([Request(text)])
        return classifier.model.classifier.lexicon([reading.segments]).abs().max()

    assert strength("The bank said profit xqzvw jkfhg 1234567.") < 0.01 * strength("The bank said profit.")


@pytest.mark.parametrize("aggregation", ["mean", "norm", "cnn", "bilstm", "attention"])
@pytest.mark.parametrize("segmentation", ["sentences", "windows", "head_tail"])
def test_passages_add_up_to_the_decision_after_one_encoding(encoder, aggregation, segmentation):
    torch.manual_seed(0)
    settings = {"segment_length": 16, "window_overlap": 3, "lstm_size": 8}
    model = new_classifier(encoder, list(tiny.CUES), aggregation=aggregation, segmentation=segmentation, **settings)
    classifier, calls = Classifier(model), []
    text = "  Čas. " + tiny.article("negative", random.Random(0), 6)
    model.longdoc.encoder.embeddings.register_forward_hook(lambda *_: calls.append(1))
    explanation = classifier.explain(text)
    assert len(calls) == 1
    assert all(own.text == text[own.start : own.end] == own.text.strip() != "" for own in explanation.passages)
    assert (explanation.passages[0].start, explanation.passages[-1].end) == (2, len(text))
    assert sum(abs(own.share) for own in explanation.passages) == pytest.approx(1, abs=1e-5)
    (reading,) = classifier.engine().tokenize([Request(text)])
    empty = model(segment_vectors=[torch.zeros(len(reading.segments), 32, device=model.device)]).logits[0].tolist()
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
    assert 0 < max(abs(one.polarity - other.polarity) for one, other in zip(fast, exact, strict=True)) < 0.05


def test_fast_is_refused_when_it_disagrees(checkpoint, monkeypatch):
    monkeypatch.setattr(
        int8, "int8_encoder", lambda loaded, _: lambda batch: loaded.model.longdoc.encode_batch(batch) + 1
    )
    with pytest.raises(InputError, match="disagrees.*--speed exact"):
        Classifier.from_pretrained(checkpoint, "fast", "cpu")


def test_a_damaged_int8_encoder_is_converted_again(checkpoint):
    expected = Classifier.from_pretrained(checkpoint, "fast", "cpu").predict("Loss debt.")
    for path in cache_folder("int8").glob("*/encoder.bin"):
        path.write_bytes(bytes(path.stat().st_size))
    assert Classifier.from_pretrained(checkpoint, "fast", "cpu").predict("Loss debt.") == expected
