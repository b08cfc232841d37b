"""Rows that were slow to read, kept in a temporary file so that later passes are quick and memory stays flat."""

import pickle
import weakref
from collections.abc import Callable, Iterable, Iterator
from tempfile import TemporaryFile

from .table import Row


class Spool:
    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115 - it lives as long as this object
        weakref.finalize(self, self._file.close)

    def keep(self, rows: Iterable[Row]) -> Callable[[], Iterator[Row]]:
        start = end = self._file.seek(0, 2)
        for row in rows:
            self._file.seek(end)
            pickle.dump(row, self._file)
            end = self._file.tell()
        return lambda: self._read(start, end)

    def _read(self, position: int, end: int) -> Iterator[Row]:
        while position < end:
            self._file.seek(position)
            row = pickle.load(self._file)
            position = self._file.tell()
            yield row
