"""The student's network: two narrow convolutions over a segment's tokens, then attention pooling.

A token's vector is a projection of the encoder's own embedding, which reaches tokens that the sample lacks, plus a
part learned for that token alone. It runs on the CPU, where training repeats exactly.
"""

import io
import time
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.functional import embedding, gelu, mse_loss, pad

from ..model.segmentation import Segment, tokens_of

_WIDTH, _LAYERS, _HEADS, _EMBEDDING_SCALE = 64, 2, 4, 0.3
_EPOCHS, _LEARNING_RATE, _WARM_UP = 3, 6e-3, 0.1
_LEAST_STEPS, _BATCH_RANGE, _READING_BATCH = 100, (8, 48), 128
_SAVE_SECONDS = 5


def to_bytes(state: dict[str, Any]) -> bytes:
    torch.save(state, buffer := io.BytesIO())
    return buffer.getvalue()


def from_bytes(data: bytes) -> dict[str, Any]:
    return torch.load(io.BytesIO(data), weights_only=True)


class Network(nn.Module):
    def __init__(self, table: torch.Tensor, seen: torch.Tensor, labels: int) -> None:
        """`table` holds the encoder's embeddings, and `seen` the ids of the tokens in the lessons."""
        super().__init__()
        self.table, self.seen = table, seen
        self.center, self.scale = table[seen].mean(dim=0), _EMBEDDING_SCALE / (table[seen].std(correction=0) + 1e-9)
        self.rows = torch.zeros(len(table), dtype=torch.long).index_put((seen,), torch.arange(len(seen)) + 1)
        self.own = nn.Parameter(torch.zeros(len(seen) + 1, _WIDTH))  # row 0 is for unseen tokens, and stays zero
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            self.projection = nn.Linear(table.shape[1], _WIDTH)
            self.convolutions = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in range(_LAYERS))
            self.attention = nn.Linear(_WIDTH, _HEADS)
            self.direct = nn.Linear(_WIDTH + 1, labels)
            self.deep = nn.Sequential(nn.Linear(_WIDTH + 1, 2 * _WIDTH), nn.GELU(), nn.Linear(2 * _WIDTH, labels))

    def forward(self, segments: Sequence[Segment]) -> torch.Tensor:
        """`[segments, labels]`. The segments lie end to end, so no work goes into padding."""
        lengths = torch.tensor(list(map(len, segments)))
        owners = torch.repeat_interleave(lengths)
        distinct, places = torch.from_numpy(tokens_of(segments)).unique(return_inverse=True)
        shared = self.projection((self.table[distinct] - self.center) * self.scale)
        states = embedding(places, shared + embedding(self.rows[distinct], self.own))

        joined = (owners[1:] == owners[:-1]).unsqueeze(1)
        for convolution in self.convolutions:
            before, after = pad(states[:-1] * joined, (0, 0, 1, 0)), pad(states[1:] * joined, (0, 0, 0, 1))
            states = states + gelu(convolution(torch.cat([before, states, after], dim=1)))

        def sums(values: torch.Tensor) -> torch.Tensor:
            return values.new_zeros(len(segments), *values.shape[1:]).index_add(0, owners, values)

        weights = self.attention(states).clamp(-15, 15).exp().unsqueeze(2)
        pooled = sums(states.unflatten(1, (_HEADS, -1)) * weights) / sums(weights)
        features = torch.cat([pooled.flatten(1), (lengths / 20).log().unsqueeze(1) / 2], dim=1)
        return self.direct(features) + self.deep(features)

    @torch.no_grad()
    def read(self, documents: Sequence[Sequence[Segment]]) -> np.ndarray:
        """`[documents, labels]`: the mean over each one's segments."""
        segments = list(chain.from_iterable(documents))
        outputs = torch.cat(
            [self(segments[at : at + _READING_BATCH]) for at in range(0, len(segments), _READING_BATCH)]
        )
        return torch.segment_reduce(outputs, "mean", lengths=torch.tensor(list(map(len, documents)))).numpy()


@torch.enable_grad()
def trained_network(
    table: torch.Tensor,
    segments: Sequence[Segment],
    targets: torch.Tensor,
    saved: bytes | None,
    save: Callable[[bytes], None],
) -> Network:
    """Gives its state to `save` every few seconds and at the end, and carries on from `saved`."""
    network = Network(table, torch.from_numpy(np.unique(tokens_of(segments))), targets.shape[1])
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    size, order = int(np.clip(len(segments) // _LEAST_STEPS, *_BATCH_RANGE)), torch.Generator().manual_seed(0)
    batches = [own for _ in range(_EPOCHS) for own in torch.randperm(len(segments), generator=order).split(size)]
    done, saved_at = 0, time.monotonic()
    if saved is not None:
        state = from_bytes(saved)
        network.load_state_dict(state["network"])
        optimizer.load_state_dict(state["optimizer"])
        done = state["steps"]
    for step, batch in enumerate(batches[done:], done + 1):
        share = (step - 0.5) / len(batches)
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(share / _WARM_UP, (1 - share) / (1 - _WARM_UP))
        optimizer.zero_grad()
        mse_loss(network([segments[at] for at in batch.tolist()]), targets[batch]).backward()
        optimizer.step()
        if step == len(batches) or time.monotonic() - saved_at > _SAVE_SECONDS:
            save(to_bytes({"network": network.state_dict(), "optimizer": optimizer.state_dict(), "steps": step}))
            saved_at = time.monotonic()
    return network
