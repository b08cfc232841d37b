from typing import Annotated, Any

from typer import Option

from . import display, options
from .display import percent


def run(
    data: options.Data,
    recipes: options.Recipes = None,
    folds: Annotated[int, Option(min=2, help="How many folds.")] = 10,
    fold_column: Annotated[str | None, Option(help="Take the folds from this column.")] = None,
    contiguous: Annotated[bool, Option("--contiguous", help="Cut folds in file order, as the paper did.")] = False,
    only_fold: Annotated[list[int] | None, Option(help="Run only this fold, counted from 0.")] = None,
    test: Annotated[list[str] | None, Option(help="Also score every fold's model on this data.")] = None,
    encoder: options.Encoder = None,
    paragraphs: options.Paragraphs = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    markdown: options.Markdown = False,
    work_folder: options.WorkFolder = None,
    text_column: options.TextColumns = None,
    label_column: options.LabelColumns = None,
    labels: options.Labels = None,
    vector_column: options.VectorColumn = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Compare recipes on the same folds, and zero-shot on other data. It resumes by fold."""
    from dataclasses import replace
    from pathlib import Path

    from ..api import read_training_data
    from ..data.examples import read_test_examples
    from ..evaluation.crossval import cross_validate, make_folds
    from ..evaluation.experiment import get_methods

    methods = get_methods(recipes or ["default"], options.recipe_settings(settings, encoder=encoder))
    reading = options.read_options(
        text_column, encoding, label_column, labels, vector_column=vector_column, fold_column=fold_column
    )
    needs_paragraphs = any(getattr(method, "needs_paragraphs", False) for method in methods.values())
    training = read_training_data(data, reading, paragraphs=paragraphs, find_paragraphs=needs_paragraphs)
    others = replace(reading, fold_column=None, columns_optional=True)
    short = {Path(source).name: source for source in test or ()}
    named = short if len(short) == len(test or ()) else {source: source for source in test or ()}
    tests = {"test split": training.test} if training.test else {}
    tests |= {name: read_test_examples(source, others) for name, source in named.items()}
    splits = make_folds(training.train, folds, contiguous, seed)
    results = cross_validate(methods, training, splits, tests, seed, only_fold or (), work_folder)
    if as_json:
        display.print_json(results)
    else:
        _print(results, markdown)


def _print(results: dict[str, Any], markdown: bool) -> None:
    from ..evaluation.crossval import HELD_OUT, MEASURES

    recipes = results["recipes"]
    sets = list(next(iter(recipes.values()))["sets"])
    for name in sets:
        rows = [[recipe, *(with_deviation(own["sets"][name][m]) for m in MEASURES)] for recipe, own in recipes.items()]
        header = ["recipe", "precision", "recall", "macro-F1"]
        if name == HELD_OUT:
            header.append("pooled F1 (95% interval)")
            for row, own in zip(rows, recipes.values(), strict=True):
                pooled = own["sets"][name]["pooled"]
                row.append(f"{percent(pooled['macro_f1'])} ({' to '.join(map(percent, pooled['macro_f1_interval']))})")
        display.print_table(header, rows, f"{name}: mean ± deviation over {results['folds']} fold(s)", markdown)
    if len(sets) > 1:
        rows = [[recipe, percent(own["average_f1"])] for recipe, own in recipes.items()]
        display.print_table(["recipe", "macro-F1"], rows, "Average of the sets", markdown)
    print_comparisons(results["comparisons"], markdown)


def with_deviation(spread: dict[str, Any]) -> str:
    return percent(spread["mean"]) + ("" if spread["deviation"] is None else f" ± {percent(spread['deviation'])}")


def print_comparisons(comparisons: list[dict[str, Any]], markdown: bool) -> None:
    rows = [
        [own["first"], own["second"], own["set"], f"{100 * own['difference']:+.1f}", f"{own['p_value']:.3f}"]
        for own in comparisons
        if own["p_value"] is not None
    ]
    if rows:
        display.print_table(["first", "second", "on", "F1 difference", "p"], rows, "Paired t-tests", markdown)
