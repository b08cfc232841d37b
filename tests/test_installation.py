import json
import shutil
import sys

import pytest
from helpers import ROOT, run, without_package

from longdoc_sentiment import Classifier

OLD_TRANSFORMERS = ROOT / ".venv/transformers-4"
STORED = ROOT / "tests/stored"
TEXT = "The bank said profit after the year. Loss and crisis </s> in the city. " * 60


def test_a_wheel_holds_the_model_and_the_templates_and_works_offline(bundled, tmp_path):
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", ROOT)
    code = "import longdoc_sentiment.cli.main as cli; assert 'site' in cli.__file__.split('/'); cli.main()"
    environment = {"PYTHONPATH": str(tmp_path / "site"), "HF_HUB_OFFLINE": "1"}
    done = run(sys.executable, "-c", code, "export", "copy", env=environment, cwd=tmp_path)
    assert done.stderr == "Wrote copy\n"
    assert "Bučar" in (tmp_path / "copy/README.md").read_text(encoding="utf-8")
    assert (tmp_path / "site/longdoc_sentiment/explain/templates/style.css").exists()
    found = Classifier.from_pretrained(tmp_path / "copy").predict(TEXT).probabilities
    assert found == pytest.approx(bundled.predict(TEXT).probabilities, abs=1e-5)


@pytest.mark.skipif(not OLD_TRANSFORMERS.is_dir(), reason="`make test` installs it")
def test_a_checkpoint_loads_under_transformers_4_57(checkpoint, classifier):
    code = f"""
import json, transformers
pipe = transformers.pipeline("text-classification", model={str(checkpoint)!r}, trust_remote_code=True)
print(json.dumps([transformers.__version__, pipe([{TEXT!r}, "Loss."], top_k=None, batch_size=2)[0]]))
"""
    version, found = without_package(code, env={"PYTHONPATH": str(OLD_TRANSFORMERS)})
    assert version.startswith("4.57")
    expected = classifier.predict(TEXT).probabilities
    assert {own["label"]: own["score"] for own in found} == pytest.approx(expected, abs=1e-5)


def test_a_stored_checkpoint_and_a_stored_unfinished_run_still_open(cli, tmp_path):
    folder = shutil.copytree(STORED / "run-1", tmp_path / "run")
    (folder / "journal").rename(folder / "out.jsonl.partial")
    done = cli("predict", folder / "in.jsonl", "-o", folder / "out.jsonl", "--model", STORED / "checkpoint-1")
    assert "Resuming after 2 of 4 rows" in done.err
    rows = [json.loads(line) for line in (folder / "out.jsonl").read_text().splitlines()]
    assert [row["polarity"] for row in rows] == pytest.approx([row["stored_polarity"] for row in rows], abs=1e-5)
