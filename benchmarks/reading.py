"""Reading each format at two sizes beside `--speed fast`, a run about a rare name, and `summarize` on a million rows.

Usage: reading.py ARTICLES    (in English)
"""

import csv
import random
import sys
import tempfile
from pathlib import Path

from common import command, distinct_examples, row, timed, write_jsonl

from longdoc_sentiment import Classifier
from longdoc_sentiment.data.options import ReadOptions
from longdoc_sentiment.formats.writers import Layout, write_rows
from longdoc_sentiment.sources.opening import open_table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import documents  # noqa: E402

texts = [one.document.encode("latin-1", "ignore").decode("latin-1") for one in distinct_examples(sys.argv[1])][:1000]
scratch = tempfile.TemporaryDirectory()
root = Path(scratch.name)


def save(kind, articles, folder):
    folder.mkdir()
    single = {"docx": documents.as_docx, "rtf": documents.as_rtf, "pdf": documents.as_pdf}
    single["html"] = lambda paragraphs: documents.as_page("A title", paragraphs)
    files = (
        {f"{at}.{kind}": single[kind](text.split("\n")) for at, text in enumerate(articles)} if kind in single else {}
    )
    head = ["A title", "Example Post", "March 5, 2024", "Copyright 2024", "Length: 9 words", "Body"]
    if kind == "Nexis Uni":
        files["a.docx"] = documents.as_docx([line for text in articles for line in (*head, text, "End of Document")])
    elif kind == "Nexis text":
        parts = (
            f"1 of {len(articles)} DOCUMENTS\n\nPost\n\nMarch 5, 2024\n\nA title\n\nLENGTH: 9\n\n{text}"
            for text in articles
        )
        files["a.txt"] = "\n\n".join(parts)
    elif kind == "Factiva":
        fields = ["A title", "9 words", "5 March 2024", "Post", "(c) 2024"]
        files["a.rtf"] = documents.as_rtf(
            [line for text in articles for line in (*fields, text, f"Document {'A1' * 12}")]
        )
    elif kind not in single:
        with (folder / f"a.{kind}").open("wb") as file:
            write_rows(file, Layout(kind, {"text": str}), ({"text": text} for text in articles))
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read(folder):
    return list(open_table(folder, ReadOptions()).rows())


fast = Classifier.from_pretrained("small", "fast")
full_pass = timed(fast.predict, texts[:400])[0] / 400
row("Articles a second", "40", "400")
row("Classifying with `small` at `fast`", "", f"{1 / full_pass:,.0f}")
for kind in ("csv", "jsonl", "parquet", "xlsx", "html", "docx", "rtf", "pdf", "Nexis text", "Nexis Uni", "Factiva"):
    read(save(kind, texts[:2], root / f"{kind} warm-up"))
    results = [timed(read, save(kind, texts[:count], root / f"{kind} {count}")) for count in (40, 400)]
    row(kind, *(f"{len(rows) / seconds:,.0f}" for seconds, rows in results))

named = [text.replace(". ", " at Acme. ", 3) if at % 20 == 0 else text for at, text in enumerate(texts)]
about = timed(lambda: fast.predict(named, about="Acme"))[0] / len(named)
print(f"A name in one article of twenty: {full_pass / about:.0f}x as fast as a full pass.")

rng, words = random.Random(0), " ".join(texts).split()
with (root / "million.csv").open("w", newline="") as file:
    writer = csv.writer(file)
    writer.writerow(["text", "outlet", "date", "predicted_label", "p_negative", "p_neutral", "p_positive"])
    for _ in range(10**6):
        day = f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        label = rng.choice(["negative", "neutral", "positive"])
        writer.writerow([" ".join(rng.choices(words, k=30)), f"Outlet {rng.randrange(200)}", day, label, 0.2, 0.3, 0.5])
few = write_jsonl(root / "few.jsonl", [{"text": text, "predicted_label": "neutral"} for text in texts[:100]])
row("`summarize`", "Seconds", "Peak MB")
for name, *arguments in (
    ("100 rows", few),
    ("A million rows of 30 words, by outlet and month", root / "million.csv", "--group-by=outlet", "--period=month"),
    ("The same with `--unique` and `--report`", root / "million.csv", "--unique", "--report", root / "page.html"),
):
    seconds, megabytes = command("summarize", *arguments)
    row(name, f"{seconds:.1f}", megabytes)
