"""What a long run has finished, kept so that the same command can carry on after any interruption."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .prediction import Prediction


class Journal:
    """Predictions by row, and named notes. Without a path, it is a temporary file that goes when it is closed."""

    def __init__(self, path: Path | None = None) -> None:
        self._database = sqlite3.connect(path or "", check_same_thread=False)
        self._database.execute("CREATE TABLE IF NOT EXISTS predictions (row INTEGER PRIMARY KEY, value TEXT)")
        self._database.execute("CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value BLOB)")

    def close(self) -> None:
        self._database.close()

    def __len__(self) -> int:
        return self._database.execute("SELECT count(*) FROM predictions").fetchone()[0]

    def add(self, predictions: Mapping[int, Prediction]) -> None:
        """All or nothing, so the journal always holds rows 0 to n - 1."""
        with self._database:
            entries = [(row, json.dumps(asdict(prediction))) for row, prediction in predictions.items()]
            self._database.executemany("INSERT INTO predictions VALUES (?, ?)", entries)

    def predictions(self) -> Iterator[Prediction]:
        for (value,) in self._database.execute("SELECT value FROM predictions ORDER BY row"):
            yield Prediction(**json.loads(value))

    def note(self, notes: Mapping[str, str | bytes]) -> None:
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?)", notes.items())

    def notes(self) -> dict[str, Any]:
        return dict(self._database.execute("SELECT name, value FROM notes"))
