"""Articles shaded by sentiment."""

from collections.abc import Sequence
from pathlib import Path

from ..inference.evidence import Explanation
from .pages import render, write_page
from .shading import Shading


def render_article(name: str, explanation: Explanation) -> str:
    return render("article.html", name=name, explanation=explanation, shading=Shading.of(explanation))


def write_evidence_report(path: Path, explained: Sequence[tuple[str, Explanation]], unexplained: bool = False) -> None:
    articles = [render_article(name, explanation) for name, explanation in explained]
    write_page(path, "evidence.html", articles=articles, unexplained=unexplained)
