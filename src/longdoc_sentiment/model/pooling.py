"""One vector for each segment of a batch, computed with no work whose result is never used."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache

import torch
from torch import nn
from torch.overrides import TorchFunctionMode
from transformers import PreTrainedModel

from .batching import Batch
from .configuration_longdoc import has_bert_layout


def encode_batch(encoder: PreTrainedModel, pooling: str, batch: Batch) -> torch.Tensor:
    """`[segments, width]`, in the order of `batch.indices`."""
    arrays = (batch.ids, batch.positions, batch.owners, batch.weights)
    ids, positions, owners, weights = (torch.from_numpy(array).to(encoder.device) for array in arrays)
    with ExitStack() as stack:
        if ids.device.type == "cpu" and _onednn_is_faster():
            stack.enter_context(_OneDnnLinear())
        embedded = encoder.get_input_embeddings()(ids)
        return pooled_vectors(encoder, pooling, embedded, positions, owners, weights)[batch.slots]


def pooled_vectors(
    encoder: PreTrainedModel,
    pooling: str,
    embedded: torch.Tensor,
    positions: torch.Tensor,
    owners: torch.Tensor,
    weights: torch.Tensor,
) -> torch.Tensor:
    """`[rows * slots, width]` from `[rows, length, hidden]` token embeddings. `Batch` describes the other tensors."""
    if pooling == "mean" and has_bert_layout(encoder.config):
        states = _packed_states(encoder, embedded, positions, owners)
    else:
        with _last_layer_on_first_token(encoder, pooling):
            output = encoder(inputs_embeds=embedded, attention_mask=(owners > 0).long())
        if pooling == "logits":
            return output.logits.float()
        if pooling == "pooler":
            return output.pooler_output.float()
        if pooling == "cls":
            return output.last_hidden_state[:, 0].float()
        states = output.last_hidden_state
    with torch.autocast(states.device.type, enabled=False):
        return (weights @ states.float()).flatten(0, 1)


def _packed_states(
    encoder: PreTrainedModel, embedded: torch.Tensor, positions: torch.Tensor, owners: torch.Tensor
) -> torch.Tensor:
    """The layers are called directly, because releases of transformers differ in the masks that a model accepts."""
    if encoder.config.model_type != "bert":  # RoBERTa counts positions from after its padding id
        positions = positions + encoder.embeddings.padding_idx + 1
    states = encoder.embeddings(inputs_embeds=embedded, position_ids=positions, token_type_ids=owners * 0)
    apart = owners[:, None, :, None] != owners[:, None, None, :]
    mask = apart.to(states.dtype) * -1e4
    for layer in encoder.encoder.layer:
        output = layer(states, mask)
        states = output[0] if isinstance(output, tuple) else output
    return states


@contextmanager
def _last_layer_on_first_token(encoder: PreTrainedModel, pooling: str) -> Iterator[None]:
    """After the last attention, positions no longer mix, so the rest of that layer runs on [CLS] alone."""
    if pooling == "mean" or not has_bert_layout(encoder.config):
        yield
        return
    projection = encoder.base_model.encoder.layer[-1].attention.output
    with projection.register_forward_pre_hook(lambda _, states: tuple(state[:, :1] for state in states)):
        yield


@cache
def _onednn_is_faster() -> bool:
    """torch sends float32 products to MKL, which leaves AVX-512 unused on AMD. oneDNN is twice as fast there."""
    cpu = getattr(torch.cpu, "get_capabilities", dict)()
    return torch.backends.mkldnn.is_available() and "AMD" in cpu.get("cpu_name", "") and cpu.get("avx512_f", False)


class _OneDnnLinear(TorchFunctionMode):
    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[torch.Tensor] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        if func is nn.functional.linear and not kwargs and _is_plain_inference(args[0]):
            return nn.functional.linear(args[0].to_mkldnn(), *args[1:]).to_dense()
        return func(*args, **(kwargs or {}))


def _is_plain_inference(states: torch.Tensor) -> bool:
    return states.dtype == torch.float32 and not torch.is_grad_enabled() and not torch.is_autocast_enabled("cpu")
