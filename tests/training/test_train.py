import json
import shutil

import numpy as np
import pytest
import tiny
import torch
from datasets import Dataset
from helpers import ROOT, counting, in_two_processes
from safetensors.torch import load_file, save_file

from longdoc_sentiment import Classifier, FineTuningTrainer, InputError, new_classifier, train
from longdoc_sentiment.checkpoints.pairs import Checkpoint
from longdoc_sentiment.storage import cache_folder
from longdoc_sentiment.training import stage
from longdoc_sentiment.training.calibration import HeldOut, fit_temperature
from longdoc_sentiment.training.recipes import RECIPES
from longdoc_sentiment.training.vectors import VectorCache

QUICK = {"learning_rate": 3e-3, "segment_length": 24, "window_overlap": 4, "lstm_size": 8, "mixed_precision": False}
ENOUGH = {**QUICK, "epochs": 10, "batch_size": 8, "head_learning_rate": 1e-2, "head_epochs": 15, "head_batch_size": 8}


def accuracy(classifier, rows):
    predictions = classifier.predict(row["text"] for row in rows)
    return np.mean([own.label == row["label"] for own, row in zip(predictions, rows, strict=True)])


def weights(folder):
    return load_file(folder / "model.safetensors")


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_recipe_learns_and_reloads(encoders, recipe, tmp_path):
    encoder = encoders["xlmr" if recipe in ("head", "enriched", "window-cnn") else "bert"]
    settings = ENOUGH | ({"learning_rate": 2e-2, "epochs": 30} if RECIPES[recipe].tuning == "frozen" else {})
    settings = {} if recipe == "default" else settings
    paragraphs = tiny.corpus(40, 2, 1) if recipe == "enriched" else None
    train(tiny.corpus(90), tmp_path, recipe, encoder=encoder, paragraphs=paragraphs, **settings)
    assert accuracy(Classifier.from_pretrained(tmp_path), tiny.corpus(60, seed=1)) > 0.6
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors", ".py", ".md"}


def test_any_labels_and_a_rare_class(encoder, tmp_path):
    def rows(size, seed, every):
        names = {"negative": "sell", "positive": "buy"}
        kept = [row for at, row in enumerate(tiny.corpus(size, seed)) if row["label"] != "neutral"]
        return [row | {"label": names[row["label"]]} for at, row in enumerate(kept) if at % 2 == 0 or at % every == 1]

    classifier = train(rows(240, 0, 20), tmp_path, encoder=encoder, epochs=40)
    assert classifier.labels == ["buy", "sell"]
    assert accuracy(classifier, rows(60, 1, 2)) > 0.85
    assert classifier.predict("Profit.").polarity is None


def test_an_interrupted_run_resumes_to_the_same_weights(encoder, tmp_path, monkeypatch):
    def run(name, **more):
        train(tiny.corpus(40), tmp_path / name, "head-tail", encoder=encoder, epochs=3, **QUICK, **more)

    run("whole")
    run("other seed", seed=1)
    steps, step = [], FineTuningTrainer.training_step

    def interrupted(self, *args, **kwargs):
        steps.append(self.state.global_step)
        if len(steps) == 6:
            raise KeyboardInterrupt
        return step(self, *args, **kwargs)

    monkeypatch.setattr(FineTuningTrainer, "training_step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run("resumed")
    assert not (tmp_path / "resumed/config.json").exists()
    (next((tmp_path / "resumed/unfinished").glob("Fine*")) / "checkpoint-6").mkdir()  # as a kill while saving leaves
    run("resumed")
    assert steps == [0, 1, 2, 3, 4, 5, 4, 5]
    torch.testing.assert_close(weights(tmp_path / "resumed"), weights(tmp_path / "whole"))
    name = "classifier.output.weight"
    assert not weights(tmp_path / "other seed")[name].equal(weights(tmp_path / "whole")[name])


def test_a_finished_model_is_replaced_only_when_asked(encoder, checkpoint, tmp_path):
    folder = shutil.copytree(checkpoint, tmp_path / "model")
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        train(tiny.corpus(30), folder, "head", encoder=encoder)
    train(tiny.corpus(30), folder, "head", encoder=encoder, epochs=1, overwrite=True)
    assert Classifier.from_pretrained(folder).model.config.segmentation == "head"
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ([*tiny.corpus(30), {"text": "Hm.", "label": "mixed"}], {}, r"Too small: 'mixed \(1\)'"),
        (tiny.corpus(30)[::3], {}, "at least two classes"),
        (tiny.corpus(30), {"recipe": "enriched"}, "--paragraphs"),
        (tiny.corpus(30), {"paragraphs": tiny.corpus(30)}, "keeps frozen"),
        (tiny.corpus(30), {"learning_rate": 0.1}, "has no learning_rate"),
        (tiny.corpus(30), {"batch_size": 8}, "has no batch_size"),
        (tiny.corpus(30), {"top_layers": 1}, "top_layers would do nothing"),
        (tiny.corpus(30), {"model": "small"}, "--encoder small"),
        (tiny.corpus(30), {"licence": "cc-by-4"}, "no licence 'cc-by-4'.*cc-by-4.0"),
        (tiny.corpus(30), {"languages": ["Slovene"]}, "no language 'slovene'"),
        (tiny.corpus(30), {"epoch": 3}, "Unknown setting 'epoch'"),
        (tiny.corpus(30), {"aggregation": "max"}, "choose one of norm, mean"),
    ],
)
def test_bad_plans_are_named(encoder, tmp_path, rows, settings, message):
    with pytest.raises(InputError, match=message):
        train(rows, tmp_path, encoder=encoder, **settings)


