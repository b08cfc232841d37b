"""The student's network: two narrow convolutions over a segment's tokens, then attention pooling.

A token's vector is a projection of the encoder's own embedding, which reaches tokens that the lessons lack, plus a
part learned for that token alone. It runs on the CPU, where training repeats exactly.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn.functional import embedding, gelu, mse_loss, pad

from ..model.segmentation import Segment, tokens_of

State = dict[str, torch.Tensor]

_WIDTH, _LAYERS, _HEADS, _EMBEDDING_SCALE = 64, 2, 4, 0.3
_WARM_UP = 0.1
_LEAST_STEPS, _BATCH_RANGE, _READING_BATCH = 100, (8, 96), 256


class Network(nn.Module):
    seen: torch.Tensor  # the sorted ids of the tokens that have a part of their own
    center: torch.Tensor
    scale: torch.Tensor

    def __init__(self, table: torch.Tensor, seen: torch.Tensor, outputs: int) -> None:
        """`table` holds the encoder's embeddings."""
        super().__init__()
        self.table = table
        self.register_buffer("seen", seen)
        self.register_buffer("center", table[seen].mean(dim=0))
        self.register_buffer("scale", _EMBEDDING_SCALE / (table[seen].std(correction=0) + 1e-9))
        self.rows = torch.zeros(len(table), dtype=torch.long).index_put((seen,), torch.arange(len(seen)) + 1)
        self.token_parts = nn.Parameter(torch.zeros(len(seen) + 1, _WIDTH))  # row 0, for unseen tokens, stays zero
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            self.projection = nn.Linear(table.shape[1], _WIDTH)
            self.convolutions = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in range(_LAYERS))
            self.attention = nn.Linear(_WIDTH, _HEADS)
            self.direct = nn.Linear(_WIDTH + 1, outputs)
            self.deep = nn.Sequential(nn.Linear(_WIDTH + 1, 2 * _WIDTH), nn.GELU(), nn.Linear(2 * _WIDTH, outputs))

    @classmethod
    def from_state(cls, table: torch.Tensor, state: State, more_tokens: torch.Tensor | None = None) -> "Network":
        seen = state["seen"].long()
        everything = seen if more_tokens is None else torch.cat([seen, more_tokens]).unique()
        network = cls(table, everything, len(state["direct.bias"]))
        parts = network.token_parts.detach().index_put((network.rows[seen],), state["token_parts"][1:].float())
        network.load_state_dict(state | {"seen": everything, "token_parts": parts})
        return network

    def forward(self, segments: Sequence[Segment]) -> torch.Tensor:
        """`[segments, outputs]`. The segments lie end to end, so no work goes into padding."""
        lengths = torch.tensor(list(map(len, segments)))
        owners = torch.repeat_interleave(lengths)
        distinct, places = map(torch.from_numpy, np.unique(tokens_of(segments), return_inverse=True))
        shared = self.projection((self.table[distinct] - self.center) * self.scale)
        states = embedding(places, shared + embedding(self.rows[distinct], self.token_parts, sparse=True))

        joined = (owners[1:] == owners[:-1]).unsqueeze(1)
        for convolution in self.convolutions:
            before, after = pad(states[:-1] * joined, (0, 0, 1, 0)), pad(states[1:] * joined, (0, 0, 0, 1))
            states = states + gelu(convolution(torch.cat([before, states, after], dim=1)))

        def sums(values: torch.Tensor) -> torch.Tensor:
            return values.new_zeros(len(segments), values.shape[1]).index_add(0, owners, values)

        weights = self.attention(states).clamp(-15, 15).exp()
        weighted = (states.unflatten(1, (_HEADS, -1)) * weights.unsqueeze(2)).flatten(1)
        pooled = sums(weighted).unflatten(1, (_HEADS, -1)) / sums(weights).unsqueeze(2).clamp(min=1e-12)
        features = torch.cat([pooled.flatten(1), (lengths.clamp(min=1) / 20).log().unsqueeze(1) / 2], dim=1)
        return self.direct(features) + self.deep(features)

    @torch.no_grad()
    def read(self, segments: Sequence[Segment]) -> torch.Tensor:
        starts = range(0, len(segments), _READING_BATCH)
        return torch.cat([self(segments[start : start + _READING_BATCH]) for start in starts])

    @torch.enable_grad()
    def learn(self, segments: Sequence[Segment], targets: torch.Tensor, epochs: int, learning_rate: float) -> None:
        shared = [weights for weights in self.parameters() if weights is not self.token_parts]
        optimizers = [torch.optim.AdamW(shared, fused=True), torch.optim.SparseAdam([self.token_parts])]
        size, order = int(np.clip(len(segments) // _LEAST_STEPS, *_BATCH_RANGE)), torch.Generator().manual_seed(0)
        batches = [batch for _ in range(epochs) for batch in torch.randperm(len(segments), generator=order).split(size)]
        for step, batch in enumerate(batches):
            mse_loss(self([segments[index] for index in batch.tolist()]), targets[batch]).backward()
            share = (step + 0.5) / len(batches)
            for optimizer in optimizers:
                optimizer.param_groups[0]["lr"] = learning_rate * min(share / _WARM_UP, (1 - share) / (1 - _WARM_UP))
                optimizer.step()
                optimizer.zero_grad()
