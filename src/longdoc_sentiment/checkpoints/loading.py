"""Checkpoints and encoders by name or folder, with one clear message when that fails. No repository's code is run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch
from transformers import AutoModel, AutoModelForSequenceClassification, PretrainedConfig

from ..errors import InputError, first_line
from ..model import LongDocConfig, LongDocForSequenceClassification, LongDocTokenizer
from ..storage import Json
from .bundled import DEFAULT_MODEL, bundled_model
from .pairs import Checkpoint, Encoder
from .quiet import quiet

_LONGEST_WINDOW = 512


@contextmanager
def loading(name: str | Path) -> Iterator[None]:
    try:
        with quiet():
            yield
    except InputError:
        raise
    except Exception as error:  # the Hub's client, its HTTP library, safetensors and tokenizers each have their own
        if model := bundled_model(name):
            advice = f"Its first use downloads {model.base_model} ({model.download}), so it needs the network once."
        elif type(error) is ValueError:
            raise InputError(f"Cannot load the model {str(name)!r}: {first_line(error)}") from None
        elif Path(name).is_dir():
            advice = "The folder is not a whole checkpoint: copy or export it again."
        else:
            advice = "It is not a folder, and not a Hub model within reach: check the name, the network and your login."
        if "proxy" in f"{type(error).__name__} {error}".lower():
            advice += " The proxy refused: put your user name and password in HTTPS_PROXY."
        raise InputError(f"Cannot load the model {str(name)!r}. {advice} ({first_line(error)})") from None


def load_checkpoint(name: str | Path | None = None, revision: str | None = None) -> Checkpoint:
    """A bundled model, one of ours, or a stock sequence classifier; in float32. A `Path` is always a folder."""
    name = name or DEFAULT_MODEL
    with loading(name):
        if bundled := bundled_model(name):
            return bundled.load()
        settings = _settings(str(name), revision)
        if settings.get("model_type") != LongDocConfig.model_type:
            return replace(_stock_classifier(str(name), revision, settings), name=str(name))
        model, report = LongDocForSequenceClassification.from_pretrained(
            name, revision=revision, dtype=torch.float32, output_loading_info=True
        )
        _check_whole(str(name), report["missing_keys"])
        if model.longdoc.encoder is None:
            return Checkpoint(model, None, str(name))
        for file in ("tokenizer.json", "tokenizer_config.json") if Path(name).is_dir() else ():
            if not Path(name, file).exists():
                raise OSError(f"no {file}")
        return Checkpoint(model, LongDocTokenizer.from_pretrained(name, revision=revision), str(name))


def load_encoder(name: str, needs_pooler: bool = False) -> Encoder:
    """A stock encoder, or the one inside a bundled model or a checkpoint."""
    with loading(name):
        if bundled_model(name) or _settings(name).get("model_type") == LongDocConfig.model_type:
            encoder = load_checkpoint(name).encoder
            return Encoder(encoder.model.base_model, encoder.tokenizer.with_settings(whole_text=False))
        with torch.random.fork_rng(devices=[]):  # a missing pooler is random, and must hash the same on every load
            torch.manual_seed(0)
            model, report = AutoModel.from_pretrained(
                name, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
            )
        missing = set(report["missing_keys"])
        of_pooler = {key for key in missing if key.startswith("pooler.")}
        _check_whole(name, missing - of_pooler)
        if needs_pooler and (of_pooler or not getattr(model, "pooler", None)):
            raise InputError(f"{name} has no trained pooler. Use --set segment_pooling=mean, or cls.")
        return Encoder(model, LongDocTokenizer.from_encoder(name, trust_remote_code=False))


def _stock_classifier(name: str, revision: str | None, settings: Json) -> Checkpoint:
    """Runs it over windows, and takes the mean of their logits."""
    if not any(kind.endswith("ForSequenceClassification") for kind in settings.get("architectures") or ()):
        raise InputError(f"{name} is not a sequence classifier. To build one on it: train DATA --encoder {name}")
    options = {"revision": revision, "trust_remote_code": False}
    model, report = AutoModelForSequenceClassification.from_pretrained(
        name, dtype=torch.float32, output_loading_info=True, **options
    )
    _check_whole(name, report["missing_keys"])
    stock = model.config
    if stock.num_labels < 2 or stock.problem_type not in (None, "single_label_classification"):
        raise InputError(f"{name} gives a score or several labels at once. Only models that choose one label are run.")
    if stock.is_encoder_decoder:
        raise InputError(f"{name} is not BERT-like: it has a decoder.")
    encoder = Encoder(model, LongDocTokenizer.from_encoder(name, **options).with_settings(whole_text=True))
    length = min(encoder.reach, _LONGEST_WINDOW)
    config = LongDocConfig(
        segmentation="windows",
        segment_pooling="logits",
        segment_length=length,
        window_overlap=length // 10,
        vector_size=stock.num_labels,
        id2label=stock.id2label,
        label2id={label: index for index, label in stock.id2label.items()},
    )
    checkpoint = Checkpoint.around(encoder, config)
    checkpoint.model.eval()
    return checkpoint


def _check_whole(name: str, missing: set[str] | list[str]) -> None:
    if missing:
        raise InputError(f"{name} lacks weights such as {min(missing)}, so it is not a whole, trained model.")


def _settings(name: str, revision: str | None = None) -> Json:
    settings = PretrainedConfig.get_config_dict(name, revision=revision)[0]
    if not settings:
        raise OSError("no config.json")
    return settings
