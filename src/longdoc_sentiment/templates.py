"""The cards in `hub_cards/`, which a wheel carries inside the package."""

from collections.abc import Mapping
from pathlib import Path

import yaml

_INSTALLED = Path(__file__).with_name("hub_cards")
HUB_CARDS = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2] / "hub_cards"


def card_body(name: str) -> str:
    """A dataset card without its front matter."""
    return split_front_matter((HUB_CARDS / name / "README.md").read_text(encoding="utf-8"))[1]


def split_front_matter(card: str) -> tuple[dict[str, object], str]:
    if not card.startswith("---\n") or "\n---\n" not in card:
        return {}, card
    front, body = card[3:].split("\n---\n", 1)
    return yaml.safe_load(front) or {}, body.lstrip()


def with_front_matter(metadata: Mapping[str, object], body: str) -> str:
    return f"---\n{yaml.safe_dump(dict(metadata), sort_keys=False, allow_unicode=True)}---\n\n{body}"
