from typing import Annotated

from typer import Argument

from . import display, options


def run(
    folder: Annotated[str, Argument(metavar="DIR", help="A checkpoint folder.")],
    repository: Annotated[str, Argument(metavar="REPO", help="Such as user/name.")],
    public: options.Public = False,
) -> None:
    """Publish a model to the Hub: its weights, tokenizer, code and card."""
    from ..hub.publishing import check_can_push, push_model
    from ..inference.loading import load_model

    check_can_push(repository)
    display.say(f"Published: {push_model(load_model(folder), repository, private=not public).commit_url}")
