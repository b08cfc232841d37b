import json
from random import Random

import pandas as pd
import pytest
import tiny
import torch
from bundle import assembling, lessons
from bundle.encoder import Learner, Step
from helpers import ROOT
from safetensors.torch import load_file

from longdoc_sentiment.checkpoints.bundled import merge_updates
from longdoc_sentiment.checkpoints.loading import load_encoder


def test_low_rank_updates_learn_and_merge_into_the_encoder_that_was_trained(encoder, tmp_path):
    trained, merged = assembling.untaught(load_encoder(encoder)), load_encoder(encoder).model
    learner, rows = Learner(trained.encoder.model, trained.model.config, frozen_layers=1), tiny.corpus(24, sentences=1)
    segments = [tuple(ids[1:-1]) for ids in trained.tokenizer.encode_documents([row["text"] for row in rows])]
    step = Step(
        [lessons.Lesson(row["text"], lessons.BY_LABEL[row["label"]]) for row in rows], segments, list(range(24))
    )
    optimizer, losses = torch.optim.Adam([value for value in learner.parameters() if value.requires_grad], 0.01), []
    for _ in range(25):
        losses.append(learner.loss(step, agreement_weight=1))
        losses[-1].backward()
        optimizer.step()
        optimizer.zero_grad()
    assert losses[-1] < 0.6 * losses[0]
    learner.save(tmp_path / "learned")
    ids = torch.tensor([segments[0]])
    before = merged(ids).last_hidden_state
    merge_updates(
        merged, {name: value for name, value in load_file(tmp_path / "learned").items() if "head" not in name}
    )
    with torch.autocast("cpu", torch.bfloat16):
        expected = learner.encoder(ids).last_hidden_state.float()
    torch.testing.assert_close(merged(ids).last_hidden_state, expected, atol=0.08, rtol=0)
    assert (before - expected).abs().max() > 0.5

    later = Learner(load_encoder(encoder).model, trained.model.config, frozen_layers=1)
    later.load(tmp_path / "learned")
    assert later.loss(step, 1).item() == pytest.approx(learner.loss(step, 1).item(), abs=0.01)


def test_a_model_label_reaches_the_translations_that_keep_the_name_and_no_held_out_text(monkeypatch, tmp_path):
    texts = {"en": "Acme cheated.", "sl": "Goljufija v Acmeju.", "ru": "Акме обманула."}
    parallel = pd.DataFrame({"id": 1, "language": list(texts), "text": list(texts.values()), "score": 1})
    tables = {
        "model_labelled/parallel_sentences": parallel.assign(split="train"),
        "model_labelled/wikinews_sentences": pd.DataFrame({"text": ["Borex won."], "split": "test"}),
        "targets/rusentne_ru": pd.DataFrame({"text": ["Текст."], "split": "dev"}),
    }
    for name, table in tables.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        table.to_parquet(tmp_path / f"{name}.parquet")
    (tmp_path / "newsmtsc").mkdir()
    (tmp_path / "newsmtsc/test.jsonl").write_text('{"text": "Held out."}')
    labels = f"{lessons.fingerprint('Acme cheated.')}|Acme=-\n{lessons.fingerprint('Borex won.')}|Borex=+\n"
    (tmp_path / "targets.txt").write_text(labels)
    monkeypatch.setattr(lessons, "LABELLED", tmp_path)
    groups = lessons.Library(tmp_path).labelled_targets(Random(0))
    assert {(one.text, one.target, one.shares) for group in groups for one in group} == {
        ("Acme cheated.", "Acme", lessons.BY_LABEL["negative"]),
        ("Goljufija v Acmeju.", "Acme*", lessons.BY_LABEL["negative"]),
    }


def test_no_hard_case_of_the_tests_is_trained_on():
    cases = {json.loads(line)["text"] for line in (ROOT / "tests/hard_cases.jsonl").open(encoding="utf-8")}
    taught = {
        one.text for path in lessons.WRITTEN.glob("*.txt") for group in lessons.written(path.stem) for one in group
    }
    assert len(taught) > 9000 and not cases & taught