def test_a_dataset_keeps_its_splits_and_its_paragraphs_do_not_leak(encoder, tmp_path):
    splits = {
        name: tiny.corpus(size, seed) for seed, (name, size) in enumerate({"train": 30, "dev": 9, "test": 6}.items())
    }
    splits["train"].append(splits["test"][0])
    leaks = [row | {"text": row["text"].split(".")[1]} for row in splits["dev"] + splits["test"]]
    for config, own in {"document": splits, "paragraph": {"train": tiny.corpus(30, 9, 2) + leaks}}.items():
        for split, rows in own.items():
            Dataset.from_list(rows).to_parquet(tmp_path / f"data/{config}/{split}.parquet")
    configs = (
        "- {config_name: document, default: true, data_dir: document}\n- {config_name: paragraph, data_dir: paragraph}"
    )
    (tmp_path / "data/README.md").write_text(f"---\nconfigs:\n{configs}\n---\n")
    settings = {"epochs": 1, "enrichment_epochs": 1, **QUICK}
    run = train(
        tmp_path / "data", tmp_path / "model", "enriched", encoder=encoder, **settings
    ).model.config.training_run
    assert run["removed"] == {"documents": 1, "paragraphs": 15}
    assert run["scores"][0]["n"] == 9


def test_the_bilstm_on_vectors_made_elsewhere(cli, jsonl, tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        {"laser": (rng.normal(size=(1 + at % 4, 7)) + 3 * (at % 2)).tolist(), "label": "ab"[at % 2]} for at in range(60)
    ]
    options = ("--vector-column", "laser")
    cli(
        "train",
        jsonl(rows),
        "-o",
        tmp_path / "m",
        "--recipe=multiemo",
        "--epochs=25",
        "--learning-rate=.05",
        "--set=lstm_size=4",
        *options,
    )
    assert json.loads(cli("evaluate", jsonl(rows), "--model", tmp_path / "m", "--json", *options).out)["accuracy"] > 0.9
    assert Classifier.from_pretrained(tmp_path / "m").predict([np.ones((2, 5))])[0].error == "vectors of width 5, not 7"


@pytest.mark.parametrize("recipe", ["default", "window-cnn"])
def test_two_processes_train_one_model(encoder, jsonl, tmp_path, recipe):
    settings = [f"--set={name}={value}" for name, value in ENOUGH.items() if recipe != "default"]
    if recipe != "default":
        settings += ["--paragraphs", jsonl(tiny.corpus(30, 2, 1), "paragraphs.jsonl"), "--set=enrichment_epochs=1"]
    done = in_two_processes(
        "train", jsonl(tiny.corpus(90)), "-o", tmp_path / "m", "--recipe", recipe, "--encoder", encoder, *settings
    )
    assert done.stdout.count("Development scores") == 1
    assert accuracy(Classifier.from_pretrained(tmp_path / "m"), tiny.corpus(60, seed=1)) > 0.6


def test_the_cache_follows_weights_and_settings_not_names(encoder, tmp_path):
    def encoded(folder, texts, **settings):
        model, calls = new_classifier(str(folder), ["a", "b"], **settings), []
        model.longdoc.encoder.embeddings.register_forward_hook(lambda *_: calls.append(1))
        VectorCache(Checkpoint(model, model.tokenizer), tmp_path / "cache").encode(texts)
        return bool(calls)

    texts, copy = [row["text"] for row in tiny.corpus(3)], shutil.copytree(encoder, tmp_path / "copy")
    assert encoded(encoder, texts)
    assert not encoded(copy, texts)
    assert encoded(copy, texts, segmentation="head") and encoded(copy, texts, segment_pooling="cls")
    assert encoded(copy, ["New text."])
    save_file({name: own * 2 for name, own in weights(copy).items()}, copy / "model.safetensors")
    assert encoded(copy, texts)


