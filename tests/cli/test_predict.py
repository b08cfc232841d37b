import csv
import datetime
import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datasets import ClassLabel, Dataset
from helpers import COMMAND, read, run, serving
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

from longdoc_sentiment import __version__
from longdoc_sentiment.checkpoints.identity import weights_digest
from longdoc_sentiment.formats.formulas import guarded, unguarded
from longdoc_sentiment.formats.provenance import read_provenance

ROWS = [
    {"id": "007", "Body": '=Profit, "award"\r\ngrowth\x07 _x0041_.', "confidence": "high"},
    {"id": "008", "Body": " ", "confidence": "NA"},
    {"id": "1e3", "Body": "Loss crisis debt.", "confidence": "null"},
]
ADDED = ["predicted_label", "confidence_2", "p_negative", "p_neutral", "p_positive", "polarity", "error"]


@pytest.mark.parametrize("kind", ["csv", "tsv", "jsonl", "jsonl.gz", "parquet", "xlsx"])
def test_rows_and_columns_come_back_unchanged(predict, classifier, jsonl, tmp_path, kind):
    predict(jsonl(ROWS), "-o", output := tmp_path / f"out.{kind}")
    rows = read(output)
    assert [{name: row[name] for name in ROWS[0]} for row in rows] == ROWS
    assert list(rows[0]) == [*ROWS[0], *ADDED]
    assert [(row["predicted_label"] or None, row["error"] or None) for row in rows] == [
        ("positive", None),
        (None, "empty text"),
        ("negative", None),
    ]
    assert float(rows[0]["polarity"]) == pytest.approx(
        float(rows[0]["p_positive"]) - float(rows[0]["p_negative"]), abs=2e-6
    )
    record = [] if kind in ("parquet", "xlsx") else [f"{output.name}.run.json"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.jsonl", output.name, *record]
    made = read_provenance(output)
    assert (made.model, made.version, made.options["text_columns"]) == ("model", __version__, ["Body"])
    assert made.model_digest == weights_digest(classifier.model)
    if kind == "xlsx":
        assert load_workbook(output).active["B2"].data_type == "s"


def test_parquet_keeps_its_types(predict, tmp_path):
    table = pa.table({"n": pa.array([1, None], pa.int8()), "tags": [["a"], []], "text": ["Profit.", None]})
    pq.write_table(table, tmp_path / "in.parquet")
    predict(tmp_path / "in.parquet", "-o", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").select(table.column_names).equals(table)


def test_class_labels_stay_numbers_in_the_output_and_are_names_to_evaluate(cli, predict, checkpoint, tmp_path):
    data = Dataset.from_dict({"text": ["Profit award.", "Loss debt."], "label": [0, 1]})
    data.cast_column("label", ClassLabel(names=["positive", "negative"])).to_parquet(source := tmp_path / "in.parquet")
    predict(source, "-o", tmp_path / "out.jsonl")
    assert [row["label"] for row in read(tmp_path / "out.jsonl")] == [0, 1]
    assert json.loads(cli("evaluate", source, "--model", checkpoint, "--json").out)["accuracy"] == 1
    assert "is also an input" in predict(tmp_path, "-o", source, status=2).err


def test_standard_input_folders_and_joined_columns(predict, tmp_path):
    def labels(result):
        return [row["predicted_label"] for row in csv.DictReader(io.StringIO(result.out))]

    assert labels(predict("-", stdin=b"Loss.\n\nCrisis, debt.")) == ["negative"]
    assert labels(predict("-", stdin=b"id;text\n1;Loss debt.\n2;Profit award.")) == ["negative", "positive"]
    assert json.loads(predict("-", stdin=b'{"text": "Profit award."}').out)["predicted_label"] == "positive"
    joined = predict("-", "--text-column=a", "--text-column=b", stdin=b"a,b\nLoss debt,\n,Profit award")
    assert labels(joined) == ["negative", "positive"]
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep/b.txt").write_text("Profit award.")
    (tmp_path / "a.TXT").write_text("Loss debt.")
    assert labels(predict(tmp_path)) == ["negative", "positive"]


def test_mistakes_get_one_clear_message(cli, predict, jsonl, tmp_path, encoder):
    path = jsonl(ROWS)
    (tmp_path / "link.jsonl").symlink_to(path)
    long = jsonl([{"text": "Profit. " * 5000}], "long.jsonl")
    for result, message in [
        (predict(tmp_path / "absent.csv", status=2), "No such file"),
        (predict(path, "--text-column=story", status=2), "Its columns are: 'id', 'Body', 'confidence'"),
        (predict(path, "-o", tmp_path / "link.jsonl", status=2), "is also an input"),
        (predict(path, "-o", tmp_path / "out.pdf", status=2), "Cannot tell the format"),
        (predict(long, "-o", tmp_path / "out.xlsx", status=2), "an Excel cell holds 32,767"),
        (predict(path, "-o", long, status=2), "Add --overwrite"),
        (predict(path, "--about=Acme", status=2), "model was not trained for targets"),
        (cli("predict", path, "--model", tmp_path, status=2), "not a whole checkpoint"),
        (cli("predict", path, "--model", encoder, status=2), "not a sequence classifier"),
    ]:
        assert message in result.err and result.err.count("\n") == 1
    assert read(path) == ROWS


def test_no_network_and_no_cache_is_one_message(jsonl, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = subprocess.run([*COMMAND, "predict", jsonl(ROWS)], capture_output=True, text=True)
    assert done.returncode == 2
    assert "needs the network once" in done.stderr and done.stderr.count("\n") == 1


def test_a_missing_extra_names_its_install_command(predict, jsonl, monkeypatch):
    monkeypatch.setitem(sys.modules, "openvino", None)
    assert 'pip install ".[fast]"' in predict(jsonl(ROWS), "--speed=fast", "--device=cpu", status=2).err


def test_help_imports_nothing_heavy():
    imports = run(sys.executable, "-X", "importtime", *COMMAND[1:], "predict", "--help").stderr
    assert "typer" in imports and not any(f" {name}\n" in imports for name in ("torch", "numpy", "transformers"))


def test_missing_values_get_an_error_and_stay_as_they_were(predict, saved):
    rows = list(csv.DictReader(io.StringIO(predict(saved("id,text\n1,NA\n2,#n/a\n3,Null\n4,Loss debt.\n")).out)))
    assert [(row["text"], row["error"]) for row in rows[:3]] == [
        (text, "empty text") for text in ("NA", "#n/a", "Null")
    ]
    assert rows[3]["predicted_label"] == "negative"


def test_formulas_are_disarmed_in_csv_and_evidence_keeps_its_minus(predict, jsonl, tmp_path):
    texts = ["-40% loss debt.", "@name said loss", "=SUM(A1) loss", "+cmd|' /c'!A1 loss", "@SUM(1) loss", "'=loss"]
    said = predict(jsonl([{"text": text} for text in texts]), "--evidence", "-o", output := tmp_path / "out.csv").err
    written = [row["text"] for row in csv.DictReader(io.StringIO(output.read_text()))]
    assert written == [*texts[:2], *(f"'{text}" for text in texts[2:])] and "apostrophe before 8 cells" in said
    assert [(row["text"], row["evidence"]) for row in read(output)] == [(text, text) for text in texts]


@given(st.text(alphabet="'=+-@(a |!\t", max_size=8))
def test_the_apostrophe_can_always_be_undone(text):
    assert unguarded(guarded(text)) == text


@pytest.mark.parametrize(("rows", "options"), [(3, []), (300, []), (3, ["--format=jsonl"])])
def test_control_codes_never_reach_a_terminal(predict, saved, rows, options):
    source = saved("id,text\n" + "\x1b[2J,Loss \x1b]0;x\x07 \x9b debt.\n" * rows)
    out = predict(source, *options, terminal=True).out
    assert "negative" in out and not any(code in out for code in ("\x1b[2J", "\x1b]", "\x07", "\x9b"))
    assert "\x9b" in predict(source, *options).out


def test_old_dates_nested_nan_and_tensors_are_written_rightly(predict, tmp_path):
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(4.0).reshape(1, 2, 2))
    table = pa.table({"text": ["Loss."], "day": [datetime.date(1850, 3, 1)], "deep": [[np.nan]], "tensor": tensors})
    pq.write_table(table, source := tmp_path / "in.parquet")
    for kind in ("xlsx", "jsonl", "parquet"):
        predict(source, "-o", tmp_path / f"out.{kind}")
    assert read(tmp_path / "out.xlsx")[0]["day"] == "1850-03-01"
    assert '"deep": [null]' in (tmp_path / "out.jsonl").read_text()
    assert pq.read_table(tmp_path / "out.parquet")["tensor"].equals(table["tensor"])


@pytest.mark.parametrize("lost", ["model.safetensors", "tokenizer.json", "tokenizer_config.json", "config.json"])
def test_a_checkpoint_with_a_file_missing_is_one_message(cli, checkpoint, jsonl, tmp_path, lost):
    (shutil.copytree(checkpoint, tmp_path / "model") / lost).unlink()
    assert "not a whole checkpoint" in cli("predict", jsonl(ROWS), "--model", tmp_path / "model", status=2).err


def test_a_proxy_that_wants_a_password_is_one_message(jsonl, tmp_path, monkeypatch):
    with serving(lambda *_: (407, b"")) as proxy:
        settings = {"HF_HUB_CACHE": tmp_path / "empty", "HF_ENDPOINT": proxy.replace("http:", "https:")}
        settings |= {"HF_HUB_OFFLINE": 0, "HTTPS_PROXY": proxy, "https_proxy": proxy, "NO_PROXY": "", "no_proxy": ""}
        for name, value in settings.items():
            monkeypatch.setenv(name, str(value))
        done = subprocess.run([*COMMAND, "predict", jsonl(ROWS)], capture_output=True, text=True)
    assert done.returncode == 2 and "HTTPS_PROXY" in done.stderr and "Traceback" not in done.stderr
