"""Progress of long jobs. The library only reports it; the command line installs a display."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[float], None]


@contextmanager
def _silent(description: str, total: float) -> Iterator[Advance]:
    yield lambda amount: None


display: Callable[[str, float], AbstractContextManager[Advance]] = _silent


def task(description: str, total: float) -> AbstractContextManager[Advance]:
    return display(description, total)
