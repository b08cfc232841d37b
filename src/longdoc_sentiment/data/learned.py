"""Which texts a model learned from, so that they are never mistaken for a fair check of it.

The list stays in the model's folder and is never published: its hashes would confirm a guessed text.
"""

import json
from collections.abc import Iterable
from pathlib import Path

from ..storage import read_cached_json, write_text

LEARNED_FILE = "learned.json"


def write_learned(folder: Path, keys: Iterable[str]) -> None:
    write_text(folder / LEARNED_FILE, json.dumps({"text_keys": sorted(set(keys))}))


def read_learned(path: Path) -> set[str]:
    return set((read_cached_json(path) or {}).get("text_keys", ()))
