import pytest
import tiny
from helpers import ROOT, counting, read

from longdoc_sentiment.inference.engine import Engine

ROWS = [row | {"outlet": "Post", "views": at} for at, row in enumerate(tiny.corpus(30))]


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "xlsx"])
def test_only_new_rows_are_classified_and_old_ones_kept(predict, jsonl, tmp_path, monkeypatch, kind):
    rows = [ROWS[0] | {"text": "=Loss,\r\ndebt."}, ROWS[0] | {"text": None}, *ROWS[1:]]
    predict(jsonl(rows[:20]), "-o", output := tmp_path / f"out.{kind}", "--update")
    before, asked = read(output), counting(monkeypatch, Engine, "predict")
    # Reordered, with five old rows gone, counts that moved, a new column, and a story that another outlet also ran.
    again = [row | {"views": 99, "section": "News"} for row in reversed(rows[:10] + rows[15:])]
    again.append(rows[3] | {"outlet": "Times"})
    assert "12 rows added to the 20" in predict(jsonl(again), "-o", output, "--update").err
    assert sum(len(requests) for requests, _ in asked) == 12
    after = read(output)
    assert [{name: row[name] for name in before[0]} for row in after[:20]] == before
    assert [row["predicted_label"] for row in after[20:]] == [row["label"] for row in (*rows[:19:-1], rows[3])]
    predict(jsonl(again), "-o", output, "--update")
    assert read(output) == after


def test_an_update_is_refused_for_another_model_or_options(cli, predict, jsonl, tmp_path):
    predict(source := jsonl(ROWS), "-o", output := tmp_path / "out.csv")
    update = (source, "-o", output, "--update")
    assert "evidence was False" in predict(*update, "--evidence", status=2).err
    assert "another model" in cli("predict", *update, "--model", ROOT / "tests/stored/checkpoint-1", status=2).err
    (tmp_path / "out.csv.run.json").unlink()
    assert "no record" in predict(*update, status=2).err


def test_an_interrupted_update_leaves_the_output_whole(predict, jsonl, many, tmp_path, monkeypatch):
    predict(jsonl(many[:10]), "-o", output := tmp_path / "out.csv")
    before = output.read_bytes()
    with monkeypatch.context() as patch:
        counting(patch, Engine, "predict", stop_at=2)
        predict(jsonl(many[:1500]), "-o", output, "--update", status=130)
    assert output.read_bytes() == before
    assert "Resuming after 1,024 of 1,490" in predict(jsonl(many[:1500]), "-o", output, "--update").err
    assert [row["id"] for row in read(output)] == [row["id"] for row in many[:1500]]


def test_a_mended_file_replaces_its_error_row(predict, saved, tmp_path):
    saved("Loss debt.", "in/a.txt"), saved(b"\xe8", "in/b.txt")
    for content in (b"\xe8", b"\xe8", b"Profit award."):
        saved(content, "in/b.txt")
        predict(tmp_path / "in", "-o", output := tmp_path / "in/out.csv", "--update")
        assert [row["file"] for row in read(output)] == ["a.txt", "b.txt"]
    assert read(output)[1]["predicted_label"] == "positive"
