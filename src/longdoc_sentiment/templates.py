"""The cards in `hub_cards/`, which a wheel carries inside the package."""

from pathlib import Path
from typing import Any

import yaml

_INSTALLED = Path(__file__).with_name("hub_cards")
HUB_CARDS = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2] / "hub_cards"


def card_body(name: str) -> str:
    """A dataset card without its front matter."""
    return (HUB_CARDS / name / "README.md").read_text(encoding="utf-8").split("---\n", 2)[2].lstrip()


def with_front_matter(metadata: dict[str, Any], body: str) -> str:
    return f"---\n{yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)}---\n\n{body}"
