"""What the benchmarks share: timing, BELT, and the command in a new process."""

import json
import subprocess
import sys
import time
from pathlib import Path

import transformers

from longdoc_sentiment.data.options import ReadOptions
from longdoc_sentiment.sources.opening import open_table, read_test_examples
from longdoc_sentiment.storage import cache_folder
from longdoc_sentiment.training.recipes import MBERT
from longdoc_sentiment.training.vectors import VectorCache

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def distinct_examples(*paths):
    examples = [example for path in paths for example in read_test_examples(path, ReadOptions())]
    return list({example.identity: example for example in examples}.values())


def labelled_sets(paths):
    """For files and folders. A `target` column is used, and rows whose `split` is `train` are left out."""
    for path in map(Path, paths):
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            table = open_table(file, ReadOptions())
            rows = [row for row in table.rows() if row.get("split") != "train"]
            options = ReadOptions(about_column="target" if "target" in table.columns else None)
            yield file.stem, read_test_examples(rows, options)


def cached_vectors(checkpoint):
    """In bfloat16 where the processor has it. Each text is then encoded once for all benchmarks."""
    return VectorCache(checkpoint, cache_folder("vectors"), use_mixed_precision=True)


def evenly(items, count):
    return items[:: max(1, len(items) // count)][:count]


def timed(function, *arguments):
    """Seconds, and the result."""
    started = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - started, result


def belt(device="cpu"):
    """BELT's prediction on mBERT, with the paper's windows. Its head is untrained, which costs the same."""
    from belt_nlp.bert_classifier_with_pooling import BertClassifierWithPooling

    windows = {"chunk_size": 510, "stride": 460, "minimal_chunk_length": 1}
    model = BertClassifierWithPooling(3, 4, 2e-5, 1, **windows, pretrained_model_name_or_path=MBERT, device=device)
    model.predict(["Warm up."])
    return model.predict


def write_jsonl(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


# A child's peak memory starts from its parent's, so a small process stands between this one and the command.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def command(*arguments):
    """Seconds, start-up included, and peak memory in MB (on Linux)."""
    line = [sys.executable, "-c", _MEASURE, sys.executable, "-m", "longdoc_sentiment", *map(str, arguments)]
    seconds, kilobytes = subprocess.check_output(line).split()
    return float(seconds), int(kilobytes) // 1024


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
