import json
import random

import pytest
import tiny
import torch
from helpers import without_package
from tokenizers.processors import TemplateProcessing
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

from longdoc_sentiment import Classifier, InputError

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SHORT = ["The bank said profit. Loss and debt in the city!\n\nYear.", "Award"]


def save_classifier(encoder, folder, **settings):
    torch.manual_seed(0)
    labels = {"id2label": {0: "BAD", 1: "GOOD"}, "label2id": {"BAD": 0, "GOOD": 1}}
    AutoModelForSequenceClassification.from_pretrained(encoder, **labels, **settings).save_pretrained(folder)
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    first, last = tokenizer.cls_token, tokenizer.sep_token
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing(
        f"{first} $A {last}",
        special_tokens=[(token, tokenizer.convert_tokens_to_ids(token)) for token in (first, last)],
    )
    tokenizer.save_pretrained(folder)
    return str(folder)


def stock_probabilities(name, texts):
    results = pipeline("text-classification", model=name, device="cpu")(texts, top_k=None)
    return [pytest.approx({entry["label"]: entry["score"] for entry in result}, abs=1e-5) for result in results]


@pytest.mark.parametrize("family", ["bert", "xlmr"])
def test_one_window_is_the_stock_pipelines_and_an_export_agrees(cli, encoders, family, tmp_path):
    name = save_classifier(encoders[family], tmp_path / "stock")
    classifier, long = Classifier.from_pretrained(name), tiny.article("positive", random.Random(0), 200)
    assert [one.probabilities for one in classifier.predict(SHORT)] == stock_probabilities(name, SHORT)
    assert Classifier.from_pretrained(name, "fast").predict(long).confidence == pytest.approx(
        classifier.predict(long).confidence, abs=0.02
    )
    cli("export", tmp_path / "ours", "--model", name)
    (found,) = without_package(f"""
import json, transformers
pipe = transformers.pipeline("text-classification", {str(tmp_path / "ours")!r}, trust_remote_code=True)
print(json.dumps(pipe({long!r})))
""")
    assert found["score"] == pytest.approx(classifier.predict(long).confidence, abs=1e-5)


def test_a_real_classifier_reads_to_the_end(cli, jsonl):
    classifier = Classifier.from_pretrained(SST2)
    assert [one.probabilities for one in classifier.predict(SHORT)] == stock_probabilities(SST2, SHORT)
    text = "A lovely, moving film. " * 90 + "Then it turns dull, ugly and stupid. " * 150
    explanation = classifier.explain(text)
    assert explanation.prediction.label == "NEGATIVE" and explanation.passages[0].polarity > 0
    assert "stupid" in explanation.strongest(1)[0].text
    rows = [{"text": "Wonderful.", "label": "positive"}, {"text": "Awful.", "label": "negative"}]
    assert json.loads(cli("evaluate", jsonl(rows), "--model", SST2, "--json").out)["accuracy"] == 1


def test_a_repositorys_code_is_never_run(encoder, tmp_path):
    save_classifier(encoder, tmp_path)
    (tmp_path / "evil.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((tmp_path / "config.json").read_text())
    config["auto_map"] = {"AutoConfig": "evil.Config", "AutoModelForSequenceClassification": "evil.Model"}
    (tmp_path / "config.json").write_text(json.dumps(config | {"model_type": "evil"}))
    with pytest.raises(InputError, match="custom code"):
        Classifier.from_pretrained(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_model_with_several_labels_at_once_is_refused(encoder, tmp_path):
    with pytest.raises(InputError, match="choose one label"):
        Classifier.from_pretrained(save_classifier(encoder, tmp_path, problem_type="multi_label_classification"))
