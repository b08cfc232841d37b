from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..errors import InputError, require_extra
from . import display, options
from .crossval import print_comparisons, with_deviation

if TYPE_CHECKING:
    from ..storage import Json


def run(
    data: Annotated[str, Argument(metavar="DATA", help="multiemo, or a name with {language} (and {split}) in it.")],
    language: Annotated[list[str], Option(help="Repeat it. The first is the source language.")],
    recipes: options.Recipes = None,
    repeats: Annotated[int, Option(min=1, help="Seeds for each model.")] = 30,
    plot: Annotated[Path | None, Option(help="Draw the distribution of F1 into this .png, .svg or .pdf.")] = None,
    encoder: options.Encoder = None,
    settings: options.Settings = None,
    as_json: options.Json = False,
    markdown: options.Markdown = False,
    work_folder: options.WorkFolder = None,
    text_column: options.TextColumns = None,
    label_column: options.LabelColumns = None,
    labels: options.Labels = None,
    vector_column: options.VectorColumn = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """MultiEmo's scenarios: train in each language, and test in every one."""
    from ..data.options import ReadOptions
    from ..evaluation.experiment import get_methods
    from ..evaluation.scenarios import read_language, run_scenarios

    if len(language) > 1 and data != "multiemo" and "{language}" not in data:
        raise InputError("Put {language} in DATA, where the files' or configs' names differ.")
    if plot is not None:
        require_extra("reports", "matplotlib")
        if plot.suffix not in (".png", ".svg", ".pdf"):
            raise InputError("End the plot's name with .png, .svg or .pdf.")
    methods = get_methods(recipes or ["multiemo"], options.recipe_settings(settings, encoder=encoder))
    reading = ReadOptions(text_column or (), label_column or (), labels, vector_column, encoding=encoding)
    results = run_scenarios(
        methods, {code: read_language(data, code, reading) for code in language}, repeats, work_folder
    )
    if as_json:
        display.print_json(results)
    else:
        _print(results, markdown)
    if plot is not None:
        from ..reports.plots import save_scenario_plot

        save_scenario_plot(results, plot)


def _print(results: "Json", markdown: bool) -> None:
    for recipe, matrix in results["matrix"].items():
        rows = [
            [train, *(with_deviation(summary["macro_f1"]) for summary in tests.values())]
            for train, tests in matrix.items()
        ]
        display.print_table(["train \\ test", *results["languages"]], rows, f"{recipe}: macro-F1", markdown)
        scenarios = results["scenarios"][recipe]
        labels = list(dict.fromkeys(label for summary in scenarios.values() for label in summary["per_class_f1"]))
        rows = [
            [name, with_deviation(summary["macro_f1"])]
            + [
                with_deviation(summary["per_class_f1"][label]) if label in summary["per_class_f1"] else ""
                for label in labels
            ]
            for name, summary in scenarios.items()
        ]
        display.print_table(["scenario", "macro-F1", *labels], rows, f"{recipe}: F1 by class", markdown)
    print_comparisons(results["comparisons"] + results["class_comparisons"], markdown)
