"""Times each model and speed through each interface, beside BELT.

Usage: speed.py ARTICLES HEADLINES [DEVICE]    (both files labelled)
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from common import MBERT, belt, command, distinct_examples, evenly, row, timed, write_jsonl
from transformers import pipeline

from longdoc_sentiment import Classifier, new_classifier

articles_path, headlines_path, device = [*sys.argv[1:], "cpu"][:3]
articles = [example.document for example in distinct_examples(articles_path)]
headlines = [example.document for example in distinct_examples(headlines_path) if len(example.document) < 110]
more = 1 if device == "cpu" else 16
inputs = {"headlines": evenly(headlines, 256 * more), "articles": evenly(articles, 32 * more)}
scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)


def stock(name):
    command("export", folder / name, "--model", name)
    pipe = pipeline("text-classification", model=str(folder / name), device=device)
    return lambda texts: pipe(texts, batch_size=64)


def windows(speed):
    settings = {"segmentation": "windows", "segment_pooling": "cls", "classifier_size": 250}
    return Classifier(new_classifier(MBERT, list("abc"), **settings), speed=speed, device=device).predict


def ours(name, speed):
    return Classifier.from_pretrained(name, speed, device).predict


systems = {
    "BELT, mBERT": [belt, device],
    "`window-mean`, mBERT, `exact`": [windows, "exact"],
    "`window-mean`, mBERT, `fast`": [windows, "fast"],
    "`bundled`, `exact`": [ours, "bundled", "exact"],
    "`bundled`, `fast`": [ours, "bundled", "fast"],
    "`small`, `exact`": [ours, "small", "exact"],
    "`small`, stock pipeline, `batch_size=64`": [stock, "small"],
    "`small`, `fast`": [ours, "small", "fast"],
}
row("Documents a second (against BELT)", *(f"{len(texts)} {kind}" for kind, texts in inputs.items()))
baseline = {}
for name, (load, *arguments) in systems.items():
    predict, cells = load(*arguments), []
    predict(articles[1 : 4 * more])
    for kind, texts in inputs.items():
        if load is belt and kind == "headlines":  # it pads each to 512 tokens, so all cost the same
            texts = texts[: 8 * more]
        seconds = [timed(predict, texts)[0]]
        while sum(seconds) < (4 if device == "cpu" else 1):
            seconds.append(timed(predict, texts)[0])
        rate = len(texts) / np.median(seconds)
        cells.append(f"{rate:.3g} ({rate / baseline.setdefault(kind, rate):.1f}x)")
    row(name, *cells)

row("The command, start-up included", "Seconds", "Against BELT")
row("`--help`", f"{command('--help')[0]:.2f}", "")
one, everything = (
    write_jsonl(folder / f"{len(texts)}.jsonl", [{"text": text} for text in texts])
    for texts in (headlines[:1], articles)
)
for name in ("bundled", "small"):
    row(f"One headline, `{name}`", f"{command('predict', one, '--model', name, '--device', device)[0]:.1f}", "")
options = ("--model=small", "--speed=fast", f"--device={device}")
seconds = command("predict", everything, "-o", folder / "out.csv", *options)[0]
row(
    f"{len(articles)} articles, `small`, `fast`",
    f"{seconds:.1f}",
    f"{len(articles) / seconds / baseline['articles']:.1f}x",
)
