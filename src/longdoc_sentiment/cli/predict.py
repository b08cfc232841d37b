import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from ..errors import InputError, counted, listed
from ..processes import is_main_process
from . import display, options

if TYPE_CHECKING:
    from ..formats.table import Row, Table
    from ..jobs.job import Job
    from ..summaries.summary import SummaryOptions

_MOST_TABLE_ROWS = 200


def run(
    sources: options.Inputs,
    output: Annotated[Path | None, Option("--output", "-o", help=".csv, .tsv, .jsonl, .parquet or .xlsx")] = None,
    model: options.Model = None,
    about: options.About = None,
    about_column: options.AboutColumn = None,
    text_column: options.TextColumns = None,
    speed: options.Speed = "exact",
    agreement: options.Agreement = 0.9,
    evidence: Annotated[bool, Option("--evidence", help="Add the passage that most supports each label.")] = False,
    overwrite: options.Overwrite = False,
    update: Annotated[bool, Option("--update", help="Keep the output's rows, and add those that it lacks.")] = False,
    restart: Annotated[bool, Option("--restart", help="Discard an unfinished run into the same output.")] = False,
    report: options.Report = None,
    group_by: options.GroupBy = None,
    period: options.Period = None,
    date_column: options.DateColumn = None,
    output_format: Annotated[
        Literal["table", "csv", "tsv", "jsonl"] | None,
        Option("--format", help="Of standard output. [default: a table in a terminal, else as the input]"),
    ] = None,
    vector_column: options.VectorColumn = None,
    encoding: options.Encoding = "utf-8",
    device: options.Device = None,
) -> None:
    """Label every document: its overall tone, or its sentiment towards a name."""
    from ..data.options import ReadOptions
    from ..formats.profile import Profile
    from ..formats.writers import check_fits
    from ..sources.opening import open_table
    from ..sources.pages_in_cells import with_articles
    from ..summaries.rows import find_date_column
    from ..summaries.summary import SummaryOptions

    targets = options.targets(about, about_column)
    kind = _checked_output(output, sources, overwrite, update)
    options.check_report(report, *sources)
    if report is None and (group_by or period or date_column):
        raise InputError("--group-by, --period and --date-column shape the report, so add --report FILE.html.")
    reading = ReadOptions(
        text_column or (), vector_column=vector_column, about_column=about_column, encoding=encoding, skips_samples=True
    )
    table = open_table(sources, reading, [path for path in (output, report) if path])
    profile = with_articles(Profile(table, reading.document_columns(table)))
    target_column = reading.target_column(table)
    if kind:
        check_fits(kind, profile, profile.rows * max(1, len(targets)))
    if report:
        for name in set(group_by or ()) - ({"about"} if targets else set()):
            profile.table.require([name], (), "--group-by")
        find_date_column(profile.table, date_column, bool(period))
    classifier = options.load_classifier(model, speed, device, agreement, bool(vector_column))

    from ..jobs.job import Job
    from ..jobs.plan import Plan
    from ..jobs.sharing import leading, serve

    if not is_main_process():
        serve(classifier)
        return
    with leading(classifier) as teacher:
        job = Job(classifier, Plan(profile, evidence, targets, target_column), teacher)
        if output is None:
            results = _to_standard_output(job, output_format, keep=report is not None)
            _say_summary(job, "")
        else:
            results = None
            _to_file(job, output, restart, update)
    if report:
        _write_report(
            job, output, results, report, SummaryOptions(group_by or (), period, date_column, for_report=True)
        )


def _checked_output(output: Path | None, sources: list[str], overwrite: bool, update: bool) -> str | None:
    """Its format."""
    from ..formats.provenance import read_provenance
    from ..formats.writers import output_format
    from ..sources.opening import input_files
    from ..storage import check_output

    if overwrite and update:
        raise InputError("Choose either --overwrite or --update.")
    if output is None:
        if update:
            raise InputError("--update adds to a file, so name it with -o.")
        return None
    # An earlier output of ours may lie in an input folder. Any other file there is the user's data.
    is_ours = read_provenance(output) is not None
    inputs = [path for source in sources for path in ([Path(source)] if is_ours else input_files(source))]
    check_output(output, *inputs)
    if output.exists() and not (overwrite or update):
        raise InputError(f"{output} exists. Add --overwrite to replace it, or --update to add only the new rows.")
    return output_format(output)


