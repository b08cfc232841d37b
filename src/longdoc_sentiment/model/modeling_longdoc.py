"""Models that take whole documents: `forward` accepts ids of any length and cuts them into segments itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from itertools import chain
from os import PathLike

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint
from transformers import AutoModel, AutoModelForSequenceClassification, PreTrainedModel, PreTrainedTokenizerBase
from transformers.modeling_outputs import SequenceClassifierOutput
from transformers.utils import ModelOutput

# transformers 4 loads only the files that this one names, so it also names those that it uses indirectly.
from .aggregation import AGGREGATIONS
from .batching import Batch, encode_segments, token_budget
from .classification import DocumentClassifier, temperatures
from .configuration_longdoc import LongDocConfig
from .kernels import quickest_kernels  # noqa: F401
from .lexicon import Lexicon  # noqa: F401
from .pooling import encode_batch
from .scoring import LogitMean, Passages, Scorer, Scores, ToneScorer
from .segmentation import Segment, segment, unpadded_rows

# In training, activations are kept for this many full batches of segments. Those of further ones are recomputed in the
# backward pass, which bounds memory however long the documents are.
KEPT_BATCHES = 2
_UNMENTIONED_LOGIT = 10.0

Documents = Sequence[Sequence[Segment]]


@dataclass
class LongDocOutput(ModelOutput):
    pooler_output: torch.Tensor | None = None  # the document vectors, `[documents, width]`


def special_token_ids(tokenizer: PreTrainedTokenizerBase) -> dict[str, int]:
    """From the tokenizer, never the encoder's config: multilingual MiniLM's config names the wrong padding id."""
    return {name: getattr(tokenizer, name) for name in ("cls_token_id", "sep_token_id", "pad_token_id")}


class LongDocPreTrainedModel(PreTrainedModel):
    config_class: type[LongDocConfig] = LongDocConfig
    config: LongDocConfig
    base_model_prefix = "longdoc"
    _supports_sdpa = True
    supports_gradient_checkpointing = True
    tokenizer: PreTrainedTokenizerBase = None  # for your own Trainer, and so that `push_to_hub` can send it too
    accepts_loss_kwargs = False  # the loss is a mean, so Trainer must divide it under gradient accumulation

    def push_to_hub(self, repo_id: str, **kwargs: object) -> str:
        """Publishes to a private repository unless `private=False`; with the package, tokenizer and card go too."""
        kwargs["private"] = kwargs.get("private") is not False
        for publisher in entry_points(group="longdoc_sentiment", name="push_model"):
            return publisher.load()(self, repo_id, **kwargs)
        return super().push_to_hub(repo_id, **kwargs)


class LongDocModel(LongDocPreTrainedModel):
    """One vector for each document."""

    _keys_to_ignore_on_load_unexpected = [r"^(classifier|scorer|adaptations)\."]

    def __init__(self, config: LongDocConfig) -> None:
        super().__init__(config)
        config.check()
        kind = AutoModelForSequenceClassification if config.segment_pooling == "logits" else AutoModel
        self.encoder: PreTrainedModel = config.encoder_config and kind.from_config(config.encoder_config)
        self.aggregation = AGGREGATIONS[config.aggregation](config)
        self.post_init()

    def get_input_embeddings(self) -> nn.Module | None:
        return self.encoder and self.encoder.get_input_embeddings()

    def encode_batch(self, batch: Batch) -> torch.Tensor:
        """`[segments, width]`"""
        return encode_batch(self.encoder, self.config.segment_pooling, batch)

    def segment_documents(self, input_ids: torch.Tensor, attention_mask: torch.Tensor | None) -> list[list[Segment]]:
        return [segment(ids, self.config) for ids in unpadded_rows(input_ids, attention_mask)]

    def segment_vectors(self, documents: Documents) -> Sequence[torch.Tensor]:
        """One `[segments, width]` tensor for each document."""
        if self.encoder is None:
            raise ValueError("This model has no encoder: pass `segment_vectors`, as in its training.")
        device = self.device
        encoded_tokens, kept_tokens = 0, KEPT_BATCHES * token_budget(self.config, device)

        def encode(batch: Batch) -> torch.Tensor:
            nonlocal encoded_tokens
            encoded_tokens += batch.ids.size
            if torch.is_grad_enabled() and encoded_tokens > kept_tokens:
                return checkpoint(self.encode_batch, batch, use_reentrant=False)
            return self.encode_batch(batch)

        vectors = encode_segments(list(chain.from_iterable(documents)), encode, self.config, device)
        return vectors.to(self.dtype).split([len(document) for document in documents])

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        return_dict: bool | None = None,
    ) -> LongDocOutput | tuple[torch.Tensor, ...]:
        vectors = self.segment_vectors(self.segment_documents(input_ids, attention_mask))
        output = LongDocOutput(pooler_output=self.aggregation(vectors))
        return output.to_tuple() if return_dict is False else output


class LongDocForSequenceClassification(LongDocPreTrainedModel):
    """Calibrated logits for each document.

    They start from a `scorer` of single passages or from a `classifier` of the document vector; a model has one of
    the two. Each of its `adaptations`, learned later from a user's labels, then rescales them and adds its own.
    """

    def __init__(self, config: LongDocConfig) -> None:
        super().__init__(config)
        self.longdoc = LongDocModel(config)
        self.scorer: Scorer | None = None
        self.classifier: DocumentClassifier | None = None
        if config.scores_tone or config.segment_pooling == "logits":
            self.scorer = ToneScorer(config) if config.scores_tone else LogitMean()
        else:
            sizes = (config.num_labels, config.lexicon_size, config.classifier_size, config.classifier_dropout)
            self.classifier = DocumentClassifier(self.longdoc.aggregation.output_size, *sizes)
        self.adaptations = nn.ModuleList(
            DocumentClassifier(config.vector_size, config.num_labels, adaptation["lexicon_size"])
            for adaptation in config.adaptations
        )
        self.post_init()

    def save_pretrained(self, save_directory: str | PathLike[str], *args: object, **kwargs: object) -> None:
        """The same checkpoint also opens with `AutoModel`, for document vectors."""
        vectors = f"{__name__.rpartition('.')[2]}.{LongDocModel.__name__}"
        self.config.auto_map = {**(getattr(self.config, "auto_map", None) or {}), "AutoModel": vectors}
        super().save_pretrained(save_directory, *args, **kwargs)

    def passages(self, documents: Documents) -> Passages:
        return Passages.of(documents, self.config.mention_token_id, self.device)

    def heads(self, passages: Passages) -> list[tuple[DocumentClassifier | None, torch.Tensor]]:
        """The classifier and then each adaptation, with the `[documents, 1]` factor on its logits."""
        tokens = passages.sums(passages.tokens)
        factors = [1 / temperatures(self.config.logit_temperature, self.config.short_text_tokens, tokens)]
        for adaptation in self.config.adaptations:
            applies = (passages.has_target == adaptation["for_targets"])[:, None]
            factors = [factor * torch.where(applies, adaptation["scale"], 1.0) for factor in factors]
            factors.append(applies.float())
        return list(zip([self.classifier, *self.adaptations], factors, strict=True))

    def scores(self, vectors: Sequence[torch.Tensor], passages: Passages) -> Scores | None:
        if self.scorer is None:
            return None
        return self.scorer.weigh(self.scorer.read(torch.cat(list(vectors)), passages), passages)

    def mean_vectors(self, vectors: Sequence[torch.Tensor], passages: Passages, scores: Scores | None) -> torch.Tensor:
        """`[documents, width]`: what an adaptation reads."""
        if scores is None:
            return torch.stack([segments.mean(dim=0) for segments in vectors])
        return passages.sums(torch.cat(list(vectors)) * scores.shares[:, None]).to(vectors[0].dtype)

    def logits_without_vectors(self, documents: Documents, passages: Passages, scores: Scores | None) -> torch.Tensor:
        """`[documents, labels]`: the parts of the scorer and of the lexicons."""
        heads = self.heads(passages)
        logits = torch.zeros(len(documents), self.config.num_labels, device=passages.counts.device)
        if scores is not None:
            logits = logits + heads[0][1] * (passages.sums(scores.added) + scores.offsets)
        for head, factor in heads:
            if head is not None and head.lexicon is not None:
                logits = logits + factor * head.lexicon(documents)
        return logits

    def classify(self, vectors: Sequence[torch.Tensor], documents: Documents) -> torch.Tensor:
        """`[documents, labels]` from each document's segment vectors and segments."""
        passages = self.passages(documents)
        scores = self.scores(vectors, passages)
        logits = self.logits_without_vectors(documents, passages, scores)
        (classifier, factor), *adaptations = self.heads(passages)
        if classifier is not None:
            logits = logits + factor * classifier(self.longdoc.aggregation(vectors))
        for adaptation, factor in adaptations:
            logits = logits + factor * adaptation(self.mean_vectors(vectors, passages, scores))  # type: ignore[misc]
        return logits

    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        segment_vectors: Sequence[torch.Tensor] | None = None,
        return_dict: bool | None = None,
    ) -> SequenceClassifierOutput | tuple[torch.Tensor, ...]:
        """Takes `[documents, any length]` ids, or one `[segments, vector_size]` tensor for each document."""
        if self.training and torch.is_grad_enabled():
            self.config.forget_scores()
        if input_ids is not None:
            documents = self.longdoc.segment_documents(input_ids, attention_mask)
            logits = self.classify(self.longdoc.segment_vectors(documents), documents)
            logits = self._neutral_where_unmentioned(logits, documents)
        elif segment_vectors is not None:
            logits = self.classify(segment_vectors, [[()] * len(vectors) for vectors in segment_vectors])
        else:
            raise ValueError("Pass `input_ids` or `segment_vectors`.")
        loss = None if labels is None else nn.functional.cross_entropy(logits, labels)
        output = SequenceClassifierOutput(loss=loss, logits=logits)
        return output.to_tuple() if return_dict is False else output

    def _neutral_where_unmentioned(self, logits: torch.Tensor, documents: Documents) -> torch.Tensor:
        """A model without a neutral label gives every label the same probability."""
        unmentioned = [segments == [(self.config.mention_token_id,) * 2] for segments in documents]
        if not any(unmentioned):
            return logits
        neutral = logits.new_tensor([label == "neutral" for label in self.config.labels]) * _UNMENTIONED_LOGIT
        return torch.where(torch.tensor(unmentioned, device=logits.device)[:, None], neutral, logits)
