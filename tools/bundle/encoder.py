"""Teaches an encoder the tone of single sentences, and the sentiment towards a marked name, by low-rank updates."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from transformers import PreTrainedModel

from longdoc_sentiment.model.batching import ROW_LENGTH, ROW_SLOTS, lay_out, pack
from longdoc_sentiment.model.configuration_longdoc import LongDocConfig
from longdoc_sentiment.model.pooling import encode_batch
from longdoc_sentiment.model.segmentation import Segment
from longdoc_sentiment.model.tokenization_longdoc import LongDocTokenizer

from .curriculum import AGREEING_ROWS, HUMAN_ROWS, phase
from .lessons import LABELLED_TARGETS, MODEL, RESCORED, Group, Lesson, Library

logger = logging.getLogger(__name__)

RANK, STEP_TOKENS, WARM_UP_STEPS = 32, 1450, 100
FURNITURE_WEIGHT = 0.5
_PRIORS = torch.tensor([0, 0, 0, 0, 0, 0, -3])  # furniture is rare
SOURCES = [MODEL, RESCORED, LABELLED_TARGETS, *HUMAN_ROWS, *(f"{name} tone" for name in AGREEING_ROWS)]


@dataclass(frozen=True)
class Round:
    """The rate warms up, stays level, and falls to nothing over the last phase."""

    phases: tuple[int, ...]
    learning_rate: float
    agreement_weight: float  # of the loss that makes translations agree


@dataclass(frozen=True)
class Step:
    lessons: list[Lesson]
    segments: list[Segment]
    groups: list[int]  # each lesson's group, counted from 0


class LowRankLinear(nn.Module):
    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base = base.bfloat16()
        self.down = nn.Parameter(torch.randn(RANK, base.in_features) / (3 * base.in_features) ** 0.5)
        self.up = nn.Parameter(torch.zeros(base.out_features, RANK))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        flat = states.flatten(0, -2).bfloat16()
        return torch.addmm(self.base(flat), flat @ self.down.T, self.up.T).unflatten(0, states.shape[:-1])


class Learner(nn.Module):
    def __init__(self, encoder: PreTrainedModel, config: LongDocConfig, frozen_layers: int) -> None:
        super().__init__()
        self.encoder, self.config = encoder.eval().requires_grad_(False), config
        for index, layer in enumerate(encoder.encoder.layer):
            for name, module in list(layer.named_modules()):
                if isinstance(module, nn.Linear):
                    layer.set_submodule(name, LowRankLinear(module) if index >= frozen_layers else module.bfloat16())
        self.head = nn.Linear(config.vector_size, 7)  # tone, the tone towards a target, and furniture
        # Sources draw the neutral line differently. Their biases are dropped afterwards.
        self.biases = nn.Parameter(torch.zeros(len(SOURCES), 3))

    def loss(self, step: Step, agreement_weight: float) -> torch.Tensor:
        rows = pack({index: len(content) + 2 for index, content in enumerate(step.segments)})
        batch = lay_out(step.segments, rows, ROW_LENGTH, ROW_SLOTS, self.config)
        with torch.autocast("cpu", torch.bfloat16):
            vectors = encode_batch(self.encoder, "mean", batch)
        outputs, lessons = self.head(vectors) + _PRIORS, [step.lessons[index] for index in batch.indices]
        has_target = torch.tensor([lesson.target is not None for lesson in lessons])
        sources = torch.tensor([SOURCES.index(lesson.source) for lesson in lessons])
        logits = torch.where(has_target[:, None], outputs[:, 3:6], outputs[:, :3])
        logits = logits + 5 * self.biases[sources] * (sources > 0)[:, None]
        losses = cross_entropy(logits, torch.tensor([lesson.shares for lesson in lessons]), reduction="none")
        losses = losses * torch.tensor([lesson.weight for lesson in lessons], dtype=torch.float32)

        is_furniture = torch.tensor([float(bool(lesson.is_furniture)) for lesson in lessons])
        is_known = torch.tensor([lesson.is_furniture is not None for lesson in lessons]) & ~has_target
        furniture = binary_cross_entropy_with_logits(outputs[:, 6], is_furniture, reduction="none") * is_known

        groups = torch.tensor([step.groups[index] for index in batch.indices])
        together, shares = (groups[:, None] == groups).float(), logits.softmax(dim=-1)
        disagreement = (shares - together @ shares / together.sum(dim=1, keepdim=True)).square().sum(dim=1)
        return (losses + FURNITURE_WEIGHT * furniture + agreement_weight * 2 * disagreement).mean()

    def save(self, path: Path) -> None:
        learned = {name: value.half() for name, value in self.encoder.named_parameters() if value.requires_grad}
        save_file(learned | {"head.weight": self.head.weight, "head.bias": self.head.bias + _PRIORS}, path)

    def load(self, path: Path) -> None:
        learned = load_file(path)
        self.head.load_state_dict({"weight": learned.pop("head.weight"), "bias": learned.pop("head.bias") - _PRIORS})
        for name, value in learned.items():
            self.encoder.get_parameter(name).data.copy_(value)


def steps(groups: list[Group], tokenizer: LongDocTokenizer) -> Iterator[Step]:
    """A lesson is read as one segment, even if it holds several sentences."""
    lessons = [lesson for group in groups for lesson in group]
    encoded = iter(tokenizer.encode_documents([one.text for one in lessons], [one.target for one in lessons]))
    step, tokens, unmentioned = Step([], [], []), 0, (tokenizer.mask_token_id,) * 2
    for number, group in enumerate(groups):
        for lesson in group:
            content = tuple(token for token in next(encoded)[1:] if token != tokenizer.sep_token_id)
            if 0 < len(content) <= ROW_LENGTH - 2 and content != unmentioned:
                step.lessons.append(lesson)
                step.segments.append(content)
                step.groups.append(number)
                tokens += len(content) + 2
        if tokens >= STEP_TOKENS:
            yield step
            step, tokens = Step([], [], []), 0


def teach(learner: Learner, tokenizer: LongDocTokenizer, library: Library, plan: Round) -> None:
    parameters = [value for value in learner.parameters() if value.requires_grad]
    optimizer = torch.optim.AdamW(parameters, betas=(0.9, 0.99), weight_decay=0.01, fused=True)
    phases = [list(steps(phase(library, number), tokenizer)) for number in plan.phases]
    planned = list(chain.from_iterable(phases))
    started, recent = time.monotonic(), 0.0
    for index, step in enumerate(planned, 1):
        share = min(1, index / WARM_UP_STEPS, (len(planned) + 1 - index) / (len(phases[-1]) + 1))
        optimizer.param_groups[0]["lr"] = plan.learning_rate * share
        loss = learner.loss(step, plan.agreement_weight)
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        recent += loss.item()
        if index % 50 == 0:
            logger.info("Step %d of %d: loss %.3f, %d s", index, len(planned), recent / 50, time.monotonic() - started)
            recent = 0.0
