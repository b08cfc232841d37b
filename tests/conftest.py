import contextlib
import io
import json
import logging
import os
import sys
import tempfile
from types import SimpleNamespace

# Before the libraries are imported: tests never touch the user's caches, and never report anywhere.
_scratch = tempfile.TemporaryDirectory()
os.environ["LONGDOC_SENTIMENT_CACHE"] = f"{_scratch.name}/cache"
os.environ["HF_DATASETS_CACHE"] = f"{_scratch.name}/datasets"
os.environ["HF_MODULES_CACHE"] = f"{_scratch.name}/modules"
os.environ["HF_METRICS_CACHE"] = f"{_scratch.name}/metrics"
os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"  # tiny models gain nothing from threads, and the tests run in parallel

import pytest  # noqa: E402
import tiny  # noqa: E402
from helpers import free_port  # noqa: E402
from hypothesis import settings  # noqa: E402

from longdoc_sentiment import Classifier, progress, train  # noqa: E402
from longdoc_sentiment.cli import display  # noqa: E402
from longdoc_sentiment.cli.main import main  # noqa: E402
from longdoc_sentiment.web.server import launch  # noqa: E402


class Stream(io.TextIOWrapper):
    """Unlike its parent, it can pose as a terminal."""


settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    return {family: tiny.save_encoder(tmp_path_factory.mktemp(family), family) for family in ("bert", "xlmr")}


@pytest.fixture(scope="session")
def encoder(encoders):
    return encoders["bert"]


@pytest.fixture(scope="session")
def checkpoint(encoder, tmp_path_factory):
    """The default recipe on a tiny encoder."""
    folder = tmp_path_factory.mktemp("trained") / "model"
    train(tiny.corpus(90), folder, encoder=encoder)
    return folder


@pytest.fixture
def classifier(checkpoint):
    return Classifier.from_pretrained(checkpoint)


@pytest.fixture(scope="session")
def bundled():
    return Classifier.from_pretrained()


@pytest.fixture(scope="session")
def small():
    return Classifier.from_pretrained("small")


@pytest.fixture(scope="session")
def target_checkpoint(encoder, tmp_path_factory):
    """A tiny model that was trained for targets."""
    folder = tmp_path_factory.mktemp("targets") / "model"
    train(tiny.target_corpus(120), folder, encoder=encoder, about_column="target")
    return folder


@pytest.fixture
def predict(cli, checkpoint):
    return lambda *arguments, **options: cli("predict", *arguments, "--model", checkpoint, **options)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.fixture(scope="session")
def many():
    return tiny.corpus(5000, seed=8, sentences=3)


@pytest.fixture
def jsonl(tmp_path):
    def write(rows, name="data.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return tmp_path / name

    return write


@pytest.fixture
def cli(monkeypatch):
    """Runs the command in this process. An exception that would reach the user as a traceback fails the test."""

    def run(*arguments, stdin=b"", status=0, terminal=False):
        out, err = (Stream(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
        out.isatty = lambda: terminal
        logger = logging.getLogger("longdoc_sentiment")
        with monkeypatch.context() as patch, contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            patch.setattr(sys, "argv", ["longdoc-sentiment", *map(str, arguments)])
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
            for owner, name in ((logger, "handlers"), (logger, "propagate"), (progress, "display")):
                patch.setattr(owner, name, getattr(owner, name))
            display.console.cache_clear()
            with pytest.raises(SystemExit) as stopped:
                main()
        result = SimpleNamespace(out=out.buffer.getvalue().decode(), err=err.buffer.getvalue().decode())
        assert (stopped.value.code or 0) == status, result.err
        return result

    return run


@pytest.fixture(scope="session")
def address(small):
    """Of a server."""
    server = launch(small, port=free_port())
    assert server.local_url.startswith("http://127.0.0.1:")
    yield server.local_url
    server.close()
