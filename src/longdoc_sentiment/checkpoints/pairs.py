"""A model and its tokenizer, which only make sense together."""

from dataclasses import dataclass
from pathlib import Path

from transformers import PreTrainedModel

from ..errors import InputError
from ..model import LongDocConfig, LongDocForSequenceClassification, LongDocTokenizer
from ..model.modeling_longdoc import LongDocPreTrainedModel, special_token_ids


@dataclass(frozen=True)
class Encoder:
    model: PreTrainedModel
    tokenizer: LongDocTokenizer

    @property
    def reach(self) -> int:
        """The longest segment that its table of positions allows. RoBERTa starts that table after its padding id."""
        table = getattr(getattr(self.model.base_model, "embeddings", None), "position_embeddings", None)
        padding = getattr(table, "padding_idx", None)
        return self.model.config.max_position_embeddings - (0 if padding is None else padding + 1)


@dataclass(frozen=True)
class Checkpoint:
    """`tokenizer` is None for a model that reads vectors made elsewhere."""

    model: LongDocForSequenceClassification
    tokenizer: LongDocTokenizer | None
    name: str = "This model"  # as the user gave it
    student: Path | None = None  # a student for bulk speed that is already taught

    def __post_init__(self) -> None:
        lend_tokenizer(self.model, self.tokenizer)

    @classmethod
    def around(cls, encoder: Encoder, config: LongDocConfig) -> "Checkpoint":
        """A new head on a loaded encoder, which is quicker than building a random one and copying weights into it."""
        config.encoder_config = None
        model = LongDocForSequenceClassification(config)
        encoder.model.config._name_or_path = ""
        model.longdoc.encoder, config.encoder_config = encoder.model, encoder.model.config
        config.update(special_token_ids(encoder.tokenizer))
        reads_targets = config.mention_token_id is not None
        return cls(model, encoder.tokenizer.with_settings(reads_targets=reads_targets))

    @property
    def encoder(self) -> Encoder:
        if self.tokenizer is None:
            raise InputError(f"{self.name} has no encoder: it reads sentence vectors made elsewhere.")
        return Encoder(self.model.longdoc.encoder, self.tokenizer)

    def check_reads_targets(self) -> None:
        if self.model.config.mention_token_id is None:
            raise InputError(
                f"{self.name} was not trained for targets, so it cannot say what a text makes of a name. "
                "Use the model bundled or small, or train one with --about-column."
            )


def lend_tokenizer(model: LongDocPreTrainedModel, tokenizer: LongDocTokenizer | None) -> None:
    """Users get bare models, and need `model.tokenizer` for their own Trainer and for `push_to_hub`."""
    model.tokenizer = tokenizer
