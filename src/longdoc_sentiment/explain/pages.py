"""Self-contained HTML pages. Everything put into a template is escaped."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..storage import write_text
from .shading import blended, label_colour, poles, shaded_runs, tones

FOLDER = Path(__file__).with_name("templates")


@cache
def _environment() -> Environment:
    environment = Environment(loader=FileSystemLoader(FOLDER), autoescape=True, undefined=StrictUndefined)
    environment.globals.update({own.__name__: own for own in (blended, label_colour, poles, shaded_runs, tones)})
    environment.filters["percent"] = lambda value, digits=0: f"{value:.{digits}%}"
    environment.filters["thousands"] = "{:,}".format
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


def write_page(path: Path, template: str, **values: Any) -> None:
    write_text(path, render(template, **values))


def excerpt(document: Any, length: int = 320) -> str:
    text = " ".join(document[: 4 * length].split()) if isinstance(document, str) else "(sentence vectors)"
    return text if len(text) <= length else f"{text[: length - 1]}…"
