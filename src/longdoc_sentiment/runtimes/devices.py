"""Which processor runs a model, and what precision it is good at."""

import os
import threading
from contextlib import AbstractContextManager, nullcontext

import torch

from ..model.kernels import cpu_features
from ..processes import launch_number

_APPLE_GPU = threading.RLock()


def best_device() -> torch.device:
    if os.environ.get("ACCELERATE_USE_CPU", "").lower() not in ("1", "true"):
        if torch.cuda.is_available():
            return torch.device("cuda", launch_number("LOCAL_RANK"))
        if torch.backends.mps.is_available():
            return torch.device("mps")
    return torch.device("cpu")


def chosen_device(name: str | torch.device | None) -> torch.device:
    """Plain `cuda` is this process's own GPU."""
    if name is None:
        return best_device()
    device = torch.device(name)
    return torch.device("cuda", launch_number("LOCAL_RANK")) if device == torch.device("cuda") else device


def turn_on(device: torch.device) -> AbstractContextManager[object]:
    """Apple's GPUs crash when two threads use them at once."""
    return _APPLE_GPU if device.type == "mps" else nullcontext()


def mixed_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that the device computes natively, if any."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    features = cpu_features()
    has_bfloat16 = device.type == "cpu" and (features.get("avx512_bf16") or features.get("amx_bf16"))
    return torch.bfloat16 if has_bfloat16 else None
