import json
import shutil
import sqlite3
import subprocess
import time

import pandas as pd
import pytest
import tiny
from helpers import COMMAND, ROOT, counting, in_two_processes, read

from longdoc_sentiment.bulk.routing import Bulk, Teacher
from longdoc_sentiment.bulk.student import Student
from longdoc_sentiment.formats import provenance
from longdoc_sentiment.inference.engine import Engine
from longdoc_sentiment.jobs import job
from longdoc_sentiment.storage import exclusive

STORED = ROOT / "tests/stored"
ROWS = tiny.corpus(3)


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
            (done,) = journal.execute("SELECT count(*) FROM answers").fetchone()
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


def test_texts_edited_during_a_run_never_lend_their_labels(predict, jsonl, many, tmp_path, monkeypatch):
    rows, output = many[:4000], tmp_path / "out.csv"
    predict(source := jsonl(rows), "-o", tmp_path / "whole.csv")
    work = job.Job.work

    def edited(*arguments):
        jsonl([row | {"text": other["text"] + " Bank."} for row, other in zip(rows, rows[1:] + rows[:1], strict=True)])
        return work(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(job.Job, "work", edited)
        assert "changed while it was being classified" in predict(source, "-o", output, status=2).err
    assert not output.exists()
    predict(jsonl(rows), "-o", output)
    assert_same(output, tmp_path / "whole.csv")


def test_restart_discards_an_unfinished_run(predict, jsonl, many, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        counting(patch, Engine, "predict", stop_at=2)
        predict(jsonl(many[:2000]), "-o", output := tmp_path / "out.csv", status=130)
    assert "--restart" in predict(jsonl(ROWS), "-o", output, "--overwrite", status=2).err
    predict(jsonl(ROWS), "-o", output, "--restart")
    assert len(read(output)) == 3


@pytest.mark.parametrize(("version", "refusal"), [(1, "export old-model` under 0.1.0"), (2, "the model changed")])
def test_a_stored_checkpoint_and_a_stored_unfinished_run_still_open(cli, predict, tmp_path, version, refusal):
    folder = shutil.copytree(STORED / f"run-{version}", tmp_path / "run")
    (folder / "journal").rename(folder / "out.jsonl.partial")
    files = (folder / "in.jsonl", "-o", folder / "out.jsonl")
    assert refusal in predict(*files, status=2).err
    assert "Resuming after 2 of 4 rows" in cli("predict", *files, "--model", STORED / f"checkpoint-{version}").err
    rows = [json.loads(line) for line in files[-1].read_text().splitlines()]
    assert [row["polarity"] for row in rows] == pytest.approx([row["stored_polarity"] for row in rows], abs=1e-5)


def test_bulk_resumes_without_learning_again(predict, jsonl, many, tmp_path, monkeypatch):
    arguments = (jsonl(many), "--speed=bulk", "-o")
    assert "By an audit of 250 random rows" in predict(*arguments, tmp_path / "whole.csv").err
    with monkeypatch.context() as patch:
        counting(patch, Bulk, "predict", stop_at=2)
        predict(*arguments, tmp_path / "out.csv", status=130)
    monkeypatch.setattr(Student, "taught", None)
    monkeypatch.setattr(Teacher, "consult", None)
    predict(*arguments, tmp_path / "out.csv")
    assert_same(tmp_path / "out.csv", tmp_path / "whole.csv")


def test_bulk_keeps_its_student_when_the_audit_is_interrupted(predict, jsonl, many, tmp_path, monkeypatch):
    arguments = (jsonl(many[:1200]), "--speed=bulk", "-o", tmp_path / "out.csv")
    with monkeypatch.context() as patch:
        counting(patch, Teacher, "consult", stop_at=2)
        predict(*arguments, status=130)
    monkeypatch.setattr(Student, "taught", None)
    consulted = counting(monkeypatch, Teacher, "consult")
    predict(*arguments)
    assert sum(len(requests) for (requests,) in consulted) == 250


def test_a_full_disk_keeps_the_old_output_and_the_work(predict, jsonl, tmp_path, monkeypatch):
    def fail(file, *_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (output := tmp_path / "out.csv").write_text("old")
    with monkeypatch.context() as patch:
        patch.setattr(provenance, "write_rows", fail)
        assert "No space left" in predict(jsonl(ROWS), "-o", output, "--overwrite", status=1).err
    assert output.read_text() == "old"
    monkeypatch.setattr(Engine, "read", None)
    predict(jsonl(ROWS), "-o", output, "--overwrite")
    assert len(read(output)) == 3


def test_two_runs_cannot_write_one_output(predict, jsonl, tmp_path):
    with exclusive(tmp_path / "out.csv.partial", "it"):
        assert "Another run" in predict(jsonl(ROWS), "-o", tmp_path / "out.csv", status=2).err


def test_a_long_exact_run_mentions_faster_modes(predict, jsonl, many, monkeypatch):
    assert "--speed fast" not in predict(jsonl(many[:1100])).err
    monkeypatch.setattr(job, "_ADVISE_AFTER_SECONDS", 0)
    monkeypatch.setattr(job, "_LONG_RUN_HOURS", 0)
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
    predict(source, "-o", tmp_path / "one.csv", "--speed", speed, "--device=cpu")
    in_two_processes("predict", source, "-o", tmp_path / "two.csv", "--speed", speed, "--model", checkpoint)
    assert_same(tmp_path / "one.csv", tmp_path / "two.csv")
