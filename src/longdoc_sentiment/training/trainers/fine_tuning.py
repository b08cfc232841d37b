"""The fine-tuning phase: encoder, aggregation and classifier learn together from whole documents."""

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from ...errors import InputError
from ...model.modeling_longdoc import LongDocPreTrainedModel
from .base import Batch, LongDocTrainer, TrainingRow, label_tensor


class FineTuningTrainer(LongDocTrainer):
    """Trains `LongDocForSequenceClassification` on rows with `label` and either `text` or `input_ids`.

    With `top_layers`, the embeddings and all lower layers of the encoder are frozen.
    """

    def __init__(self, model: LongDocPreTrainedModel, *args: object, top_layers: int = 0, **kwargs: object) -> None:
        freeze_unused(self.encoder_of(model), top_layers, model.config.segment_pooling)
        super().__init__(model, *args, **kwargs)  # type: ignore[arg-type]

    @staticmethod
    def encoder_of(model: LongDocPreTrainedModel) -> PreTrainedModel:
        return model.longdoc.encoder

    def token_ids(self, row: TrainingRow) -> torch.Tensor:
        tokenizer = self.processing_class or self.model.tokenizer
        ids = torch.as_tensor(row["input_ids"] if "input_ids" in row else tokenizer(row["text"])["input_ids"])
        return ids[torch.as_tensor(row["attention_mask"]).bool()] if "attention_mask" in row else ids

    def collate(self, rows: list[TrainingRow]) -> Batch:
        return self.padded(rows, [self.token_ids(row) for row in rows])

    def padded(self, rows: list[TrainingRow], ids: list[torch.Tensor]) -> Batch:
        return {
            "labels": label_tensor(rows, self.model.config.label2id),
            "input_ids": pad_sequence(ids, batch_first=True, padding_value=self.model.config.pad_token_id),
            "attention_mask": pad_sequence([torch.ones_like(row) for row in ids], batch_first=True),
        }


def freeze_unused(encoder: PreTrainedModel, top_layers: int, pooling: str) -> None:
    if top_layers:
        layers = next(module for module in encoder.modules() if isinstance(module, nn.ModuleList))
        if top_layers > len(layers):
            raise InputError(f"top_layers is {top_layers}, but the encoder has {len(layers)} layers.")
        encoder.requires_grad_(False)
        layers[-top_layers:].requires_grad_(True)
        for module in layers[:-top_layers].modules():
            if isinstance(module, nn.Dropout):  # it regularises nothing here, and rules out the fused attention kernel
                module.p = 0.0
    if getattr(encoder, "pooler", None) is not None:
        encoder.pooler.requires_grad_(pooling == "pooler")
