"""The enrichment phase: masked-LM and sentiment loss together, on labelled paragraphs."""

from functools import cached_property

import numpy as np
import torch
from sklearn.metrics import log_loss
from torch.nn.utils.rnn import pad_sequence
from transformers import DataCollatorForLanguageModeling, EvalPrediction, PreTrainedModel
from transformers.trainer_utils import EvalLoopOutput

from ...model.modeling_longdoc import LongDocPreTrainedModel
from ...model.pretraining import IGNORED
from .base import Batch, TrainingRow
from .fine_tuning import FineTuningTrainer


class EnrichmentTrainer(FineTuningTrainer):
    """Trains `LongDocForSentimentPretraining` with BERT's masking (15%; 80/10/10), on the same rows as its parent.

    Evaluation reports `perplexity` and `sentiment_loss`, always on the same masks, so that epochs can be compared.
    """

    @staticmethod
    def encoder_of(model: LongDocPreTrainedModel) -> PreTrainedModel:
        return model.masked_lm.base_model

    @cached_property
    def _masker(self) -> DataCollatorForLanguageModeling:
        return DataCollatorForLanguageModeling(self.processing_class or self.model.tokenizer)

    def collate(self, rows: list[TrainingRow]) -> Batch:
        # Row by row, so that a paragraph's mask does not depend on how a batch is split.
        ids, targets = zip(*(self._masked(self.token_ids(row)) for row in rows), strict=True)
        mlm_labels = pad_sequence(list(targets), batch_first=True, padding_value=IGNORED)
        return {**self.padded(rows, list(ids)), "mlm_labels": mlm_labels}

    def _masked(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        config = self.model.config

        def is_mark(tokens: torch.Tensor) -> torch.Tensor:
            return (tokens == config.cls_token_id) | (tokens == config.sep_token_id)

        masked, targets = self._masker.torch_mask_tokens(ids.clone()[None], is_mark(ids)[None])
        unread = (~is_mark(ids)).cumsum(dim=0) > config.segment_length - 2
        # A random replacement that happens to be a sentence mark would be dropped by the model.
        return torch.where(is_mark(masked[0]), ids, masked[0]), targets[0].masked_fill(unread, IGNORED)

    def item_counts(self, batch: Batch) -> list[int]:
        return [*super().item_counts(batch), int((batch["mlm_labels"] != IGNORED).sum())]

    def loss_sums(self, outputs: Batch, labels: torch.Tensor) -> list[torch.Tensor]:
        return [*super().loss_sums(outputs, labels), outputs["mlm_losses"].sum()]

    def evaluation_loop(self, *args: object, **kwargs: object) -> EvalLoopOutput:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.args.seed)
            return super().evaluation_loop(*args, **kwargs)

    def metrics(self, evaluation: EvalPrediction) -> dict[str, float]:
        logits, mlm_losses, masked_tokens = evaluation.predictions
        probabilities = torch.from_numpy(logits).double().softmax(dim=-1).numpy()
        return {
            **super().metrics(evaluation),
            "perplexity": float(np.exp(mlm_losses.sum() / max(1, masked_tokens.sum()))),
            "sentiment_loss": float(log_loss(evaluation.label_ids, probabilities, labels=range(logits.shape[-1]))),
        }
