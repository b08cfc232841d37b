from typing import Annotated

from typer import Option

from ..processes import is_main_process
from . import display, options
from .display import percent
from .evaluate import print_scores


def run(
    data: options.Data,
    output: options.OutputFolder,
    recipe: Annotated[
        str,
        Option(
            help="default, head, head-tail, window-norm, window-mean, window-cnn, enriched, multiemo, multiemo-basic"
        ),
    ] = "default",
    model: options.Start = None,
    encoder: options.Encoder = None,
    about_column: options.AboutColumn = None,
    text_column: options.TextColumns = None,
    label_column: options.LabelColumns = None,
    labels: options.Labels = None,
    paragraphs: options.Paragraphs = None,
    development: Annotated[str | None, Option("--dev", help="Development data. [default: cut from DATA]")] = None,
    epochs: Annotated[int | None, Option(help="[default: the recipe's]")] = None,
    learning_rate: Annotated[float | None, Option(help="[default: the recipe's]")] = None,
    batch_size: Annotated[int | None, Option(help="Over all processes. [default: the recipe's]")] = None,
    top_layers: Annotated[int | None, Option(help="Train only this many of the encoder's top layers.")] = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    language: options.Languages = None,
    licence: options.Licence = None,
    overwrite: options.Overwrite = False,
    push: options.Push = None,
    public: options.Public = False,
    vector_column: options.VectorColumn = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Train a model on labelled documents. After an interruption, the same command resumes."""
    from ..api import train
    from ..hub.publishing import check_can_push, push_model
    from ..training.recipes import get_recipe

    if push:
        check_can_push(push)
    named = {"epochs": epochs, "learning_rate": learning_rate, "batch_size": batch_size, "top_layers": top_layers}
    trained = train(
        data,
        output,
        get_recipe(recipe, options.recipe_settings(settings, encoder=encoder, **named), model),
        about_column=about_column,
        text_column=text_column or (),
        label_column=label_column or (),
        labels=labels,
        vector_column=vector_column,
        encoding=encoding,
        development=development,
        paragraphs=paragraphs,
        languages=language or (),
        licence=licence,
        seed=seed,
        overwrite=overwrite,
    ).model
    record = trained.config.training_run or {}
    print_scores(record["scores"][0], "Development scores")
    if against := record["against_start"]:
        low, high = against["interval"]
        verdict = "beats" if low > 0 else "is worse than" if high < 0 else "cannot be told apart from"
        display.say(
            f"On held-out rows this model {verdict} the starting model ({against['model']}): macro-F1 "
            f"{percent(against['after'])} against {percent(against['before'])}, a difference of "
            f"{100 * (against['after'] - against['before']):+.1f} (95% interval {100 * low:+.1f} to {100 * high:+.1f})."
        )
    display.say(f"Saved the model. Use it with: longdoc-sentiment predict FILE --model {output}")
    if push and is_main_process():
        display.say(f"Published: {push_model(trained, push, private=not public).commit_url}")
