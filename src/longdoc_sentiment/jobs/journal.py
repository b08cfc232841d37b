"""What a long run has finished, kept so that the same command can carry on after any interruption."""

import json
import sqlite3
from collections.abc import Iterable
from pathlib import Path

from ..inference.prediction import Prediction
from ..storage import Json

RUN_FORMAT = 2


class Journal:
    """Predictions by the key of their request, and a description of the run that made them."""

    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(path)
        self._database.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, value TEXT)")
        self._database.execute("CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value BLOB)")

    def close(self) -> None:
        self._database.close()

    def add(self, answers: Iterable[tuple[bytes, Prediction]]) -> None:
        with self._database:
            entries = [(key, json.dumps(vars(prediction))) for key, prediction in answers]
            self._database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", entries)

    def __contains__(self, key: bytes) -> bool:
        return self._database.execute("SELECT 1 FROM answers WHERE key = ?", [key]).fetchone() is not None

    def get(self, key: bytes) -> Prediction | None:
        entry = self._database.execute("SELECT value FROM answers WHERE key = ?", [key]).fetchone()
        return entry and Prediction(**json.loads(entry[0]))

    def run(self) -> Json | None:
        entry = self._database.execute("SELECT value FROM notes WHERE name = 'run'").fetchone()
        return entry and json.loads(entry[0])

    def has_work(self) -> bool:
        tables = ["answers", *(["predictions", "notes WHERE name != 'run'"] if self._is_format_1() else [])]
        return any(self._database.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone() for table in tables)

    def begin(self, run: Json, keys: Iterable[bytes]) -> None:
        """Format 1 kept its predictions by row number. `keys`, the requests' in order, tie them to their texts."""
        with self._database:
            if self._is_format_1():
                values = self._database.execute("SELECT value FROM predictions ORDER BY row")
                entries = ((key, value) for (value,), key in zip(values, keys, strict=False))
                self._database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", entries)
                values.close()
                self._database.execute("DELETE FROM notes")
                self._database.execute("DROP TABLE predictions")
            self._database.execute("INSERT OR REPLACE INTO notes VALUES ('run', ?)", [json.dumps(run)])

    def _is_format_1(self) -> bool:
        return self._database.execute("SELECT 1 FROM sqlite_master WHERE name = 'predictions'").fetchone() is not None
