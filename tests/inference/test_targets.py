import json

import pytest
import tiny
from helpers import counting, read, without_package
from hypothesis import given
from hypothesis import strategies as st

from longdoc_sentiment import Classifier, InputError, LongDocConfig, LongDocModel
from longdoc_sentiment.data.examples import Example
from longdoc_sentiment.data.splits import stratified_folds
from longdoc_sentiment.inference.engine import Engine
from longdoc_sentiment.model.mentions import find_mentions
from longdoc_sentiment.model.segmentation import segment

ROWS = tiny.target_corpus(30, seed=1)


@pytest.mark.parametrize(
    ("target", "text", "found"),
    [
        ("Acme|Acme Corp", "Acme Corp and Acme's rival Acmeco", ["Acme Corp", "Acme"]),
        ("Krk*", "Krka, Krke in Krki; ne Škrk", ["Krka", "Krke", "Krki"]),
        ("Nov* Bank*", "pri Novi\nBanki", ["Novi\nBanki"]),
        ("Apple", "An apple. APPLE FALLS. Pineapple. Apple!", ["APPLE", "Apple"]),
        ("inflation", "Inflation and inflation", ["Inflation", "inflation"]),
        ("华为|Acme", "今天华为和Acme公司", ["华为", "Acme"]),
        ("การบินไทย", "หุ้นการบินไทยขึ้น", ["การบินไทย"]),
        ("Acme", "Acme는 좋다", ["Acme"]),
        ("C++|A.B (X)|[a-z]+", "C++ and AxB (X) and A.B (X) and abc", ["C++", "A.B (X)"]),
        ("L'Oréal", "chez L’Ore\u0301al", ["L’Ore\u0301al"]),
        ("von der Leyen", "Von der Leyen said", ["Von der Leyen"]),
        ("Ana", "Ana\u0301 Banana", []),
    ],
)
def test_mentions(target, text, found):
    assert [text[start:end] for start, end in find_mentions(text, target)] == found


@given(st.text(alphabet="aB.+?()[]\\^$-{}", min_size=1, max_size=6))
def test_a_name_is_never_a_regular_expression(name):
    assert find_mentions(f"xx {name} xx", name) == [(3, 3 + len(name))]


@pytest.fixture
def ask(cli, target_checkpoint):
    return lambda *arguments, **options: cli(*arguments, "--model", target_checkpoint, **options)


def test_one_row_for_each_target_and_no_encoding_without_a_mention(ask, jsonl, tmp_path, monkeypatch):
    texts = ["Acme loss debt crisis. The bank said profit. Acme strike loss debt.", "Borex profit award growth."]
    batches = counting(monkeypatch, LongDocModel, "encode_batch")
    targets = ("--about=Acme|Acme Corp", "--about=Borex", "--about=Nobody")
    said = ask(
        "predict", jsonl([{"text": text} for text in texts]), *targets, "--evidence", "-o", tmp_path / "o.jsonl"
    ).err
    rows = [
        (row["about"], row["mentions"], row["predicted_label"] or row["error"]) for row in read(tmp_path / "o.jsonl")
    ]
    assert rows[:2] == [("Acme|Acme Corp", 2, "negative"), ("Borex", 0, "not mentioned")]
    assert len(rows) == 6 and rows[4] == ("Borex", 1, "positive")
    assert sum(len(batch.indices) for (batch,) in batches) == 3
    assert "no document mentions 'Nobody'" in said and "Krk*" in said


def test_a_run_about_a_column_resumes_and_evaluate_counts_unmentioned_rows(ask, jsonl, tmp_path, monkeypatch):
    rows = [*tiny.target_corpus(1500, 2), ROWS[0] | {"target": "Nobody"}, ROWS[0] | {"target": None}]
    command = ("predict", jsonl(rows), "--about-column=target", "-o", tmp_path / "out.jsonl")
    with monkeypatch.context() as patch:
        counting(patch, Engine, "predict", stop_at=2)
        ask(*command, status=130)
    assert "the options changed" in ask(*command[:2], "--about=Acme", *command[3:], status=2).err
    assert "trained only for targets" in ask(*command[:2], status=2).err
    assert "Resuming" in ask(*command).err
    assert [row["error"] for row in read(command[-1])[-3:]] == [None, "not mentioned", "no target"]
    scores = json.loads(ask("evaluate", command[1], "--about-column=target", "--json").out)
    assert (scores["n"], scores["not_mentioned"]) == (1500, 1) and scores["accuracy"] > 0.9
    assert "falls back" in ask(*command, "--overwrite", "--speed=bulk").err


def test_python_explain_and_the_stock_pipeline_agree(ask, target_checkpoint):
    classifier, text = Classifier.from_pretrained(target_checkpoint), ROWS[0]["text"]
    explanation = classifier.explain(text, about="Borex")
    assert [passage.text for passage in explanation.passages] == [text[text.index("Borex") :]]
    assert [one.label for one in classifier.predict([text] * 2, about=["Acme", "Borex"])] == [
        row["label"] for row in ROWS[:2]
    ]
    assert f"about Borex: {ROWS[1]['label']}" in ask("explain", "-", "--about=Borex", stdin=text.encode()).out
    found = without_package(f"""
import json, transformers
pipe = transformers.pipeline("text-classification", model={str(target_checkpoint)!r}, trust_remote_code=True)
print(json.dumps(pipe([dict(text={text!r}, text_pair=name) for name in ("Borex", "Nobody")], batch_size=2)))
""")
    assert found[0]["score"] == pytest.approx(explanation.prediction.confidence, abs=1e-5)
    assert [answer["label"] for answer in found] == [ROWS[1]["label"], "neutral"]


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(1, 4)), min_size=1, max_size=8))
def test_a_long_sentence_is_cut_to_the_stretches_around_its_mentions(pieces):
    ids = [1, *(token for gap, name in pieces for token in [10] * gap + [4, *[11] * name, 4]), *[10] * 50, 2]
    parts = segment(ids, LongDocConfig(segment_length=22, cls_token_id=1, sep_token_id=2, mention_token_id=4))
    assert all(len(part) <= 20 and part.count(4) % 2 == 0 and 11 in part for part in parts)
    assert sum(part.count(4) for part in parts) == 2 * len(pieces)


def test_refusals(classifier, target_checkpoint):
    with pytest.raises(InputError, match="model was not trained for targets"):
        classifier.predict("Acme.", about="Acme")
    with pytest.raises(ValueError, match="not trained for targets"):
        classifier.tokenizer("Acme.", text_pair="Acme")
    for about, message in [("*", "is not a target"), (" | ", "is not a target"), (["A", "B"], "1 texts and 2 targets")]:
        with pytest.raises(InputError, match=message):
            Classifier.from_pretrained(target_checkpoint).predict(["Acme."], about=about)


def test_one_text_with_two_targets_is_no_conflict_and_never_straddles_a_split(cli, jsonl, encoder):
    options = (jsonl(ROWS), "--about-column=target", "--encoder", encoder, "--json")
    assert json.loads(cli("inspect", *options).out)["duplicates"] == {"rows": 0, "conflicting": 0, "examples": []}
    assert json.loads(cli("crossval", *options, "--folds=2").out)["n"] == 30
    for rest, held in stratified_folds(
        [Example(row["text"], row["label"], target=row["target"]) for row in ROWS], 3, 0
    ):
        assert len(rest) + len(held) == 30 and not {one.document for one in rest} & {one.document for one in held}