def test_calibration_recovers_a_known_temperature():
    def held_out(tokens, temperature):
        logits = 2 * torch.randn(4000, 3)
        labels = torch.distributions.Categorical(logits=logits).sample()
        return [HeldOut(logits * temperature, labels, torch.full([4000], tokens))]

    torch.manual_seed(0)
    assert fit_temperature(held_out(500, 2.5)) == pytest.approx(
        {"logit_temperature": 2.5, "short_text_tokens": 0}, rel=0.06
    )
    both = fit_temperature(held_out(1000, 2 * 1.08**0.5), held_out(10, 2 * 3))
    assert both == pytest.approx({"logit_temperature": 2, "short_text_tokens": 80}, rel=0.2)


def test_few_epochs_of_the_probe_take_effect_and_still_learn(encoder, checkpoint, tmp_path):
    assert accuracy(train(tiny.corpus(90), tmp_path, encoder=encoder, epochs=5), tiny.corpus(60, seed=1)) > 0.9
    assert not weights(tmp_path)["classifier.output.weight"].equal(weights(checkpoint)["classifier.output.weight"])


def test_a_small_set_gets_enough_steps_unless_epochs_are_given(encoder, tmp_path, caplog):
    def epochs(name, **settings):
        run = train(tiny.corpus(40), tmp_path / name, "head", encoder=encoder, **settings).model.config.training_run
        return len(run["history"]["fine_tuning"])

    caplog.set_level("INFO", "longdoc_sentiment")
    assert epochs("given", epochs=2, learning_rate=1e-9) == 2 and "predicts only one class" in caplog.text
    assert epochs("large enough", least_steps=6) == 3 and "too few steps" not in caplog.text
    assert epochs("small", least_steps=10) == 5 and "too few steps" in caplog.text


def test_a_training_run_that_0_1_0_stored_finishes_on_its_own_schedule(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/stored", tmp_path / "stored"))
    steps = counting(monkeypatch, FineTuningTrainer, "training_step")
    options = ("train", "train-1/in.jsonl", "--encoder=checkpoint-1", "-o")
    said = cli(*options, "train-1/head-tail", "--recipe=head-tail", "--top-layers=1", "--set=mixed_precision=false").err
    assert "resuming from step 4" in said and len(steps) == 2
    assert "fitted again" in cli(*options, "train-1/default").err


def test_a_world_size_in_someone_elses_worker_is_not_joined(encoder, tmp_path, monkeypatch):
    for name, value in {"WORLD_SIZE": "4", "RANK": "2", "LOCAL_RANK": "2"}.items():
        monkeypatch.setenv(name, value)
    train(tiny.corpus(30), tmp_path, "window-mean", encoder=encoder, epochs=1, head_epochs=1)
    assert (tmp_path / "config.json").exists() and not torch.distributed.is_initialized()


def test_machines_with_no_shared_disk_are_refused(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr("longdoc_sentiment.storage.from_all_processes", lambda value: [value, False])
    with pytest.raises(InputError, match="Process 1 cannot see.*disk that they share"):
        train(tiny.corpus(30), tmp_path, encoder=encoder)


def test_a_heads_batch_size_is_shared_among_processes(encoder, tmp_path, monkeypatch):
    sizes = []
    monkeypatch.setattr("longdoc_sentiment.training.tuning.process_count", lambda: 4)
    monkeypatch.setattr("longdoc_sentiment.training.tuning.run_stage", lambda trainer, *_: sizes.append(trainer.args))
    train(tiny.corpus(30), tmp_path, "multiemo", encoder=encoder, batch_size=32, lstm_size=4)
    assert [arguments.per_device_train_batch_size for arguments in sizes] == [8]


def test_a_full_disk_is_one_message(cli, encoder, jsonl, tmp_path, monkeypatch):
    def fail(*_):
        raise RuntimeError("Error while serializing: I/O error: No space left on device (os error 28)")

    monkeypatch.setattr(stage, "save_model", fail)
    options = ("--recipe=head", "--epochs=1", "--encoder", encoder)
    assert "Free some" in cli("train", jsonl(tiny.corpus(30)), "-o", tmp_path / "m", *options, status=1).err


def test_damaged_cached_vectors_are_computed_again(encoder, checkpoint, tmp_path):
    for path in cache_folder("vectors").iterdir():
        path.write_bytes(b"damaged" * 1000)
    train(tiny.corpus(90), tmp_path, encoder=encoder)
    torch.testing.assert_close(weights(tmp_path), weights(checkpoint), atol=1e-2, rtol=1e-2)


def test_one_pass_gives_both_of_multiemos_poolings(encoder, tmp_path):
    texts = [row["text"] for row in tiny.corpus(5)]
    for pooling in ("mean", "pooler"):
        model = new_classifier(encoder, ["a", "b"], aggregation="bilstm", lstm_size=4, segment_pooling=pooling).eval()
        found = VectorCache(Checkpoint(model, model.tokenizer), tmp_path).encode(texts)
        expected = model.longdoc.segment_vectors([document.segments for document in found])
        torch.testing.assert_close([document.vectors for document in found], list(expected), atol=1e-5, rtol=0)
    assert len(list(tmp_path.iterdir())) == 1
