import json
import re
import shutil
import subprocess
import sys

import pytest
import tiny
from helpers import COMMAND, run, serving, without_package
from huggingface_hub import ModelCard
from stand_in_hub import TOKEN, StandInHub
from transformers import Trainer, TrainingArguments

from longdoc_sentiment import Classifier
from longdoc_sentiment.checkpoints.cards import current_card, model_card

TEXT = "The factory reopened on Monday. All four hundred workers have their jobs back."


@pytest.fixture
def hub(tmp_path):
    """Every process that gets `hub.env` knows no Hub but this one."""
    with serving(hub := StandInHub()) as address:
        home = {name: str(tmp_path / "home" / name) for name in ("HF_HOME", "HF_HUB_CACHE", "HF_MODULES_CACHE")}
        hub.env = {"HF_ENDPOINT": address, "HF_TOKEN": TOKEN, "HF_HUB_DISABLE_XET": "1", "HF_HUB_OFFLINE": "0", **home}
        yield hub


def test_train_push_and_run_the_cards_snippet_without_the_package(hub, encoder, jsonl, tmp_path):
    rows, folder = tiny.corpus(45), tmp_path / "model"
    options = ["--encoder", encoder, "--epochs=20", "--language=en", "--licence=mit", "--push=user/name"]
    run(*COMMAND, "train", jsonl(rows), "-o", folder, *options, env=hub.env)
    files = hub.files["user/name"]
    assert hub.private["user/name"] is True
    assert {name for name in files if not name.endswith(".py")} == {
        *("README.md", "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")
    }
    for private in (str(tmp_path), encoder, rows[0]["text"]):
        assert not any(private.encode() in content for content in files.values())

    card = ModelCard(files["README.md"].decode())
    assert (card.data.pipeline_tag, card.data.language, card.data.license) == ("text-classification", ["en"], "mit")
    assert card.data.eval_results[0].metric_value > 0.8
    snippet = re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1]
    found = without_package(f"import json\n{snippet}\nprint(json.dumps(classify({TEXT!r}, top_k=None)))", env=hub.env)
    expected = Classifier.from_pretrained(folder).predict(TEXT).probabilities
    assert {own["label"]: own["score"] for own in found} == pytest.approx(expected, abs=1e-6)


def test_push_to_hub_sends_the_tokenizer_and_card_too(hub, checkpoint):
    code = f"""
import longdoc_sentiment, transformers
model = transformers.AutoModelForSequenceClassification.from_pretrained({str(checkpoint)!r})
model.push_to_hub("user/closed")
model.push_to_hub("user/open", private=False, tags=["news"], max_shard_size="100KB")
print(longdoc_sentiment.Classifier.from_pretrained("user/open").predict("Profit award.").label)
"""
    assert run(sys.executable, "-c", code, env=hub.env).stdout.strip() == "positive"
    assert hub.private == {"user/closed": True, "user/open": False}
    assert "news" in ModelCard(hub.files["user/open"]["README.md"].decode()).data.tags
    assert "model.safetensors.index.json" in hub.files["user/open"]
    assert b'model="user/closed"' in hub.files["user/closed"]["README.md"]


@pytest.mark.parametrize(("token", "message"), [("", "hf auth login"), ("hf_read_only", "no write access")])
def test_a_missing_or_refused_token(hub, checkpoint, monkeypatch, token, message):
    before = {path.name: path.read_bytes() for path in checkpoint.iterdir()}
    for name, value in (hub.env | {"HF_TOKEN": token}).items():
        monkeypatch.setenv(name, value)
    done = subprocess.run([*COMMAND, "push", checkpoint, "user/name"], capture_output=True, text=True)
    assert done.returncode == 2 and message in done.stderr and done.stderr.count("\n") == 1
    assert {path.name: path.read_bytes() for path in checkpoint.iterdir()} == before


def test_a_dataset_round_trip(hub, checkpoint, tmp_path):
    (tmp_path / "all.text.test.txt").write_text("Profit award __label__meta_plus_m\nLoss debt __label__meta_minus_m\n")
    run(*COMMAND, "dataset", "polemo", "--source", tmp_path, "-o", tmp_path / "out", "--push=user/data", env=hub.env)
    offline_viewer = "import json, datasets; datasets.config.USE_PARQUET_EXPORT = False\n"
    rows = without_package(
        offline_viewer + "print(json.dumps(datasets.load_dataset('user/data')['test'][:]))", env=hub.env
    )
    assert (rows["text"], rows["label"], hub.private["user/data"]) == (["Profit award", "Loss debt"], [2, 0], True)
    command = offline_viewer + "from longdoc_sentiment.cli.main import main; main()"
    done = run(sys.executable, "-c", command, "evaluate", "user/data", "--model", checkpoint, "--json", env=hub.env)
    assert json.loads(done.stdout)["accuracy"] == 1


def test_push_publishes_the_users_edits_and_sets_licence_and_language(hub, checkpoint, tmp_path):
    card = shutil.copytree(checkpoint, tmp_path / "model") / "README.md"
    card.write_text(card.read_text(encoding="utf-8") + "\nOnly for Mondays.\n", encoding="utf-8")
    run(*COMMAND, "push", card.parent, "user/name", "--licence=MIT", "--language=sl", env=hub.env)
    published = ModelCard(hub.files["user/name"]["README.md"].decode())
    assert (published.data.license, published.data.language) == ("mit", ["sl"])
    assert all(text in published.text for text in ("Only for Mondays.", 'model="user/name"', "| Licence | mit |"))
    assert published.data.eval_results[0].dataset_type == "the-given-data"


def test_a_model_that_is_tuned_further_loses_its_old_scores(classifier, checkpoint, tmp_path):
    model, rows = classifier.model, [classifier.tokenizer("Loss debt.") | {"labels": 2}]
    assert "Macro-F1" in model_card(model.config, "name")
    Trainer(model, TrainingArguments(tmp_path, max_steps=1, use_cpu=True), train_dataset=rows).train()
    model.save_pretrained(tmp_path / "tuned")
    assert json.loads((tmp_path / "tuned/config.json").read_text())["training_run"]["scores"] == []
    assert "Macro-F1" not in current_card(model.config, str(checkpoint), "name")
