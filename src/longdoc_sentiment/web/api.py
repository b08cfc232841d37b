"""The JSON interface."""

import json

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from .. import __version__
from ..errors import InputError
from ..inference import reading
from ..inference.evidence import Explanation, Passage
from ..inference.prediction import NOT_MENTIONED
from .requests import limited_body, while_connected
from .service import MAX_REQUEST_CHARACTERS, Service

_MAX_BYTES = 12 * MAX_REQUEST_CHARACTERS + 100_000  # JSON may spend twelve bytes on a character


class Question(BaseModel):
    text: str | list[str | None] | None = Field(default=None, description="One document, or a list of them.")
    texts: list[str | None] | None = Field(default=None, description="A list of documents, in place of `text`.")
    about: str | list[str] | None = Field(
        default=None, description="A target such as 'Acme|Acme Corp', or one for each text."
    )


class Answer(BaseModel):
    label: str | None
    confidence: float | None
    probabilities: dict[str, float]
    polarity: float | None
    about: str | None
    mentions: int | None
    error: str | None = None
    passages: list[Passage]


class Refusal(BaseModel):
    error: str


async def read_question(request: Request) -> tuple[list[reading.Request], bool]:
    """Also says whether it was a single text."""
    body = await limited_body(request, _MAX_BYTES, f"The limit is {MAX_REQUEST_CHARACTERS:,} characters.")
    try:
        question = Question.model_validate(json.loads(body))
    except (ValueError, RecursionError):
        question = Question()
    given = question.texts if question.text is None else question.text
    if given is None:
        raise InputError('Send JSON such as {"text": "..."} or {"text": ["...", "..."], "about": "Acme"}.')
    texts = [given] if isinstance(given, str) else given
    targets = question.about if isinstance(question.about, list) else [question.about] * len(texts)
    if len(targets) != len(texts):
        raise InputError(f"There are {len(texts)} texts and {len(targets)} targets. Give one target, or one for each.")
    return list(map(reading.Request, texts, targets)), isinstance(given, str)


def check_answered(explanation: Explanation) -> None:
    if explanation.prediction.error not in (None, NOT_MENTIONED):
        raise InputError(f"There is nothing to classify: {explanation.prediction.error}.")


def api_routes(service: Service) -> APIRouter:
    routes = APIRouter()
    body = {"required": True, "content": {"application/json": {"schema": Question.model_json_schema()}}}

    @routes.post(
        "/classify",
        openapi_extra={"requestBody": body},
        responses={400: {"model": Refusal}, 413: {"model": Refusal}},
        response_model_exclude_unset=True,
    )
    async def classify(request: Request) -> Answer | list[Answer]:
        """One answer for one text. For a list, a list in the same order, where an unreadable text has an `error`."""
        requests, is_single = await read_question(request)
        explanations = await while_connected(request, lambda has_left: service.explain(requests, has_left))
        if not is_single:
            return list(map(_answer, explanations))
        check_answered(explanations[0])
        return _answer(explanations[0])

    @routes.get("/health")
    async def health() -> dict[str, str | list[str]]:
        """Answers at once, however busy the model is."""
        return {"status": "ok", "version": __version__, "labels": service.classifier.labels}

    return routes


def _answer(explanation: Explanation) -> Answer:
    found = {name: value for name, value in vars(explanation.prediction).items() if name != "error" or value}
    return Answer(**found, passages=explanation.passages)
