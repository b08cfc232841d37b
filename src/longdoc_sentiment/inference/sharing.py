"""Spreads chunks over the processes of `accelerate launch`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from ..processes import from_all_processes, process_count, process_index
from .engine import Engine, Reading


def shared_work(
    engine: Engine,
    numbered: Iterable[tuple[int, Any]],
    work: Callable[[dict[int, Reading]], dict[int, Any]],
    share: bool,
) -> Iterator[dict[int, Any]]:
    """Each process does every nth chunk, and all of them receive all results, by row and in order."""
    index, count = (process_index(), process_count()) if share else (0, 1)
    own = engine.tokenize_ahead(islice(engine.chunks(numbered), index, None, count))
    while True:
        readings = next(own, None)
        done = work(readings) if readings else {}
        results = {
            row: result for part in (from_all_processes(done) if share else [done]) for row, result in part.items()
        }
        if not results:
            return
        yield results
