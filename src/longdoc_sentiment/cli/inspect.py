from typing import TYPE_CHECKING

from . import display, options
from .display import percent

if TYPE_CHECKING:
    from ..storage import Json


def run(
    data: options.Data,
    encoder: options.Encoder = None,
    as_json: options.Json = False,
    about_column: options.AboutColumn = None,
    text_column: options.TextColumns = None,
    label_column: options.LabelColumns = None,
    labels: options.Labels = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Describe labelled data before training: balance, lengths, duplicates and annotator agreement."""
    from ..data.options import ReadOptions
    from ..sources.opening import open_table

    reading = ReadOptions(text_column or (), label_column or (), labels, about_column=about_column, encoding=encoding)
    table = open_table(data, reading)

    from ..evaluation.inspection import inspect_table

    found = inspect_table(table, reading, encoder)
    if as_json:
        display.print_json(found)
    else:
        _print(found)


def _print(found: "Json") -> None:
    rows = [[label, f"{count:,}", percent(count / found["n"])] for label, count in found["labels"].items()]
    display.print_table(["label", "documents", "%"], rows, f"{found['n']:,} usable documents")
    rows = [[unit, *(f"{value:,.0f}" for value in found[unit].values())] for unit in ("words", "tokens")]
    display.print_table(["", *found["words"]], rows, f"Length (tokens of {found['encoder']})")
    cut, duplicates = found["truncation"], found["duplicates"]
    display.console().print(
        f"Cutting at {cut['limit']} tokens would shorten {cut['documents']:.1%} of the documents, and lose "
        f"{cut['tokens']:.1%} of all tokens.\nRows that repeat an earlier text: {duplicates['rows']:,}. "
        f"Texts with conflicting labels: {duplicates['conflicting']:,}.\n"
    )
    if duplicates["examples"]:
        rows = [[", ".join(conflict["labels"]), conflict["text"]] for conflict in duplicates["examples"]]
        display.print_table(["labels", "text"], rows, "Conflicts")
    if agreement := found["agreement"]:
        rows = [
            [name.replace("_", " "), "" if value is None else f"{value:.3f}"]
            for name, value in agreement["measures"].items()
        ]
        specific = agreement["positive_specific_agreement"]
        rows += [[f"positive specific agreement, {label}", f"{value:.3f}"] for label, value in specific.items()]
        title = f"Agreement of {agreement['annotators']} annotators ({agreement['complete_rows']:,} rows scored by all)"
        display.print_table(["measure", "value"], rows, title)
