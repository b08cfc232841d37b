"""Self-contained HTML pages. Everything put into a template is escaped."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..storage import write_text
from .colours import label_colour, tint

FOLDER = Path(__file__).with_name("templates")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    environment.globals.update(label_colour=label_colour, tint=tint)
    environment.filters["percent"] = lambda value, digits=0: f"{value:.{digits}%}"
    environment.filters["thousands"] = "{:,}".format
    environment.filters["excerpt"] = excerpt
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(**values)


def write_page(path: Path, template: str, **values: object) -> None:
    write_text(path, render(template, **values))


def excerpt(document: object, length: int = 320) -> str:
    text = " ".join(document[: 4 * length].split()) if isinstance(document, str) else "(sentence vectors)"
    return text if len(text) <= length else f"{text[: length - 1]}…"
