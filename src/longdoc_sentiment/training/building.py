"""New models on a pretrained encoder."""

import logging
from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModelForMaskedLM

from ..errors import InputError
from ..inference import bundle
from ..inference.loading import load_encoder, loading
from ..model import (
    LongDocConfig,
    LongDocForSentimentPretraining,
    LongDocForSequenceClassification,
    LongDocPretrainingConfig,
)
from ..model.modeling_longdoc import special_token_ids

logger = logging.getLogger(__name__)


def label_settings(labels: Sequence[str]) -> dict[str, Any]:
    return {"id2label": dict(enumerate(labels)), "label2id": {name: index for index, name in enumerate(labels)}}


def new_classifier(encoder: str | tuple[Any, Any], labels: Sequence[str], **settings: Any) -> Any:
    """An untrained head on an encoder's name, or on a loaded encoder and tokenizer. `settings` go to the config."""
    if isinstance(encoder, str):
        encoder = load_encoder(encoder, settings.get("segment_pooling") == "pooler")
    settings = _within_reach(encoder[0], settings)
    config = LongDocConfig(vector_size=encoder[0].config.hidden_size, **label_settings(labels), **settings)
    return LongDocForSequenceClassification(config).with_encoder(*encoder)


def new_enrichment_model(encoder: str, labels: Sequence[str], **settings: Any) -> Any:
    """An untrained sentiment layer beside the encoder's masked-LM head."""
    loaded, tokenizer = load_encoder(encoder)
    config = LongDocPretrainingConfig(
        encoder_config=loaded.config,
        **special_token_ids(tokenizer),
        **label_settings(labels),
        **_within_reach(loaded, settings),
    )
    with torch.device("meta"):
        model = LongDocForSentimentPretraining(config)
    model.sentiment = torch.nn.Linear(config.vector_size, len(labels))
    with loading(encoder):
        model.masked_lm, report = AutoModelForMaskedLM.from_pretrained(
            bundle.base_folder() if encoder == bundle.NAME else encoder,
            config=config.encoder_config,
            dtype=torch.float32,
            output_loading_info=True,
        )
    if report["missing_keys"]:
        logger.warning("%s has no trained masked-LM head, so that part of enrichment starts from nothing.", encoder)
    copy_encoder(loaded, model.masked_lm.base_model)
    model.tokenizer = tokenizer
    return model


def copy_encoder(source: Any, target: Any) -> None:
    """Only one of the two may have a pooler."""
    report = target.load_state_dict(source.state_dict(), strict=False)
    if stray := [key for key in report.missing_keys + report.unexpected_keys if "pooler" not in key]:
        raise InputError(f"The two encoders do not match: only one has {stray[0]}.")


def _within_reach(encoder: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """No segment may be longer than the encoder's table of positions, which RoBERTa starts after its padding id."""
    table = getattr(getattr(encoder, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    reach = encoder.config.max_position_embeddings - (0 if padding is None else padding + 1)
    length = min(settings.get("segment_length", reach), reach)
    return {
        **settings,
        "segment_length": length,
        "window_overlap": min(settings.get("window_overlap", 50), length // 2),
    }
