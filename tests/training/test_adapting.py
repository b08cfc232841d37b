import json

import numpy as np
import pytest
import tiny
from helpers import read

from longdoc_sentiment import Classifier, __version__, train


def accuracy(classifier, rows):
    return np.mean(
        [
            one.label == row["label"]
            for one, row in zip(classifier.predict([r["text"] for r in rows]), rows, strict=True)
        ]
    )


def test_a_few_labels_refine_the_starting_model_and_do_not_replace_it(cli, checkpoint, jsonl, tmp_path):
    few = [
        {"text": f"The {word}.", "label": tiny.corpus(3)[at % 3]["label"]} for at, word in enumerate(tiny.FILLER[:6])
    ]
    said = cli("train", jsonl(few), "-o", tmp_path / "m", "--model", checkpoint).err
    assert "the starting model" in said and "95% interval" in said
    adapted = Classifier.from_pretrained(tmp_path / "m")
    assert accuracy(adapted, tiny.corpus(60, 1)) > 0.9
    run = adapted.model.config.training_run
    assert run["version"] == __version__ and len(run["data_digest"]) == 32


def test_many_labels_win_and_an_adapted_model_can_be_adapted_again(checkpoint, tmp_path):
    def relabelled(size, seed):  # in these news, a debt is nothing special
        return [
            {"text": f"The {tiny.FILLER[at % 10]} debt debt {at}.", "label": "neutral"} for at in range(size)
        ] + tiny.corpus(size, seed)

    first = train(relabelled(90, 3), tmp_path / "first", model=checkpoint)
    assert first.model.config.training_run["against_start"]["interval"][0] > 0
    assert Classifier.from_pretrained(checkpoint).predict("The bank debt debt.").label == "negative"
    second = train(relabelled(30, 4), tmp_path / "second", model=tmp_path / "first")
    reloaded = Classifier.from_pretrained(tmp_path / "second")
    assert len(reloaded.model.adaptations) == 2 and reloaded.predict("The bank debt debt.").label == "neutral"
    assert reloaded.predict("Debt.").probabilities == pytest.approx(second.predict("Debt.").probabilities, abs=1e-5)


def test_other_labels_use_only_the_encoder(checkpoint, tmp_path):
    rows = [row | {"label": row["label"][:3]} for row in tiny.corpus(45)]
    classifier = train(rows, tmp_path, model=checkpoint)
    assert not classifier.model.adaptations and accuracy(classifier, rows) > 0.9


def test_adapting_the_tone_leaves_targets_alone(small, tmp_path):
    adapted, text = train(tiny.corpus(30, sentences=1), tmp_path, model="small"), "Acme cheated its clients. It rained."
    assert adapted.predict(text, about="Acme").polarity == pytest.approx(
        small.predict(text, about="Acme").polarity, abs=1e-5
    )
    assert adapted.predict(text).polarity != pytest.approx(small.predict(text).polarity, abs=1e-3)
    assert json.loads((tmp_path / "config.json").read_text())["training_run"]["base_revision"].startswith("e8f8c211")


def test_rows_that_the_model_learned_from_are_no_check(cli, predict, jsonl, tmp_path):
    learned, new = tiny.corpus(90)[:5], tiny.corpus(10, 5)
    predict(jsonl(learned + new), "-o", output := tmp_path / "out.csv")
    assert "learned from 5 rows" in cli("summarize", output, "--checked", jsonl(learned + new), status=2).err
    cli("sample", output, "-o", tmp_path / "sample.csv")
    assert {row["text"] for row in read(tmp_path / "sample.csv")} == {row["text"] for row in new}
