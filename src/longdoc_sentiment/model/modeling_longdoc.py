"""Models that take whole documents: `forward` accepts ids of any length and cuts them into segments itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from itertools import chain
from typing import Any

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint
from transformers import AutoModel, PreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput
from transformers.utils import ModelOutput

from .aggregation import AGGREGATIONS
from .batching import encode_segments, token_budget
from .classification import DocumentClassifier, temperatures
from .configuration_longdoc import LongDocConfig
from .lexicon import Terms
from .pooling import pooled_vectors
from .segmentation import Segment, segment, unpadded_rows

# In training, activations are kept for this many full batches of segments. Those of further ones are recomputed in the
# backward pass, which bounds memory however long the documents are.
KEPT_BATCHES = 2


@dataclass
class LongDocOutput(ModelOutput):
    pooler_output: torch.Tensor | None = None  # the document vectors, `[documents, width]`


def special_token_ids(tokenizer: Any) -> dict[str, int]:
    """From the tokenizer, never the encoder's config: multilingual MiniLM's config names the wrong padding id."""
    return {name: getattr(tokenizer, name) for name in ("cls_token_id", "sep_token_id", "pad_token_id")}


class LongDocPreTrainedModel(PreTrainedModel):
    config_class: Any = LongDocConfig
    base_model_prefix = "longdoc"
    _supports_sdpa = True
    supports_gradient_checkpointing = True
    tokenizer: Any = None  # set by this package's loaders, so that the model can be saved or published whole
    accepts_loss_kwargs = False  # the loss is a mean, so Trainer must divide it under gradient accumulation

    def push_to_hub(self, repo_id: str, **kwargs: Any) -> Any:
        """Publishes to a private repository unless `private=False`; with the package, tokenizer and card go too."""
        kwargs["private"] = kwargs.get("private") is not False
        if find_spec("longdoc_sentiment") is None:
            return super().push_to_hub(repo_id, **kwargs)
        return import_module("longdoc_sentiment.hub.publishing").push_model(self, repo_id, **kwargs)


class LongDocModel(LongDocPreTrainedModel):
    """One vector for each document."""

    _keys_to_ignore_on_load_unexpected = [r"^classifier\."]

    def __init__(self, config: LongDocConfig) -> None:
        super().__init__(config)
        config.check()
        self.encoder: Any = config.encoder_config and AutoModel.from_config(config.encoder_config)
        self.aggregation = AGGREGATIONS[config.aggregation](config)
        self.post_init()

    def get_input_embeddings(self) -> nn.Module | None:
        return self.encoder and self.encoder.get_input_embeddings()

    def encode_batch(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """`[segments, length]` to `[segments, hidden]`"""
        return pooled_vectors(self.encoder, [self.config.segment_pooling], mask, input_ids=ids)

    def segment_documents(self, input_ids: torch.Tensor, attention_mask: torch.Tensor | None) -> list[list[Segment]]:
        return [segment(ids, self.config) for ids in unpadded_rows(input_ids, attention_mask)]

    def segment_vectors(self, documents: Sequence[Sequence[Segment]]) -> Sequence[torch.Tensor]:
        """One `[segments, hidden]` tensor for each document."""
        if self.encoder is None:
            raise ValueError("This model has no encoder: pass `segment_vectors`, as in its training.")
        encoded_tokens, kept_tokens = 0, KEPT_BATCHES * token_budget(self.config, self.device)

        def encode(ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
            nonlocal encoded_tokens
            encoded_tokens += ids.numel()
            if torch.is_grad_enabled() and encoded_tokens > kept_tokens:
                return checkpoint(self.encode_batch, ids, mask, use_reentrant=False)
            return self.encode_batch(ids, mask)

        vectors = encode_segments(list(chain.from_iterable(documents)), encode, self.config, self.device)
        return vectors.to(self.dtype).split([len(document) for document in documents])

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        return_dict: bool | None = None,
    ) -> Any:
        vectors = self.segment_vectors(self.segment_documents(input_ids, attention_mask))
        output = LongDocOutput(pooler_output=self.aggregation(vectors))
        return output.to_tuple() if return_dict is False else output


class LongDocForSequenceClassification(LongDocPreTrainedModel):
    """Calibrated logits for each document."""

    def __init__(self, config: LongDocConfig) -> None:
        super().__init__(config)
        self.longdoc = LongDocModel(config)
        self.classifier = DocumentClassifier(config, self.longdoc.aggregation.output_size)
        self.post_init()

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        """The same checkpoint also opens with `AutoModel`, for document vectors."""
        vectors = f"{__name__.rpartition('.')[2]}.{LongDocModel.__name__}"
        self.config.auto_map = {**(getattr(self.config, "auto_map", None) or {}), "AutoModel": vectors}
        super().save_pretrained(*args, **kwargs)

    def with_encoder(self, encoder: Any, tokenizer: Any) -> LongDocForSequenceClassification:
        """Adopts a loaded encoder, which is quicker than building a random one and copying weights into it."""
        encoder.config._name_or_path = ""
        self.longdoc.encoder, self.config.encoder_config, self.tokenizer = encoder, encoder.config, tokenizer
        self.config.update(special_token_ids(tokenizer))
        return self

    def terms(self, documents: Sequence[Sequence[Segment]]) -> list[Terms] | None:
        lexicon = self.classifier.lexicon
        return None if lexicon is None else [lexicon.terms(segments) for segments in documents]

    def temperatures(self, documents: Sequence[Sequence[Segment]]) -> torch.Tensor:
        tokens = torch.tensor([sum(map(len, segments)) for segments in documents], device=self.device)
        return temperatures(self.config.logit_temperature, self.config.short_text_tokens, tokens)

    def classify(self, vectors: Sequence[torch.Tensor], documents: Sequence[Sequence[Segment]]) -> torch.Tensor:
        """`[documents, labels]` from each document's segment vectors and segments."""
        logits = self.classifier(self.longdoc.aggregation(vectors), self.terms(documents))
        return logits.float() / self.temperatures(documents)

    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        segment_vectors: Sequence[torch.Tensor] | None = None,
        return_dict: bool | None = None,
    ) -> Any:
        """Takes `[documents, any length]` ids, or one `[segments, vector_size]` tensor for each document."""
        if input_ids is not None:
            documents = self.longdoc.segment_documents(input_ids, attention_mask)
            logits = self.classify(self.longdoc.segment_vectors(documents), documents)
        elif segment_vectors is not None:
            logits = self.classify(segment_vectors, [[] for _ in segment_vectors])
        else:
            raise ValueError("Pass `input_ids` or `segment_vectors`.")
        loss = None if labels is None else nn.functional.cross_entropy(logits, labels)
        output = SequenceClassifierOutput(loss=loss, logits=logits)
        return output.to_tuple() if return_dict is False else output
