"""The README, the docs' Python and the examples, run as a reader would run them."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest
import tiny
import transformers
from documents import as_docx, nexis_uni
from helpers import ROOT, run
from openpyxl import load_workbook

from longdoc_sentiment import Classifier
from longdoc_sentiment.checkpoints.bundled import BUNDLED_MODELS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    lines = [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]
    return [line[1:] for line in lines if line[:1] == ["longdoc-sentiment"]]


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """In a folder with the files that the manual names. `small` stands in for the default, which is slower."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(BUNDLED_MODELS, "bundled", BUNDLED_MODELS["small"])
    news = [
        ("Acme went bankrupt in {}.", "negative"),
        ("Acme meets in {}.", "neutral"),
        ("Acme won a prize in {}.", "positive"),
    ]
    for name, years in {"articles": range(2001, 2005), "labelled-by-you": range(2005, 2009)}.items():
        rows = [(text.format(year), label, "Post", f"{year}-01-01") for year in years for text, label in news]
        pd.DataFrame(rows, columns=["text", "label", "outlet", "date"]).to_csv(f"{name}.csv", index=False)


def test_the_readmes_commands_and_all_python_snippets(cli, reader, capsys):
    for command in commands(PAGES[0]):
        if command[0] != "serve":
            cli(*command)
    labelled = pd.read_csv("labelled.csv")
    assert len(labelled) == 12 and labelled.predicted_label.equals(labelled.label)
    snippets = [snippet for page in PAGES for snippet in blocks(page, "python")]
    promised = 0
    for snippet in snippets:
        exec(snippet, {})
        printed = capsys.readouterr().out.splitlines()
        for expected in re.findall(r"print\(.*\)  # (.*)", snippet):
            assert expected in printed
            promised += 1
    assert len(snippets) >= 9 and promised >= 3


def test_the_walk_from_an_export_to_a_figure(cli, reader, saved):
    saved(as_docx(nexis_uni()), "export.docx")
    predict, sample, summarize = commands(ROOT / "docs/findings.md")
    cli(*predict), cli(*sample)
    book = load_workbook("to-label.xlsx")
    for _, text, label in book.active.iter_rows(min_row=2):
        label.value = "negative" if "bankrupt" in text.value else "positive"
    book.save("to-label.xlsx")
    assert "corrected by 2 checked rows" in cli(*summarize).out
    assert "Valley Times" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_pelicon_example(encoder, jsonl):
    files = jsonl(tiny.corpus(30), "sl.jsonl"), jsonl(tiny.corpus(9, 1), "hr.jsonl")
    options = ["--paragraphs", jsonl(tiny.corpus(30, 2, 2)), "--encoder", encoder, "--folds=2", "--set=epochs=1"]
    out = run(sys.executable, ROOT / "examples/pelicon2020.py", *files, *options, "--set=enrichment_epochs=1").stdout
    assert len(re.findall(r"^\| enriched .*±", out, re.MULTILINE)) == 2


def test_the_multiemo_example(encoder, jsonl, tmp_path):
    for seed, split in enumerate(("train", "dev", "test")):
        for language in ("pl", "en"):
            jsonl(tiny.corpus(12, seed), f"{language}.{split}.jsonl")
    options = ["--encoder", encoder, "--repeats=2", "--set=lstm_size=4", "--set=epochs=1"]
    pattern = tmp_path / "{language}.{split}.jsonl"
    assert "| others to pl" in run(sys.executable, ROOT / "examples/multiemo.py", pattern, "pl,en", *options).stdout


def test_the_own_trainer_example(encoder, jsonl, tmp_path, monkeypatch):
    data = str(jsonl(tiny.corpus(90)))
    # A random encoder needs a far higher rate, and more epochs.
    overrides = {"learning_rate": 5e-3, "num_train_epochs": 10, "disable_tqdm": True}
    stock = transformers.TrainingArguments
    monkeypatch.setattr(transformers, "TrainingArguments", lambda *a, **k: stock(*a, **k | overrides))
    transformers.set_seed(0)
    monkeypatch.setattr(sys, "argv", ["own_trainer.py", encoder, data, data, str(tmp_path / "model")])
    runpy.run_path(str(ROOT / "examples/own_trainer.py"))
    assert Classifier.from_pretrained(tmp_path / "model").predict("Profit award.").label == "positive"
