"""One vector for each segment of a batch, computed with no work whose result is never used."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

_BERT_LAYOUTS = ("bert", "roberta", "xlm-roberta")


def pooled_vectors(encoder: nn.Module, poolings: Sequence[str], mask: torch.Tensor, **inputs: Any) -> torch.Tensor:
    """`[segments, len(poolings) * hidden]`. `inputs` are the encoder's ids or embeddings."""
    with ExitStack() as stack:
        if "mean" not in poolings:
            stack.enter_context(_last_layer_on_first_token(encoder))
        if mask.device.type == "cpu" and _onednn_is_faster() and not torch.jit.is_tracing():
            stack.enter_context(_OneDnnLinear())
        output = encoder(attention_mask=mask, **inputs)
    return torch.cat([_pool(output, pooling, mask) for pooling in poolings], dim=-1)


def _pool(output: Any, pooling: str, mask: torch.Tensor) -> torch.Tensor:
    if pooling == "pooler":
        return output.pooler_output.float()
    states = output.last_hidden_state.float()
    if pooling == "cls":
        return states[:, 0]
    weights = mask.unsqueeze(-1).float()
    return (states * weights).sum(dim=1) / weights.sum(dim=1)


@contextmanager
def _last_layer_on_first_token(encoder: Any) -> Iterator[None]:
    """After the last attention, positions no longer mix, so the rest of that layer runs on [CLS] alone."""
    if encoder.config.model_type not in _BERT_LAYOUTS:
        yield
        return
    projection = encoder.encoder.layer[-1].attention.output
    with projection.register_forward_pre_hook(lambda _, states: tuple(state[:, :1] for state in states)):
        yield


@cache
def _onednn_is_faster() -> bool:
    """torch sends float32 products to MKL, which leaves AVX-512 unused on AMD. oneDNN is twice as fast there."""
    cpu: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return torch.backends.mkldnn.is_available() and "AMD" in cpu.get("cpu_name", "") and cpu.get("avx512_f", False)


class _OneDnnLinear(TorchFunctionMode):
    def __torch_function__(self, func: Callable, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is nn.functional.linear and not kwargs and _is_plain_inference(args[0]):
            return func(args[0].to_mkldnn(), *args[1:]).to_dense()
        return func(*args, **(kwargs or {}))


def _is_plain_inference(states: torch.Tensor) -> bool:
    return states.dtype == torch.float32 and not torch.is_grad_enabled() and not torch.is_autocast_enabled("cpu")
