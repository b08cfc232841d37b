import csv
import io
import json
import sqlite3
import subprocess
import sys
import time

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tiny
from datasets import ClassLabel, Dataset
from helpers import COMMAND, in_two_processes, run
from openpyxl import load_workbook

from longdoc_sentiment.data.sources import ReadOptions, open_table
from longdoc_sentiment.inference import archive
from longdoc_sentiment.inference.engine import Engine
from longdoc_sentiment.storage import exclusive

ROWS = [
    {"id": "007", "Body": '=Profit, "award"\r\ngrowth\x07 _x0041_.', "confidence": "high"},
    {"id": "008", "Body": " ", "confidence": "NA"},
    {"id": "1e3", "Body": "Loss crisis debt.", "confidence": "null"},
]
ADDED = ["predicted_label", "confidence_2", "p_negative", "p_neutral", "p_positive", "polarity", "error"]


@pytest.fixture
def predict(cli, checkpoint):
    return lambda *arguments, **options: cli("predict", *arguments, "--model", checkpoint, **options)


def read(path):
    return list(open_table(path, ReadOptions()).rows())


@pytest.mark.parametrize("kind", ["csv", "tsv", "jsonl", "jsonl.gz", "parquet", "xlsx"])
def test_rows_and_columns_come_back_unchanged(predict, jsonl, tmp_path, kind):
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
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.jsonl", output.name]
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
        (cli("predict", path, "--model", tmp_path, status=2), "not a whole checkpoint"),
        (cli("predict", path, "--model", encoder, status=2), "not a longdoc-sentiment classifier"),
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
    assert 'pip install ".[fast]"' in predict(jsonl(ROWS), "--speed=fast", status=2).err


def test_help_imports_nothing_heavy():
    imports = run(sys.executable, "-X", "importtime", *COMMAND[1:], "predict", "--help").stderr
    assert "typer" in imports and not any(f" {name}\n" in imports for name in ("torch", "numpy", "transformers"))


@pytest.fixture(scope="module")
def many():
    return tiny.corpus(5000, seed=8, sentences=3)


def assert_same(path, other):
    pd.testing.assert_frame_equal(pd.read_csv(path), pd.read_csv(other), atol=1e-5)


def test_a_killed_run_carries_on_but_never_mixes(predict, checkpoint, jsonl, many, tmp_path):
    source, output = jsonl(many), tmp_path / "out.csv"
    process = subprocess.Popen([*COMMAND, "predict", source, "-o", output, "--model", checkpoint, "--evidence"])
    done = 0
    while not done and process.poll() is None:
        time.sleep(0.02)
        try:
            journal = sqlite3.connect(f"file:{output}.partial/journal.sqlite?mode=ro", uri=True)
            (done,) = journal.execute("SELECT count(*) FROM predictions").fetchone()
        except sqlite3.Error:
            continue
    process.kill()
    process.wait()
    assert 0 < done < len(many) and not output.exists()
    assert "the options changed" in predict(source, "-o", output, status=2).err
    assert "the input changed" in predict(jsonl(many[::-1], "b.jsonl"), "-o", output, "--evidence", status=2).err
    assert "Resuming after" in predict(source, "-o", output, "--evidence").err
    predict(source, "-o", tmp_path / "whole.csv")
    found = pd.read_csv(output).drop(columns="evidence")
    pd.testing.assert_frame_equal(found, pd.read_csv(tmp_path / "whole.csv"), atol=1e-5)


def test_bulk_resumes_without_learning_again(predict, jsonl, many, tmp_path, monkeypatch):
    from longdoc_sentiment.inference import bulk

    arguments = (jsonl(many[:2500]), "--speed=bulk", "-o")
    assert "By an audit of 150 random rows" in predict(*arguments, tmp_path / "whole.csv").err
    answer = bulk.Bulk.answer
    monkeypatch.setattr(bulk.Bulk, "answer", lambda self, rows: sys.exit(9) if 2000 in rows else answer(self, rows))
    predict(*arguments, tmp_path / "out.csv", status=9)
    monkeypatch.undo()
    monkeypatch.setattr(bulk, "teach", None)
    predict(*arguments, tmp_path / "out.csv")
    assert_same(tmp_path / "out.csv", tmp_path / "whole.csv")


def test_bulk_resumes_in_the_middle_of_teaching(predict, jsonl, many, tmp_path, monkeypatch):
    from longdoc_sentiment.inference import network

    steps, loss, stop_at = [], network.mse_loss, None

    def counted(*values):
        if len(steps) == stop_at:
            sys.exit(9)
        steps.append(None)
        return loss(*values)

    monkeypatch.setattr(network, "mse_loss", counted)
    arguments = (jsonl(many[:1200]), "--speed=bulk", "-o")
    predict(*arguments, tmp_path / "whole.csv")
    whole = len(steps)
    stop_at = whole + whole // 3
    with monkeypatch.context() as patch:
        patch.setattr(network, "_SAVE_SECONDS", -1)
        predict(*arguments, tmp_path / "out.csv", status=9)
    stop_at = None
    predict(*arguments, tmp_path / "out.csv")
    assert len(steps) == 2 * whole
    assert_same(tmp_path / "out.csv", tmp_path / "whole.csv")


def test_a_full_disk_keeps_the_old_output_and_the_work(predict, jsonl, tmp_path, monkeypatch):
    def fail(file, *_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (output := tmp_path / "out.csv").write_text("old")
    with monkeypatch.context() as patch:
        patch.setattr(archive, "write_rows", fail)
        assert "No space left" in predict(jsonl(ROWS), "-o", output, status=1).err
    assert output.read_text() == "old"
    monkeypatch.setattr(Engine, "read", None)
    predict(jsonl(ROWS), "-o", output)
    assert len(read(output)) == 3


def test_two_runs_cannot_write_one_output(predict, jsonl, tmp_path):
    with exclusive(tmp_path / "out.csv.partial", "it"):
        assert "Another run" in predict(jsonl(ROWS), "-o", tmp_path / "out.csv", status=2).err


def test_a_long_exact_run_mentions_faster_modes(predict, jsonl, many, monkeypatch):
    assert "--speed fast" not in predict(jsonl(many[:1100])).err
    monkeypatch.setattr(archive, "_ADVISE_AFTER_SECONDS", 0)
    monkeypatch.setattr(archive, "_LONG_RUN_HOURS", 0)
    assert "--speed fast" in predict(jsonl(many[:1100])).err


def test_a_closed_pipe_is_quiet(checkpoint, jsonl, many):
    command = [*COMMAND, "predict", jsonl(many), "--model", checkpoint]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"predicted_label" in process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 1


@pytest.mark.parametrize("speed", ["exact", "bulk"])
def test_two_processes_give_the_same_file(predict, checkpoint, jsonl, many, tmp_path, speed):
    source = jsonl(many[:2500])
    predict(source, "-o", tmp_path / "one.csv", "--speed", speed)
    in_two_processes("predict", source, "-o", tmp_path / "two.csv", "--speed", speed, "--model", checkpoint)
    assert_same(tmp_path / "one.csv", tmp_path / "two.csv")
