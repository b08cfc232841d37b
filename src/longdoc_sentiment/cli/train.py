from typing import Annotated

from typer import Option

from ..processes import is_main_process
from . import display, options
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
    encoder: options.Encoder = None,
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
    language: Annotated[list[str] | None, Option(help="For the card: the data's language, such as sl.")] = None,
    licence: Annotated[str | None, Option(help="For the card, such as cc-by-4.0.")] = None,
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
    model = train(
        data,
        output,
        get_recipe(recipe, options.recipe_settings(settings, encoder=encoder, **named)),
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
    print_scores(model.config.training_run["scores"][0], "Development scores")
    display.say(f"Saved the model. Use it with: longdoc-sentiment predict FILE --model {output}")
    if push and is_main_process():
        display.say(f"Published: {push_model(model, push, private=not public).commit_url}")
