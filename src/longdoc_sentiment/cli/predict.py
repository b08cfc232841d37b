import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from ..errors import InputError, require_extra
from ..processes import is_main_process
from . import display, options

_MOST_TABLE_ROWS = 200


def run(
    source: options.Input,
    output: Annotated[Path | None, Option("--output", "-o", help=".csv, .tsv, .jsonl, .parquet or .xlsx")] = None,
    model: options.Model = None,
    text_column: options.TextColumns = None,
    speed: options.Speed = "exact",
    agreement: options.Agreement = 0.9,
    evidence: Annotated[bool, Option("--evidence", help="Add the passage that most supports each label.")] = False,
    report: options.Report = None,
    group_by: Annotated[str | None, Option(help="For the report: a column such as outlet.")] = None,
    date_column: Annotated[str | None, Option(help="For the report. [default: date, published or time]")] = None,
    output_format: Annotated[
        Literal["table", "csv", "tsv", "jsonl"] | None,
        Option("--format", help="Of standard output. [default: a table in a terminal, else as the input]"),
    ] = None,
    restart: Annotated[bool, Option("--restart", help="Discard an unfinished run into the same output.")] = False,
    vector_column: options.VectorColumn = None,
    encoding: options.Encoding = "utf-8",
    device: options.Device = None,
) -> None:
    """Label every document in a file, folder or dataset."""
    from ..data import writers
    from ..data.sources import input_files, open_table
    from ..data.survey import Survey
    from ..storage import check_output

    if output is not None:
        check_output(output, *input_files(source))
        writers.output_format(output)
    options.check_report(report, source)
    if report is not None:
        require_extra("reports", "matplotlib")
    elif group_by or date_column:
        raise InputError("--group-by and --date-column shape the report, so add --report FILE.html.")
    reading = options.read_options(text_column, encoding, vector_column=vector_column)
    table = open_table(source, reading)
    survey = Survey.of(table, reading.document_columns(table))

    summary = None
    if report is not None:
        from ..explain.archive_report import ArchiveSummary

        summary = ArchiveSummary(survey, group_by, date_column)
    classifier = options.load_classifier(model, speed, device, agreement, bool(vector_column))

    from ..inference.archive import Job

    job = Job(classifier, survey, evidence)
    if summary:
        job.observe = summary.add
    is_short_and_watched = sys.stdout.isatty() and survey.rows <= _MOST_TABLE_ROWS
    if output is not None:
        try:
            job.to_file(output, restart)
        except KeyboardInterrupt:
            display.say("Stopped. The same command carries on from here.")
            raise
    elif output_format == "table" or (output_format is None and is_short_and_watched):
        _print_table(job)
    else:
        job.to_standard_output(output_format or (table.format if table.format in writers.TEXT_FORMATS else "csv"))
    _say_summary(job, output)
    if report and summary and is_main_process():
        summary.write(report, job.classifier.labels)
        display.say(f"Wrote {report}")


def _print_table(job: Any) -> None:
    from rich.cells import cell_len, set_cell_size

    from ..data.documents import cell_of

    columns = job.survey.table.columns
    name = [column for column in columns[:1] if column not in job.survey.text_columns]
    rows = []
    for row, own in job.results():
        text = " ".join(str(own.evidence or cell_of(row, job.survey.text_columns) or "")[:400].split())
        confidence = "" if own.error else f"{own.confidence:.0%}"
        polarity = "" if own.polarity is None else f"{own.polarity:+.2f}"
        shown = text if job.evidence or cell_len(text) <= 40 else f"{set_cell_size(text, 39)}…"
        rows.append([*(row.get(column) for column in name), own.label or f"({own.error})", confidence, polarity, shown])
    display.print_table([*name, "label", "confidence", "polarity", "evidence" if job.evidence else "text"], rows)


def _say_summary(job: Any, output: Path | None) -> None:
    counts = [f"{job.labels[label]:,} {label}" for label in job.classifier.labels]
    counts += [f"{job.labels[None]:,} with an error"] if job.labels[None] else []
    rows = f"{job.survey.rows:,} row{'s' * (job.survey.rows != 1)}"
    display.say(f"{rows}{f' written to {output}' if output else ''}: {', '.join(counts)}.")
    if audit := job.classifier.audit:
        low, high = audit.interval
        display.say(
            f"The student answered {job.answered_by['student']:,} rows. By an audit of {audit.rows:,} random rows, "
            f"{audit.agreement:.1%} of all rows have the label of --speed exact (95% interval {low:.1%} to {high:.1%})."
        )
