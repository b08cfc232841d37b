"""Sentiment enrichment (Pelicon et al. 2020): masked-LM loss plus sentiment loss, on labelled paragraphs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from transformers import AutoModelForMaskedLM
from transformers.utils import ModelOutput

from .batching import batches
from .configuration_longdoc import LongDocPretrainingConfig
from .kernels import quickest_kernels
from .modeling_longdoc import LongDocPreTrainedModel
from .segmentation import Segment, segment_positions, unpadded_rows

IGNORED = -100


@dataclass
class SentimentPretrainingOutput(ModelOutput):
    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None  # sentiment, `[paragraphs, labels]`
    mlm_losses: torch.Tensor | None = None  # summed over each paragraph's masked tokens, `[paragraphs]`
    masked_tokens: torch.Tensor | None = None  # `[paragraphs]`


class LongDocForSentimentPretraining(LongDocPreTrainedModel):
    """Reads the first segment of each paragraph. Vocabulary logits are computed at masked positions only."""

    config_class = LongDocPretrainingConfig
    base_model_prefix = "masked_lm"

    def __init__(self, config: LongDocPretrainingConfig) -> None:
        super().__init__(config)
        self.masked_lm = AutoModelForMaskedLM.from_config(config.encoder_config)
        self.dropout = nn.Dropout(config.classifier_dropout)
        self.sentiment = nn.Linear(config.vector_size, config.num_labels)
        self.post_init()

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        mlm_labels: torch.Tensor | None = None,
    ) -> SentimentPretrainingOutput:
        """`mlm_labels` is shaped like `input_ids`: the original id at each masked position, and -100 elsewhere."""
        rows = unpadded_rows(input_ids, attention_mask)
        targets = unpadded_rows(
            torch.full_like(input_ids, IGNORED) if mlm_labels is None else mlm_labels, attention_mask
        )
        read = [segment_positions(ids, self.config)[0] for ids in rows]
        states = self._token_states([tuple(ids[positions].tolist()) for ids, positions in zip(rows, read, strict=True)])
        logits = self.sentiment(self.dropout(torch.stack([tokens[0] for tokens in states])))

        targets = [wanted[positions] for wanted, positions in zip(targets, read, strict=True)]
        masked = [np.flatnonzero(wanted != IGNORED) for wanted in targets]
        token_losses = nn.functional.cross_entropy(
            self._vocabulary_logits(
                torch.cat([tokens[1 + at] for tokens, at in zip(states, masked, strict=True)])
            ).float(),
            input_ids.new_tensor(np.concatenate([wanted[at] for wanted, at in zip(targets, masked, strict=True)])),
            reduction="none",
        )
        counts = [len(at) for at in masked]
        loss = None if mlm_labels is None else token_losses.sum() / max(1, sum(counts))
        if labels is not None:
            loss = nn.functional.cross_entropy(logits.float(), labels) + (0 if loss is None else loss)
        return SentimentPretrainingOutput(
            loss=loss,
            logits=logits,
            mlm_losses=torch.stack([losses.sum() for losses in token_losses.split(counts)]),
            masked_tokens=input_ids.new_tensor(counts),
        )

    def _token_states(self, segments: list[Segment]) -> list[torch.Tensor]:
        """One `[padded length, hidden]` tensor for each segment."""
        planned = list(batches(segments, self.config, self.device, may_pack=False))
        # One lookup for all batches: each lookup's backward pass builds a gradient as large as the whole table.
        ids = torch.from_numpy(np.concatenate([batch.ids.ravel() for batch in planned])).to(self.device)
        parts = self.masked_lm.get_input_embeddings()(ids).split([batch.ids.size for batch in planned])
        states: dict[int, torch.Tensor] = {}
        for batch, embedded in zip(planned, parts, strict=True):
            mask = torch.from_numpy(batch.owners).to(self.device)
            with quickest_kernels(mask.device):
                output = self.masked_lm.base_model(inputs_embeds=embedded.view(*mask.shape, -1), attention_mask=mask)
            states.update(zip(batch.indices, output.last_hidden_state, strict=False))
        return [states[index] for index in range(len(segments))]

    def _vocabulary_logits(self, states: torch.Tensor) -> torch.Tensor:
        """`[tokens, hidden]` to `[tokens, vocabulary]`.

        Each architecture names and wires its masked-LM head differently. So the whole model runs on one dummy token,
        and these states replace its encoder's output.
        """

        def substitute(module: nn.Module, inputs: object, output: ModelOutput) -> None:
            output["last_hidden_state"] = states.unsqueeze(0)

        with self.masked_lm.base_model.register_forward_hook(substitute):
            return self.masked_lm(torch.full((1, 1), self.config.cls_token_id, device=states.device)).logits[0]
