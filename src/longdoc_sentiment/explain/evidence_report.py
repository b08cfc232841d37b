"""Articles shaded by sentiment."""

from collections.abc import Sequence
from pathlib import Path

from ..inference.evidence import Explanation
from .pages import write_page


def write_evidence_report(path: Path, explained: Sequence[tuple[str, Explanation]]) -> None:
    write_page(path, "evidence.html", explained=explained)