def _to_file(job: "Job", output: Path, restart: bool, update: bool) -> None:
    from ..jobs.to_file import write_file

    try:
        kept = write_file(job, output, restart, update)
    except KeyboardInterrupt:
        display.say("Stopped. The same command carries on from here.")
        raise
    _say_summary(job, f" added to the {kept:,} in {output}" if kept else f" written to {output}")


def _to_standard_output(job: "Job", output_format: str | None, keep: bool) -> "Table | None":
    """With `keep`, also returns the rows."""
    from ..formats.spool import Spool
    from ..formats.table import Table
    from ..formats.writers import TEXT_FORMATS, Layout, write_rows

    table = job.plan.profile.table
    rows: Iterator[Row] = (job.output_row(row, prediction) for row, prediction in job.results())
    kept = Table(table.name, list(job.types), Spool().keep(rows)) if keep else None
    rows = kept.rows() if kept else rows
    if output_format == "table" or (
        output_format is None and sys.stdout.isatty() and job.plan.size <= _MOST_TABLE_ROWS
    ):
        _print_table(job, rows)
    else:
        kind = output_format or (table.format if table.format in TEXT_FORMATS else "csv")
        write_rows(display.standard_output(), Layout(kind, job.types), rows)
    return kept


def _print_table(job: "Job", rows: Iterable["Row"]) -> None:
    from rich.cells import cell_len, set_cell_size

    from ..formats.profile import cell_of
    from ..formats.writers import cell_text

    plan, texts = job.plan, job.plan.profile.text_columns
    names = [column for column in plan.profile.table.columns[:1] if column not in texts]
    names += [job.names.get("about", "about")] * (plan.has_targets and job.names.get("about", "about") not in names)
    lines = []
    for row in rows:
        added = {name: row[column] for name, column in job.names.items()}
        text = " ".join(cell_text(added.get("evidence") or cell_of(row, texts))[:400].split())
        confidence = "" if added["error"] else f"{added['confidence']:.0%}"
        polarity = "" if added.get("polarity") is None else f"{added['polarity']:+.2f}"
        shown = text if plan.evidence or cell_len(text) <= 40 else f"{set_cell_size(text, 39)}…"
        label = added["predicted_label"] or f"({added['error']})"
        lines.append([*(cell_text(row.get(column))[:80] for column in names), label, confidence, polarity, shown])
    display.print_table([*names, "label", "confidence", "polarity", "evidence" if plan.evidence else "text"], lines)


def _say_summary(job: "Job", where: str) -> None:
    from ..inference.prediction import NOT_MENTIONED

    unmentioned = job.errors[NOT_MENTIONED]
    counts = [f"{job.labels[label]:,} {label}" for label in job.classifier.labels]
    counts += [f"{unmentioned:,} {NOT_MENTIONED}"] * bool(unmentioned)
    counts += [f"{job.labels[None] - unmentioned:,} with an error"] * (job.labels[None] > unmentioned)
    display.say(f"{counted(job.labels.total(), 'row')}{where}: {', '.join(counts)}.")
    absent = [target for target in job.plan.targets if target not in job.mentioned]
    if unmentioned and (absent or not job.mentioned):
        display.say(
            f"Warning: no document mentions {listed(absent) or 'its target'}. Names match whole words, and capitals "
            "count. Use * for an ending, as in Krk*, and | between names."
        )
    if audit := job.classifier.audit:
        display.say(
            f"The student answered {job.answered_by['student']:,} rows. By an audit of {audit.rows:,} random rows, "
            f"at least {audit.interval[0]:.1%} of all rows have the label of --speed exact, with 95% confidence "
            f"({audit.agreement:.1%} of those audited do)."
        )


def _write_report(
    job: "Job", output: Path | None, results: "Table | None", report: Path, shape: "SummaryOptions"
) -> None:
    from ..jobs.to_file import provenance
    from ..reports.summary_report import write_summary_report
    from ..summaries.columns import PredictionTable
    from ..summaries.summary import Summary

    if results is None:
        predictions = PredictionTable.open(str(output))
    else:
        predictions = PredictionTable.of(results, provenance(job, report), job.plan.profile.text_columns)
    write_summary_report(report, Summary(predictions, shape))
    display.say(f"Wrote {report}")
