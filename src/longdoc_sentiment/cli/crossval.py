from typing import TYPE_CHECKING, Annotated

from typer import Option

from . import display, options
from .display import percent

if TYPE_CHECKING:
    from ..storage import Json


def run(
    data: options.Data,
    recipes: options.Recipes = None,
    folds: Annotated[int, Option(min=2, help="How many folds.")] = 10,
    fold_column: Annotated[str | None, Option(help="Take the folds from this column.")] = None,
    contiguous: Annotated[bool, Option("--contiguous", help="Cut folds in file order, as the paper did.")] = False,
    only_fold: Annotated[list[int] | None, Option(help="Run only this fold, counted from 0.")] = None,
    test: Annotated[list[str] | None, Option(help="Also score every fold's model on this data.")] = None,
    model: options.Start = None,
    encoder: options.Encoder = None,
    about_column: options.AboutColumn = None,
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
    from ..data.options import ReadOptions
    from ..evaluation.crossval import cross_validate, make_folds
    from ..evaluation.experiment import get_methods
    from ..sources.opening import read_test_examples
    from ..training.fitting import mentioning

    methods = get_methods(recipes or ["default"], options.recipe_settings(settings, encoder=encoder), model)
    reading = ReadOptions(
        text_column or (), label_column or (), labels, vector_column, fold_column, about_column, encoding
    )
    needs_paragraphs = any(getattr(method, "needs_paragraphs", False) for method in methods.values())
    training = read_training_data(data, reading, paragraphs=paragraphs, find_paragraphs=needs_paragraphs)
    others = replace(reading, fold_column=None, columns_optional=True)
    short = {Path(source).name: source for source in test or ()}
    named = short if len(short) == len(test or ()) else {source: source for source in test or ()}
    tests = {"test split": training.test} if training.test else {}
    tests |= {name: mentioning(read_test_examples(source, others)) for name, source in named.items()}
    splits = make_folds(training.train, folds, contiguous, seed)
    results = cross_validate(methods, training, splits, tests, seed, only_fold or (), work_folder)
    if as_json:
        display.print_json(results)
    else:
        _print(results, markdown)


def _print(results: "Json", markdown: bool) -> None:
    from ..evaluation.crossval import HELD_OUT, MEASURES

    recipes = results["recipes"]
    sets = list(next(iter(recipes.values()))["sets"])
    for name in sets:
        header = [
            "recipe",
            "precision",
            "recall",
            "macro-F1",
            "pooled F1 (95% interval)" if name == HELD_OUT else "95% interval",
        ]
        rows = []
        for recipe, result in recipes.items():
            found = result["sets"][name]
            interval = " to ".join(
                map(percent, found["pooled"]["macro_f1_interval"] if name == HELD_OUT else found["interval"])
            )
            last = f"{percent(found['pooled']['macro_f1'])} ({interval})" if name == HELD_OUT else interval
            rows.append([recipe, *(with_deviation(found[measure]) for measure in MEASURES), last])
        display.print_table(header, rows, f"{name}: mean ± deviation over {results['folds']} fold(s)", markdown)
    if len(sets) > 1:
        rows = [[recipe, percent(result["average_f1"])] for recipe, result in recipes.items()]
        display.print_table(["recipe", "macro-F1"], rows, "Average of the sets", markdown)
    print_comparisons(results["comparisons"], markdown)


def with_deviation(spread: "Json") -> str:
    return percent(spread["mean"]) + ("" if spread["deviation"] is None else f" ± {percent(spread['deviation'])}")


def print_comparisons(comparisons: list["Json"], markdown: bool) -> None:
    rows = []
    for test in comparisons:
        if test["p_value"] is not None:
            where = ", ".join(test[name] for name in ("set", "label") if name in test)
            rows.append(
                [test["first"], test["second"], where, f"{100 * test['difference']:+.1f}", f"{test['p_value']:.3f}"]
            )
    if rows:
        display.print_table(["first", "second", "on", "F1 difference", "p"], rows, "Paired t-tests", markdown)
