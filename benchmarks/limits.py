"""Time and peak memory of `predict` as documents and archives grow, and on hostile text.

Usage: limits.py ARTICLES [documents|rows]
"""

import random
import sys
import tempfile
from pathlib import Path

from common import command, distinct_examples, row, write_jsonl

from longdoc_sentiment.checkpoints.loading import load_checkpoint

articles = [example.document for example in distinct_examples(sys.argv[1])]
parts, rng = sys.argv[2:] or ["documents", "rows"], random.Random(0)
scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)


def documents():
    tokenizer, whole = load_checkpoint("small").tokenizer, "\n\n".join(articles)
    texts = {f"{len(tokenizer(whole[:size])['input_ids']):,} tokens": whole[:size] for size in (3000, 82_000, 820_000)}
    texts["1 MB with no spaces"] = "".join(whole.split())[: 10**6]
    texts["1 MB of full stops, after a word"] = "Konec" + "." * 10**6
    texts["1 MB of emoji"] = "".join(rng.choices("😀😢🎉👍", k=250_000))
    texts["1 MB of control characters, after a word"] = "Konec" + "".join(map(chr, rng.choices(range(32), k=10**6)))
    texts["6 million characters (refused)"] = "a " * 3_000_000
    row("One document", "Seconds", "Peak MB")
    for name, text in texts.items():
        seconds, megabytes = command("predict", write_jsonl(folder / "one.jsonl", [{"text": text}]), "--model=small")
        row(name, f"{seconds:.0f}", megabytes)


def rows():
    """The rows repeat 100 texts, so the encoder rests and the readers and writers are what is measured."""
    counts, found = (2000, 20_000, 200_000), {}
    for count in counts:
        lines = ({"id": at, "text": articles[at % 100][:400]} for at in range(count))
        source = write_jsonl(folder / f"{count}.jsonl", lines)
        for kind in ("csv", "parquet", "xlsx", "jsonl"):
            seconds, megabytes = command(
                "predict", source, "-o", output := folder / f"{count}-out.{kind}", "--model=small"
            )
            found.setdefault(f"{source.suffix} to .{kind}", []).append(f"{seconds:.0f} s, {megabytes} MB")
            source = output
    row("Rows", *(f"{count:,}" for count in counts))
    for name, cells in found.items():
        row(name, *cells)


for part in parts:
    {"documents": documents, "rows": rows}[part]()
