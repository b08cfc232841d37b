"""From a document's segment vectors to one vector.

Every aggregation takes one `[segments, hidden]` tensor for each document and gives `[documents, output_size]`.
Documents are never padded to a common length, so none can affect another, and one book does not inflate its batch.
"""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import nn

from .configuration_longdoc import LongDocConfig


class Aggregation(nn.Module):
    def __init__(self, config: LongDocConfig) -> None:
        super().__init__()
        self.output_size: int = config.vector_size

    def forward(self, documents: Sequence[torch.Tensor]) -> torch.Tensor:
        return torch.stack([self.reduce(vectors) for vectors in documents])

    def reduce(self, vectors: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError


class LargestNorm(Aggregation):
    def reduce(self, vectors: torch.Tensor) -> torch.Tensor:
        return vectors[vectors.norm(dim=-1).argmax()]


class Mean(Aggregation):
    def reduce(self, vectors: torch.Tensor) -> torch.Tensor:
        return vectors.mean(dim=0)


class Attention(Aggregation):
    """A mean whose weights are a softmax over a learned score for each segment."""

    def __init__(self, config: LongDocConfig) -> None:
        super().__init__(config)
        self.score = nn.Linear(config.vector_size, 1, bias=False)

    def reduce(self, vectors: torch.Tensor) -> torch.Tensor:
        return (self.score(vectors).softmax(dim=0) * vectors).sum(dim=0)


class Convolution(Aggregation):
    """Pelicon et al.'s CNN over pairs of windows, extended to documents of any length."""

    LEAST_SEGMENTS = 6

    def __init__(self, config: LongDocConfig) -> None:
        super().__init__(config)
        self.output_size = config.cnn_filters
        self.convolution = nn.Conv1d(config.vector_size, config.cnn_filters, kernel_size=2, stride=2)

    def reduce(self, vectors: torch.Tensor) -> torch.Tensor:
        missing = max(self.LEAST_SEGMENTS - len(vectors), len(vectors) % 2)
        return self.convolution(nn.functional.pad(vectors.T, (0, missing))).relu().amax(dim=-1)


class BiLSTM(Aggregation):
    """MultiEmo's network: Gaussian noise in training, then the final state of each direction."""

    def __init__(self, config: LongDocConfig) -> None:
        super().__init__(config)
        self.output_size = 2 * config.lstm_size
        self.noise = config.input_noise
        self.lstm = nn.LSTM(config.vector_size, config.lstm_size, bidirectional=True)

    def forward(self, documents: Sequence[torch.Tensor]) -> torch.Tensor:
        packed = _packed(documents)
        if self.training:
            packed = packed._replace(data=packed.data + self.noise * torch.randn_like(packed.data))
        _, (final, _) = self.lstm(packed)
        return torch.cat([final[0], final[1]], dim=-1)


def _packed(documents: Sequence[torch.Tensor]) -> nn.utils.rnn.PackedSequence:
    """As `pack_sequence`, which would first pad every vector sequence to the longest; this pads only row numbers."""
    flat = torch.cat(list(documents))
    rows = torch.arange(len(flat), device=flat.device).split([len(vectors) for vectors in documents])
    packed = nn.utils.rnn.pack_sequence(list(rows), enforce_sorted=False)
    return packed._replace(data=flat[packed.data])


AGGREGATIONS: dict[str, type[Aggregation]] = {
    "norm": LargestNorm,
    "mean": Mean,
    "attention": Attention,
    "cnn": Convolution,
    "bilstm": BiLSTM,
}
