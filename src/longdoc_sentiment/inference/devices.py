"""Which processor runs a model, and what precision it is good at."""

import os

import torch


def best_device() -> torch.device:
    if os.environ.get("ACCELERATE_USE_CPU", "").lower() not in ("1", "true"):
        if torch.cuda.is_available():
            return torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
        if torch.backends.mps.is_available():
            return torch.device("mps")
    return torch.device("cpu")


def mixed_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that the device computes natively, if any."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    features = torch.cpu.get_capabilities()
    has_bfloat16 = device.type == "cpu" and (features.get("avx512_bf16") or features.get("amx_bf16"))
    return torch.bfloat16 if has_bfloat16 else None
