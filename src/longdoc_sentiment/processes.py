"""Several processes under `accelerate launch`. Outside `launched_together`, a process always works alone."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

_Value = TypeVar("_Value")
_TOGETHER = ContextVar("together", default=False)
_LAUNCH_VARIABLES = (
    *("WORLD_SIZE", "RANK", "LOCAL_RANK", "LOCAL_WORLD_SIZE"),
    *("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE"),
)


@contextmanager
def launched_together(wanted: bool = True) -> Iterator[None]:
    """Says that every process of the launch runs this block, so that they may wait for each other."""
    token = _TOGETHER.set(wanted or _TOGETHER.get())
    try:
        yield
    finally:
        if process_count() > 1:
            atexit.register(_leave_launch)
        _TOGETHER.reset(token)


def _leave_launch() -> None:
    """Ends the process group's threads. One that is still freeing a message as Python shuts down aborts the process."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_initialized():
        gc.collect()  # a finished Trainer may still hold the group
        distributed.destroy_process_group()


@contextmanager
def hidden_launch() -> Iterator[None]:
    """Trainer joins any launch that the environment tells of, so a process that works alone must hide it."""
    names = [name for name in _LAUNCH_VARIABLES if name in os.environ and not _TOGETHER.get()]
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(hidden)


def launch_number(name: str, default: int = 0) -> int:
    return int(os.environ.get(name, default)) if _TOGETHER.get() else default


def process_count() -> int:
    return launch_number("WORLD_SIZE", 1)


def process_index() -> int:
    return launch_number("RANK") if process_count() > 1 else 0


def is_main_process() -> bool:
    return process_index() == 0


def from_all_processes(value: _Value) -> list[_Value]:
    """Every process's value, in order. It returns once all have called it."""
    if process_count() == 1:
        return [value]
    import torch
    from accelerate import PartialState
    from accelerate.utils import gather_object

    PartialState(cpu=not torch.cuda.is_available())
    return gather_object([value])


def wait_for_other_processes() -> None:
    from_all_processes(None)
