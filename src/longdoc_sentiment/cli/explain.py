from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .. import progress
from ..errors import InputError, require_extra
from . import display, options

if TYPE_CHECKING:
    from ..inference.evidence import Explanation


def run(
    sources: options.Inputs,
    output: Annotated[Path | None, Option("--output", "-o", help="An HTML page. [default: the terminal]")] = None,
    model: options.Model = None,
    about: options.About = None,
    about_column: options.AboutColumn = None,
    text_column: options.TextColumns = None,
    limit: Annotated[int, Option(min=1, help="Explain the first this many documents.")] = 100,
    attention: Annotated[bool, Option("--attention", help="Write the paper's self-attention study.")] = False,
    encoding: options.Encoding = "utf-8",
    device: options.Device = None,
) -> None:
    """Show where in each document the sentiment is."""
    from ..data.headings import shown
    from ..data.options import ReadOptions
    from ..formats.profile import Profile
    from ..formats.table import TITLE_COLUMNS, table_of
    from ..sources.opening import open_table
    from ..sources.pages_in_cells import with_articles

    targets = options.targets(about, about_column)
    options.check_report(output, *sources)
    if attention:
        require_extra("reports", "matplotlib")
        if output is None or targets or about_column:
            raise InputError("The attention study is a page of plots on whole texts: add -o FILE.html, and no target.")
    reading = ReadOptions(text_column or (), about_column=about_column, encoding=encoding)
    table = open_table(sources, reading, [output] if output else [])
    columns, target_column = reading.document_columns(table), reading.target_column(table)
    rows = list(islice(table.rows(), limit + 1))
    if len(rows) > limit:
        display.say(f"Only the first {limit:,} documents are explained; --limit changes that.")
    profile = with_articles(Profile(table_of(table.name, rows[:limit]), columns))
    title = profile.table.find([*TITLE_COLUMNS, "file", "id", "nid"])
    classifier = options.load_classifier(model, device=device)

    from ..jobs.plan import Plan
    from ..reports.attention_report import write_attention_report
    from ..reports.evidence_report import write_evidence_report

    plan = Plan(profile, True, targets, target_column)
    if attention and output is not None:
        write_attention_report(output, classifier, [request.cell for request in plan.requests()])
    else:
        classifier.check(True, targets if plan.has_targets else None)
        engine, explained = classifier.engine(), []
        with progress.task("Explaining", plan.size) as advance:
            for index, (row, request) in enumerate(plan.rows()):
                name = (title and shown(row.get(title))) or f"Document {1 + index // max(1, len(targets))}"
                explained.append((name, engine.explain([request])[0]))
                advance(1)
        if output is None:
            for name, explanation in explained:
                _print(name, explanation)
            return
        write_evidence_report(output, explained, len(rows) > limit)
    display.say(f"Wrote {output}")


def _print(name: str, explanation: "Explanation") -> None:
    from rich.text import Text

    from ..reports.colours import blended
    from ..reports.shading import Shading

    console, prediction = display.console(), explanation.prediction
    verdict = f"{prediction.label} ({prediction.confidence:.0%})" if prediction.label else prediction.error
    about = f", about {prediction.about}" if prediction.about else ""
    console.print(display.printable(f"{name}{about}: {verdict}"), style="bold")
    if prediction.label:
        shading = Shading.of(explanation)
        poles = [
            (display.printable(f" {pole} "), f"black on {blended(tone)}")
            for pole, tone in ((shading.low, -1), (shading.high, 1))
        ]
        console.print(Text(" ").join(Text(*pole) for pole in poles))
        runs = [(display.printable(run.text), f"black on {blended(run.tone or 0)}") for run in shading.runs]
        console.print(Text.assemble(*runs), soft_wrap=True)
        for pull in shading.strongest:
            console.print(
                display.printable(f"{pull.weight:4.0%} {pull.towards}: {' '.join(pull.passage.text.split())[:150]}")
            )
    console.print()
