from typing import Annotated

from typer import Argument

from . import display, options


def run(
    folder: Annotated[str, Argument(metavar="DIR", help="A checkpoint folder.")],
    repository: Annotated[str, Argument(metavar="REPO", help="Such as user/name.")],
    public: options.Public = False,
    language: options.Languages = None,
    licence: options.Licence = None,
) -> None:
    """Publish a model to the Hub: its weights, tokenizer, code and card."""
    from ..checkpoints.loading import load_checkpoint
    from ..hub.publishing import check_can_push, push_model

    check_can_push(repository)
    model = load_checkpoint(folder).model
    commit = push_model(model, repository, private=not public, licence=licence, languages=language or ())
    display.say(f"Published: {commit.commit_url}")
