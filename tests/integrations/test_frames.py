import pickle
import shutil

import pandas as pd
import pyarrow as pa
import pytest
import tiny
from datasets import Dataset
from helpers import ROOT, counting

from longdoc_sentiment import FrameClassifier
from longdoc_sentiment.checkpoints.pairs import Checkpoint

ROWS = [*tiny.corpus(7), {"id": "x", "text": None, "label": None}]
EXPECTED = [row["label"] for row in ROWS]


def test_every_kind_of_batch_gives_its_own_kind_and_the_model_loads_once(checkpoint, monkeypatch):
    classify = FrameClassifier(str(checkpoint))
    frame = pd.DataFrame(ROWS, index=range(10, 18))
    assert classify(frame).predicted_label[:7].equals(frame.label[:7].astype(pd.ArrowDtype(pa.string())))
    loads = counting(monkeypatch, Checkpoint, "__post_init__")
    assert len(pickled := pickle.dumps(classify)) < 500
    assert pickle.loads(pickled)(pa.Table.from_pylist(ROWS))["predicted_label"].to_pylist() == EXPECTED
    assert list(classify({"text": frame.text.to_numpy()})["predicted_label"][:7]) == EXPECTED[:7]
    assert [len(part) for part in classify(iter([frame[:3], frame[:0]]))] == [3, 0]
    assert not loads


@pytest.mark.parametrize("workers", [None, 2])
def test_datasets_map(checkpoint, workers):
    classify = FrameClassifier(str(checkpoint), device="cpu" if workers else None)
    mapped = Dataset.from_list(ROWS).map(classify, batched=True, batch_size=1, num_proc=workers)
    assert list(mapped["predicted_label"]) == EXPECTED and list(mapped["error"]) == [None] * 7 + ["empty text"]


def test_a_model_that_was_replaced_is_loaded_again(checkpoint, tmp_path):
    folder, frame = shutil.copytree(checkpoint, tmp_path / "model"), pd.DataFrame(ROWS[:1])
    before = FrameClassifier(str(folder))(frame).polarity[0]
    shutil.copytree(ROOT / "tests/stored/checkpoint-1", folder, dirs_exist_ok=True, copy_function=shutil.copy)
    assert FrameClassifier(str(folder))(frame).polarity[0] != before


def test_targets(target_checkpoint):
    frame = pd.DataFrame(tiny.target_corpus(6, 1))
    found = FrameClassifier(str(target_checkpoint), about_column="target")(frame)
    assert found.predicted_label.tolist() == frame.label.tolist() and found.mentions.tolist() == [1] * 6
