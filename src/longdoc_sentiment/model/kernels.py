"""On AMD processors, sends matrix products to oneDNN. torch's default, MKL, leaves AVX-512 unused there."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode


def quickest_kernels(device: torch.device) -> AbstractContextManager[object]:
    return _OneDnn() if device.type == "cpu" and _onednn_is_faster() else nullcontext()


def cpu_features() -> dict[str, object]:
    """Empty under older releases of torch, which cannot say."""
    return getattr(torch.cpu, "get_capabilities", dict)()


@cache
def _onednn_is_faster() -> bool:
    cpu = cpu_features()
    return torch.backends.mkldnn.is_available() and "AMD" in str(cpu.get("cpu_name")) and bool(cpu.get("avx512_f"))


class _OneDnn(TorchFunctionMode):
    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[torch.Tensor] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        if func is functional.linear and not kwargs and _is_plain_inference(args[0]):
            return functional.linear(args[0].to_mkldnn(), *args[1:]).to_dense()
        if func is functional.scaled_dot_product_attention and args[0].dtype == torch.bfloat16:
            is_plain = not any((kwargs or {}).get(name) for name in ("is_causal", "enable_gqa")) and len(args) == 3
            func = _unfused_attention if is_plain else func
        return func(*args, **(kwargs or {}))


def _is_plain_inference(states: torch.Tensor) -> bool:
    return states.dtype == torch.float32 and not torch.is_grad_enabled() and not torch.is_autocast_enabled("cpu")


def _unfused_attention(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attn_mask: torch.Tensor | None = None,
    dropout_p: float = 0.0,
    scale: float | None = None,
    **_: object,
) -> torch.Tensor:
    """The fused kernel does its bfloat16 products in MKL, which takes longer than the whole rest of the layer."""
    scores = (query * (scale or query.shape[-1] ** -0.5)) @ key.transpose(-1, -2)
    if attn_mask is not None:
        scores = (
            scores.masked_fill(~attn_mask, -1e4) if attn_mask.dtype == torch.bool else scores + attn_mask.to(scores)
        )
    return functional.dropout(scores.softmax(dim=-1), dropout_p) @ value
