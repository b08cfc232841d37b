from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from . import display, options

if TYPE_CHECKING:
    from ..storage import Json


def run(
    predictions: options.Predictions,
    group_by: options.GroupBy = None,
    period: options.Period = None,
    checked: Annotated[Path | None, Option(help="A sample with true labels, to correct the shares.")] = None,
    unique: Annotated[bool, Option("--unique", help="Count near-duplicates, such as wire copies, once.")] = False,
    as_json: options.Json = False,
    report: options.Report = None,
    date_column: options.DateColumn = None,
    text_column: options.TextColumns = None,
    label_column: Annotated[str | None, Option(help="Of the checked file. [default: label]")] = None,
    labels: options.Labels = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Turn predictions into shares and trends, with intervals if you checked a sample."""
    from ..data.options import ReadOptions
    from ..summaries.columns import PredictionTable
    from ..summaries.summary import HOW_TO_CHECK, Summary, SummaryOptions

    options.check_report(report, predictions)
    summary = Summary(
        PredictionTable.open(predictions, text_column or (), encoding),
        SummaryOptions(group_by or (), period, date_column, unique, for_report=report is not None),
        checked,
        ReadOptions(label_columns=[label_column] if label_column else (), labels=labels, encoding=encoding),
    )
    result = summary.as_json()
    if as_json:
        display.print_json(result)
    else:
        title = f"Shares corrected by {result['checked']:,} checked rows, with 95% intervals"
        _print(result["overall"], summary.labels, title if checked else "The model's raw counts")
        if group_by or period:
            _print(result["shares"], summary.labels, "")
    display.say(" ".join(summary.omissions(with_dates=bool(period))))
    if not checked:
        display.say(HOW_TO_CHECK)
    if report is not None:
        from ..reports.summary_report import write_summary_report

        write_summary_report(report, summary)
        display.say(f"Wrote {report}")


def _print(shares: list["Json"], labels: list[str], title: str) -> None:
    if not shares:
        return
    columns = list(shares[0])[: list(shares[0]).index("label")]
    is_checked, has_polarity = shares[0]["low"] is not None, shares[0]["mean_polarity"] is not None
    lines = []
    for names, group in groupby(shares, lambda item: [item[column] for column in columns]):
        items = list(group)
        sizes = [f"{items[0][name]:,}" for name in ("total", "checked")[: 1 + is_checked]]
        polarity = [f"{items[0]['mean_polarity']:+.2f}"] if has_polarity else []
        lines.append([*names, *sizes, *map(_share, items), *polarity])
    header = [*columns, "rows", *["checked"] * is_checked, *labels, *["mean polarity"] * has_polarity]
    display.print_table(header, lines, title)


def _share(item: "Json") -> str:
    detail = f"{item['n']:,}" if item["low"] is None else f"{100 * item['low']:.0f} to {100 * item['high']:.0f}"
    return f"{item['share']:.1%} ({detail})"
