"""The README, the docs' Python and the examples, run as a reader would run them."""

import re
import runpy
import shlex
import sys

import pandas as pd
import pytest
import tiny
from helpers import ROOT, run

from longdoc_sentiment import Classifier

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_the_readmes_commands_and_all_python_snippets(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("articles", "labelled-by-you", "held-out")):
        pd.DataFrame(tiny.corpus(12, seed, 2)).to_csv(f"{name}.csv", index=False)
    lines = [shlex.split(line, comments=True) for block in blocks(PAGES[0], "sh") for line in block.splitlines()]
    results = [cli(*line[1:]) for line in lines if line[0] == "longdoc-sentiment"]
    assert "macro-F1" in results[-1].out
    assert len(pd.read_csv("labelled.csv")) == 12 and (tmp_path / "report.html").exists()
    snippets = [snippet for page in PAGES for snippet in blocks(page, "python")]
    assert len(snippets) >= 6
    for snippet in snippets:
        exec(snippet, {})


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
    data = str(jsonl(tiny.corpus(12)))
    monkeypatch.setattr(sys, "argv", ["own_trainer.py", encoder, data, data, str(tmp_path / "model")])
    runpy.run_path(str(ROOT / "examples/own_trainer.py"))
    assert Classifier.from_pretrained(tmp_path / "model").predict("Profit.").label in tiny.CUES
