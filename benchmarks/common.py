"""What the benchmarks share: timing, BELT, and the command in a new process."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import transformers
from longdoc_sentiment.data.sources import ReadOptions

from longdoc_sentiment.data.examples import read_test_examples
from longdoc_sentiment.training.recipes import MBERT

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def distinct_examples(*paths):
    examples = [example for path in paths for example in read_test_examples(path, ReadOptions())]
    return list({example.identity: example for example in examples}.values())


def evenly(items, count):
    return items[:: max(1, len(items) // count)][:count]


def timed(function, *arguments):
    """Seconds, and the result."""
    started = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - started, result


def belt():
    """BELT's prediction on mBERT, with the paper's windows. Its head is untrained, which costs the same."""
    from belt_nlp.bert_classifier_with_pooling import BertClassifierWithPooling

    windows = {"chunk_size": 510, "stride": 460, "minimal_chunk_length": 1}
    model = BertClassifierWithPooling(3, 4, 2e-5, 1, **windows, pretrained_model_name_or_path=MBERT, device="cpu")
    model.predict(["Warm up."])
    return model.predict


def write_jsonl(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def command(*arguments, **environment):
    """Seconds, start-up included, and peak memory in MB (on Linux)."""
    started = time.perf_counter()
    line = [sys.executable, "-m", "longdoc_sentiment", *map(str, arguments)]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL, env={**os.environ, **environment})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(line)}")
    return time.perf_counter() - started, usage.ru_maxrss // 1024


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
