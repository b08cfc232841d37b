"""Times each feature through each interface, beside BELT and the truncating stock pipeline.

Usage: speed.py ARTICLES HEADLINES    (both labelled)
"""

import json
import sys
import tempfile
from pathlib import Path

from common import MBERT, belt, command, distinct_examples, evenly, row, timed, write_jsonl
from transformers import pipeline

from longdoc_sentiment import Classifier, new_classifier
from longdoc_sentiment.inference.engine import Engine

articles_path, headlines_path = sys.argv[1:]
articles = [example.document for example in distinct_examples(articles_path)]
headlines = [example.document for example in distinct_examples(headlines_path) if len(example.document) < 110]
inputs = {"headlines": evenly(headlines, 256), "articles": evenly(articles, 48), "book": ["\n\n".join(articles[-60:])]}
scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)


def ours(classifier):
    def predict(texts):
        classifier.engine = Engine(classifier.model, classifier.engine.encode_batch)  # with no remembered sentences
        return classifier.predict(texts)

    return predict


def stock(model, **options):
    pipe = pipeline("text-classification", model=str(model), device="cpu")
    return lambda texts: pipe(texts, **options)


def windows(speed):
    settings = {"segmentation": "windows", "segment_pooling": "cls", "classifier_size": 250}
    return ours(Classifier(new_classifier(MBERT, list("abc"), **settings), speed=speed, device="cpu"))


command("export", folder / "bundled")
systems = {
    "BELT, mBERT": belt,
    "Stock pipeline, mBERT cut at 512 tokens": lambda: stock(MBERT, truncation=True),
    "`window-mean`, mBERT, `exact`": lambda: windows("exact"),
    "`window-mean`, mBERT, `fast`": lambda: windows("fast"),
    "Bundled, `exact`": lambda: ours(Classifier.from_pretrained(device="cpu")),
    "Bundled, stock pipeline, `batch_size=16`": lambda: stock(folder / "bundled", batch_size=16),
    "Bundled, `fast`": lambda: ours(Classifier.from_pretrained(speed="fast", device="cpu")),
}
row("Documents a second (against BELT)", *(f"{len(own)} {name}" for name, own in inputs.items()))
baseline = {}
for name, load in systems.items():
    predict, cells = load(), []
    predict(articles[1:2])
    for kind, texts in inputs.items():
        if load is belt and kind == "headlines":  # it pads each to 512 tokens, so all cost the same
            texts = texts[:16]
        rate = len(texts) / timed(predict, texts)[0]
        cells.append(f"{rate:.3g} ({rate / baseline.setdefault(kind, rate):.1f}x)")
    row(name, *cells)

row("Command, start-up included", "Seconds", "Against BELT")
row("`--help`", f"{command('--help')[0]:.2f}", "")
labels = {}
for speed in ("exact", "fast"):
    for kind, texts in {"one headline": headlines[:1], "the book": inputs["book"], "all articles": articles}.items():
        source, output = write_jsonl(folder / "in.jsonl", [{"text": text} for text in texts]), folder / "out.jsonl"
        seconds = command("predict", source, "-o", output, "--speed", speed, "--device=cpu")[0]
        against = baseline.get(kind.split()[-1])
        row(
            f"`predict`, {kind}, `{speed}`",
            f"{seconds:.1f}",
            f"{len(texts) / seconds / against:.1f}x" if against else "",
        )
    labels[speed] = [json.loads(line)["predicted_label"] for line in output.open(encoding="utf-8")]
row("`evaluate`, the file of headlines", f"{command('evaluate', headlines_path)[0]:.1f}", "")
for cache in ("cold", "warm"):
    seconds = command("train", articles_path, "-o", folder / cache, LONGDOC_SENTIMENT_CACHE=str(folder / "cache"))[0]
    row(f"`train`, all articles, {cache} cache", f"{seconds:.0f}", "")
same = sum(map(str.__eq__, labels["exact"], labels["fast"])) / len(articles)
print(f"fast gives exact's label on {same:.1%} of the {len(articles)} articles.")
