"""One vector for each segment of a batch, computed with no work whose result is never used."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from transformers import PreTrainedModel

from .batching import Batch
from .configuration_longdoc import has_bert_layout
from .kernels import quickest_kernels


def encode_batch(encoder: PreTrainedModel, pooling: str, batch: Batch) -> torch.Tensor:
    """`[segments, width]`, in the order of `batch.indices`."""
    arrays = (batch.ids, batch.positions, batch.owners, batch.weights)
    ids, positions, owners, weights = (torch.from_numpy(array).to(encoder.device) for array in arrays)
    with quickest_kernels(ids.device):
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
