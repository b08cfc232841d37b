"""New models on a pretrained encoder."""

import logging
from collections.abc import Sequence

import torch
from transformers import AutoModelForMaskedLM, PreTrainedModel

from ..checkpoints.bundled import bundled_model
from ..checkpoints.loading import load_encoder, loading
from ..checkpoints.pairs import Checkpoint, Encoder, lend_tokenizer
from ..errors import InputError
from ..model import (
    LongDocConfig,
    LongDocForSentimentPretraining,
    LongDocForSequenceClassification,
    LongDocPretrainingConfig,
)
from ..model.modeling_longdoc import special_token_ids
from ..storage import Json

logger = logging.getLogger(__name__)


def label_settings(labels: Sequence[str]) -> Json:
    return {"id2label": dict(enumerate(labels)), "label2id": {name: index for index, name in enumerate(labels)}}


def new_classifier(encoder: str, labels: Sequence[str], **settings: object) -> LongDocForSequenceClassification:
    """An untrained head on a pretrained encoder. Its tokenizer is `model.tokenizer`.

    Args:
        encoder: A BERT-like model's name or folder, a checkpoint, `bundled` or `small`.
        labels: The names of the classes, in order.
        settings: For `LongDocConfig`, such as `segmentation="windows"`.
    """
    return new_checkpoint(load_encoder(encoder, settings.get("segment_pooling") == "pooler"), labels, settings).model


def new_checkpoint(encoder: Encoder, labels: Sequence[str], settings: Json) -> Checkpoint:
    width = encoder.model.config.hidden_size
    config = LongDocConfig(vector_size=width, **label_settings(labels), **_within_reach(encoder, settings))
    return Checkpoint.around(encoder, config)


def new_enrichment_model(encoder: str, labels: Sequence[str], **settings: object) -> LongDocForSentimentPretraining:
    """An untrained sentiment layer beside the encoder's masked-LM head. The arguments are those of `new_classifier`."""
    loaded = load_encoder(encoder)
    config = LongDocPretrainingConfig(
        encoder_config=loaded.model.config,
        **special_token_ids(loaded.tokenizer),
        **label_settings(labels),
        **_within_reach(loaded, settings),
    )
    with torch.device("meta"):
        model = LongDocForSentimentPretraining(config)
    model.sentiment = torch.nn.Linear(config.vector_size, len(labels))
    with loading(encoder):
        model.masked_lm, report = AutoModelForMaskedLM.from_pretrained(
            bundled.base_folder() if (bundled := bundled_model(encoder)) else encoder,
            config=config.encoder_config,
            dtype=torch.float32,
            output_loading_info=True,
        )
    if report["missing_keys"]:
        logger.warning("%s has no trained masked-LM head, so that part of enrichment starts from nothing.", encoder)
    copy_encoder(loaded.model, model.masked_lm.base_model)
    lend_tokenizer(model, loaded.tokenizer)
    return model


def copy_encoder(source: PreTrainedModel, target: PreTrainedModel) -> None:
    """Copies the weights of `source` into `target`. Only one of the two may have a pooler."""
    report = target.load_state_dict(source.state_dict(), strict=False)
    if stray := [key for key in report.missing_keys + report.unexpected_keys if not key.startswith("pooler.")]:
        raise InputError(f"The two encoders do not match: only one has {stray[0]}.")


def _within_reach(encoder: Encoder, settings: Json) -> Json:
    length = min(settings.get("segment_length", encoder.reach), encoder.reach)
    return settings | {"segment_length": length, "window_overlap": min(settings.get("window_overlap", 50), length // 2)}
