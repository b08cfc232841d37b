from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from .. import progress
from ..errors import InputError, require_extra
from . import display, options


def run(
    source: options.Input,
    output: Annotated[Path | None, Option("--output", "-o", help="An HTML page. [default: the terminal]")] = None,
    model: options.Model = None,
    text_column: options.TextColumns = None,
    limit: Annotated[int, Option(min=1, help="Explain the first this many documents.")] = 100,
    attention: Annotated[bool, Option("--attention", help="Write the paper's self-attention study.")] = False,
    encoding: options.Encoding = "utf-8",
    device: options.Device = None,
) -> None:
    """Show where in each document the sentiment is."""
    from ..data.documents import cell_of
    from ..data.sources import open_table

    options.check_report(output, source)
    if attention:
        require_extra("reports", "matplotlib")
        if output is None:
            raise InputError("The attention study is a page of plots, so add -o FILE.html.")
    reading = options.read_options(text_column, encoding)
    table = open_table(source, reading)
    columns = reading.document_columns(table)
    rows = list(islice(table.rows(), limit + 1))
    if len(rows) > limit:
        display.say(f"Only the first {limit:,} documents are explained; --limit changes that.")
    title = table.find(["title", "headline", "file", "id", "nid"]) or ""
    texts = [(str(row.get(title) or f"Document {at}"), cell_of(row, columns)) for at, row in enumerate(rows[:limit], 1)]
    classifier = options.load_classifier(model, device=device)

    if attention and output is not None:
        from ..explain.attention_report import write_attention_report

        write_attention_report(output, classifier, [text for _, text in texts])
    else:
        explained = []
        with progress.task("Explaining", len(texts)) as advance:
            for name, text in texts:
                explained.append((name, classifier.explain(text)))
                advance(1)
        if output is None:
            for name, explanation in explained:
                _print(name, explanation)
            return
        from ..explain.evidence_report import write_evidence_report

        write_evidence_report(output, explained)
    display.say(f"Wrote {output}")


def _print(name: str, explanation: Any) -> None:
    from rich.text import Text

    from ..explain.shading import blended, poles, shaded_runs

    console, prediction = display.console(), explanation.prediction
    verdict = f"{prediction.label} ({prediction.confidence:.0%})" if prediction.label else prediction.error
    console.print(display.printable(f"{name}: {verdict}"), style="bold")
    if prediction.label:
        low, high = poles(explanation)
        console.print(
            Text.assemble((f" {low} ", f"black on {blended(-1)}"), " ", (f" {high} ", f"black on {blended(1)}"))
        )
        runs = [(display.printable(run.text), f"black on {blended(run.tone)}") for run in shaded_runs(explanation)]
        console.print(Text.assemble(*runs), soft_wrap=True)
        for passage in explanation.strongest():
            console.print(display.printable(f"{passage.share:+5.0%}  {' '.join(passage.text.split())[:150]}"))
    console.print()
