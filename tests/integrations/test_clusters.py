"""Real Ray and Spark, bound to the loopback address, with nothing that reports to or probes another host."""

import os
import runpy
import sys

import pandas as pd
import pytest
import tiny
from helpers import ROOT

from longdoc_sentiment import FrameClassifier

pytestmark = pytest.mark.cluster


@pytest.fixture
def shards(tmp_path):
    (tmp_path / "in").mkdir()
    frame = pd.DataFrame([*tiny.corpus(399, 3), {"id": "empty", "text": None, "label": None}])
    for part in range(4):
        frame[part::4].to_parquet(tmp_path / f"in/{part}.parquet", index=False)
    return str(tmp_path / "in")


@pytest.fixture
def check(predict, shards, tmp_path):
    predict(shards, "-o", tmp_path / "expected.parquet")

    def same_as_predict(found):
        expected, found = (rows.sort_values("id") for rows in (pd.read_parquet(tmp_path / "expected.parquet"), found))
        assert found.id.tolist() == expected.id.tolist()
        assert found.predicted_label.fillna("").tolist() == expected.predicted_label.fillna("").tolist()
        assert found.polarity.fillna(0).tolist() == pytest.approx(expected.polarity.fillna(0).tolist(), abs=1e-4)

    return same_as_predict


def dying_once(classify, marker):
    """The first worker to finish a batch is killed before it can hand the batch over."""

    def work(batch):
        import torch

        result = classify(batch).assign(threads=torch.get_num_threads())
        try:
            os.close(os.open(marker, os.O_CREAT | os.O_EXCL))
        except FileExistsError:
            return result
        return os.kill(os.getpid(), 9)

    return work


def run_example(name, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    runpy.run_path(str(ROOT / "examples" / name))
    return pd.read_parquet(arguments[1])


def test_ray(check, shards, checkpoint, tmp_path, monkeypatch):
    # Even with statistics off, Ray asks the cloud providers' metadata addresses where it is, unless it finds this file.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system, this keeps it to 127.0.0.1
    monkeypatch.delenv("OMP_NUM_THREADS")
    import ray

    ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
    ray.init(address="local", num_cpus=2, include_dashboard=False)
    try:
        assert ray.util.get_node_ip_address() == "127.0.0.1"
        work = dying_once(FrameClassifier(str(checkpoint)), str(tmp_path / "killed"))
        found = ray.data.read_parquet(shards).map_batches(work, batch_format="pandas", batch_size=50).to_pandas()
        check(found)
        assert (tmp_path / "killed").exists() and set(found.threads) == {1}
        check(run_example("on_ray.py", monkeypatch, shards, tmp_path / "out", checkpoint))
    finally:
        ray.shutdown()


def test_spark(check, shards, checkpoint, tmp_path, monkeypatch):
    from pyspark import cloudpickle
    from pyspark.sql import SparkSession

    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.delenv("OMP_NUM_THREADS")
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    settings = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}
    settings["spark.sql.warehouse.dir"] = str(tmp_path / "warehouse")
    with SparkSession.builder.master("local[2,3]").config(map=settings).getOrCreate() as spark:
        articles, classify = spark.read.parquet(shards), FrameClassifier(str(checkpoint))
        work, schema = dying_once(classify, str(tmp_path / "killed")), classify.spark_schema(articles.schema)
        found = articles.mapInPandas(lambda batches: map(work, batches), schema.add("threads", "long")).toPandas()
        check(found)
        assert (tmp_path / "killed").exists() and set(found.threads) == {1}
        check(run_example("on_spark.py", monkeypatch, shards, tmp_path / "out", checkpoint))
