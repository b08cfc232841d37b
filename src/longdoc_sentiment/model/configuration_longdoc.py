"""The settings of a model: an encoder, a segmentation, a pooling and an aggregation."""

from __future__ import annotations

from typing import Any, TypedDict, cast

from transformers import AutoConfig, PretrainedConfig

FORMAT_VERSION = 2
CHOICES = {
    "segmentation": ("head", "head_tail", "windows", "sentences"),
    "segment_pooling": ("cls", "mean", "pooler", "logits"),
    "aggregation": ("norm", "mean", "cnn", "bilstm", "attention"),
}


class Adaptation(TypedDict):
    scale: float  # on the logits of the model that was adapted
    lexicon_size: int
    for_targets: bool  # it applies only to documents with a target, or only to those without


def has_bert_layout(encoder_config: PretrainedConfig) -> bool:
    is_absolute = getattr(encoder_config, "position_embedding_type", "absolute") == "absolute"
    return is_absolute and encoder_config.model_type in ("bert", "roberta", "xlm-roberta", "camembert")


class LongDocConfig(PretrainedConfig):
    """
    Args:
        encoder_config: A BERT-like encoder. Without one, the model reads vectors of `vector_size` made elsewhere.
        segment_length: Tokens in a segment at most, special tokens included.
        window_overlap: Content tokens that a window repeats from the one before.
        batch_tokens: Padded tokens in one call of the encoder on a CPU; a GPU takes eight times as many.
        classifier_size: Width of the classifier's hidden layer; 0 makes it linear.
        lexicon_size: Tokens with a lexical weight; 0 turns lexical features off.
        logit_temperature, short_text_tokens: Logits are divided by
            `logit_temperature * sqrt(1 + short_text_tokens / tokens)`.
        mention_token_id: The token on both sides of each mention, in a model that was trained for targets.
        scores_tone: Whether the head is a `ToneScorer`, in place of a classifier of the document vector.
        adaptations: What `train` added to a finished model, oldest first.
        training_run: What the model card says about training.
    """

    model_type = "longdoc"
    sub_configs = {"encoder_config": AutoConfig}

    def __init__(
        self,
        encoder_config: PretrainedConfig | dict[str, Any] | None = None,
        segmentation: str = "sentences",
        segment_pooling: str = "mean",
        aggregation: str = "mean",
        segment_length: int = 512,
        window_overlap: int = 50,
        batch_tokens: int = 1024,
        vector_size: int | None = None,
        classifier_size: int = 0,
        classifier_dropout: float = 0.1,
        cnn_filters: int = 128,
        lstm_size: int = 1024,
        input_noise: float = 0.01,
        lexicon_size: int = 0,
        logit_temperature: float = 1.0,
        short_text_tokens: float = 0.0,
        cls_token_id: int | None = None,
        sep_token_id: int | None = None,
        pad_token_id: int | None = None,
        mention_token_id: int | None = None,
        scores_tone: bool = False,
        adaptations: list[Adaptation] | None = None,
        training_run: dict[str, Any] | None = None,
        format_version: int = FORMAT_VERSION,
        **kwargs: Any,
    ) -> None:
        if format_version > FORMAT_VERSION:
            raise ValueError(
                f"This checkpoint has format version {format_version}, and this longdoc-sentiment reads up to "
                f"{FORMAT_VERSION}. Upgrade it: in its clone, run `git pull && pip install --upgrade .`"
            )
        # Always a copy: building this config resets a nested one's attention implementation, and a live encoder
        # that lost it would silently attend to padding.
        if isinstance(encoder_config, PretrainedConfig):
            encoder_config = encoder_config.to_dict()
        self.encoder_config: PretrainedConfig = None
        if encoder_config is not None:
            self.encoder_config = AutoConfig.for_model(**{**encoder_config, "_name_or_path": ""})
            is_classifier = segment_pooling == "logits"
            vector_size = self.encoder_config.num_labels if is_classifier else self.encoder_config.hidden_size
        self.segmentation = segmentation
        self.segment_pooling = segment_pooling
        self.aggregation = aggregation
        self.segment_length = segment_length
        self.window_overlap = window_overlap
        self.batch_tokens = batch_tokens
        self.vector_size = vector_size or 0
        self.classifier_size = classifier_size
        self.classifier_dropout = classifier_dropout
        self.cnn_filters = cnn_filters
        self.lstm_size = lstm_size
        self.input_noise = input_noise
        self.lexicon_size = lexicon_size
        self.logit_temperature = logit_temperature
        self.short_text_tokens = short_text_tokens
        self.mention_token_id = mention_token_id
        self.scores_tone = scores_tone
        self.adaptations = adaptations or []
        self.training_run = training_run
        self.format_version = FORMAT_VERSION  # earlier formats differ only in lacking settings
        super().__init__(**kwargs)
        # They are None only in a model with no encoder, which never reads ids.
        self.cls_token_id = cast(int, cls_token_id)
        self.sep_token_id = cast(int, sep_token_id)
        self.pad_token_id = cast(int, pad_token_id)
        self.check()

    @property
    def labels(self) -> list[str]:
        return [self.id2label[index] for index in range(self.num_labels)]

    @property
    def packs(self) -> bool:
        """Whether several segments may share a row of a batch."""
        return self.segment_pooling == "mean" and has_bert_layout(self.encoder_config)

    def forget_scores(self) -> None:
        """For when the weights change: the card must not go on quoting what the earlier ones scored."""
        if self.training_run and self.training_run.get("scores"):
            self.training_run = {**self.training_run, "scores": [], "against_start": None, "tuned_further": True}

    def check(self) -> None:
        for name, allowed in CHOICES.items():
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} is {getattr(self, name)!r}; choose one of {', '.join(allowed)}.")
        least = self.window_overlap + 3 if self.segmentation == "windows" else 4
        if self.window_overlap < 0 or self.segment_length < least:
            raise ValueError(
                f"segment_length is {self.segment_length}; with window_overlap {self.window_overlap} (0 or more) "
                f"it must be at least {least}."
            )


class LongDocPretrainingConfig(LongDocConfig):
    """The enrichment model's settings. A type of its own keeps the Auto classes from loading it as a classifier."""

    model_type = "longdoc-pretraining"

    def __init__(self, **kwargs: Any) -> None:  # transformers 5 skips an inherited __init__
        super().__init__(**{"segmentation": "head", "segment_pooling": "cls", **kwargs})
