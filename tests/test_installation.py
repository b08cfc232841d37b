import json
import sys

import pytest
from helpers import ROOT, run, without_package

OLD_TRANSFORMERS = ROOT / ".venv/transformers-4"
STORED = ROOT / "tests/stored"
TEXT = "The bank said profit after the year. Loss and crisis </s> in the city. " * 60


def test_a_wheel_holds_the_model_and_the_templates_and_works_offline(small, tmp_path):
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", ROOT)
    code = "import longdoc_sentiment.cli.main as cli; assert 'site' in cli.__file__.split('/'); cli.main()"
    environment = {"PYTHONPATH": str(tmp_path / "site"), "HF_HUB_OFFLINE": "1"}
    done = run(sys.executable, "-c", code, "export", "copy", "--model=small", env=environment, cwd=tmp_path)
    assert done.stderr == "Wrote copy\n"
    assert "Hamborg" in (tmp_path / "copy/README.md").read_text(encoding="utf-8")
    for name in ("reports/templates/style.css", "web/static/page.js", "runtimes/calibration.txt"):
        assert (tmp_path / "site/longdoc_sentiment" / name).exists()
    # The manual's recipe for a machine with no network: the exported folder, and an empty cache.
    environment["HF_HUB_CACHE"] = str(tmp_path / "empty")
    arguments = ("predict", "-", "--model=copy", "--format=jsonl")
    found = json.loads(run(sys.executable, "-c", code, *arguments, env=environment, cwd=tmp_path, input=TEXT).stdout)
    assert found["polarity"] == pytest.approx(small.predict(TEXT).polarity, abs=1e-5)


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
