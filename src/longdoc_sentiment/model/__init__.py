"""What a checkpoint carries. These files are copied beside the weights, so they are flat siblings that import only
each other (as `from .x import y`), torch, transformers and what those bring, and they also run on transformers 4.57.
"""

from transformers import AutoConfig, AutoModel, AutoModelForPreTraining, AutoModelForSequenceClassification
from transformers import AutoTokenizer as _AutoTokenizer

from .configuration_longdoc import LongDocConfig, LongDocPretrainingConfig
from .modeling_longdoc import LongDocForSequenceClassification, LongDocModel
from .pretraining import LongDocForSentimentPretraining
from .tokenization_longdoc import LongDocTokenizer

__all__ = [
    "LongDocConfig",
    "LongDocForSentimentPretraining",
    "LongDocForSequenceClassification",
    "LongDocModel",
    "LongDocPretrainingConfig",
    "LongDocTokenizer",
]

for _config in (LongDocConfig, LongDocPretrainingConfig):
    AutoConfig.register(_config.model_type, _config)
    _AutoTokenizer.register(_config, tokenizer_class=LongDocTokenizer)
    _config.register_for_auto_class()
for _auto, _model in (
    (AutoModel, LongDocModel),
    (AutoModelForSequenceClassification, LongDocForSequenceClassification),
    (AutoModelForPreTraining, LongDocForSentimentPretraining),
):
    _auto.register(_model.config_class, _model)
    _model.register_for_auto_class(_auto.__name__)
LongDocTokenizer.register_for_auto_class()
