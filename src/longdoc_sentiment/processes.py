"""Several processes under `accelerate launch`. With one process, each of these does the obvious thing."""

import os
from typing import Any


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def process_index() -> int:
    return int(os.environ.get("RANK", "0")) if process_count() > 1 else 0


def is_main_process() -> bool:
    return process_index() == 0


def from_all_processes(value: Any) -> list[Any]:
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
