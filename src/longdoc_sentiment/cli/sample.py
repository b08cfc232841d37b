from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from ..errors import InputError, counted
from . import display, options


def run(
    predictions: options.Predictions,
    output: Annotated[Path, Option("--output", "-o", help=".xlsx, .csv, .tsv, .jsonl or .parquet")],
    size: Annotated[int, Option("--size", "-n", min=1, help="How many rows.")] = 200,
    purpose: Annotated[
        Literal["checking", "training"], Option("--for", help="Rows for training are no check.")
    ] = "checking",
    group_by: Annotated[list[str] | None, Option(help="Give each value of this column its proportional part.")] = None,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
    text_column: options.TextColumns = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Draw rows for a person to label, without the model's answers."""
    from ..storage import check_output
    from ..summaries.columns import PredictionTable
    from ..summaries.sampling import write_sample

    check_output(output, predictions)
    if output.exists() and not overwrite:
        raise InputError(
            f"{output} exists, and may hold labels. Choose another name, or add --overwrite to replace it."
        )
    table = PredictionTable.open(predictions, text_column or (), encoding)
    written = write_sample(table, output, size, purpose, group_by or (), seed)
    train = f"train {output} -o my-model{' --about-column about' * bool(table.about)}"
    following = f"summarize {predictions} --checked {output}" if purpose == "checking" else train
    display.say(f"Wrote {counted(written, 'row')} to {output}. Fill in its label column from the top, then run:")
    display.say(f"  longdoc-sentiment {following}")
