"""Checkpoints and encoders by name or folder, with one clear message when that fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import xxhash
from huggingface_hub.errors import HfHubHTTPError
from safetensors import SafetensorError
from transformers import AutoModel, PretrainedConfig

from ..errors import InputError, first_line
from ..model import LongDocConfig, LongDocForSequenceClassification, LongDocTokenizer
from ..storage import digest
from . import bundle
from .quiet import quiet


@contextmanager
def loading(name: str | Path) -> Iterator[None]:
    try:
        with quiet():
            yield
    except InputError:
        raise
    except (OSError, HfHubHTTPError, SafetensorError) as error:
        if name == bundle.NAME:
            advice = f"Its first use downloads {bundle.BASE_MODEL} (480 MB), so it needs the network once."
        elif Path(name).is_dir():
            advice = "The folder is not a whole checkpoint."
        else:
            advice = "It is not a folder, and not a Hub model within reach: check the name, the network and your login."
        raise InputError(f"Cannot load the model {str(name)!r}. {advice} ({first_line(error)})") from None
    except ValueError as error:
        raise InputError(f"Cannot load the model {str(name)!r}: {first_line(error)}") from None


def load_model(name: str | Path | None = None, revision: str | None = None) -> LongDocForSequenceClassification:
    """In float32, with its tokenizer as `model.tokenizer`. A checkpoint's own code is never run."""
    with loading(name or bundle.NAME):
        if name in (None, bundle.NAME):
            return bundle.bundled_model().eval()
        if _model_type(str(name), revision) != LongDocConfig.model_type:
            raise InputError(
                f"{name} is not a longdoc-sentiment classifier. To build one on it: train DATA --encoder {name}"
            )
        model, report = LongDocForSequenceClassification.from_pretrained(
            name, revision=revision, dtype=torch.float32, output_loading_info=True
        )
        if report["missing_keys"]:
            raise InputError(f"{name} lacks weights such as {min(report['missing_keys'])}, so it cannot classify.")
        if model.longdoc.encoder is not None:
            model.tokenizer = LongDocTokenizer.from_pretrained(name, revision=revision)
        return model


def load_encoder(name: str, needs_pooler: bool = False) -> tuple[Any, LongDocTokenizer]:
    """A stock encoder, the bundled one, or the one inside a classifier's checkpoint."""
    with loading(name):
        if name == bundle.NAME:
            return bundle.enriched_encoder()
        if _model_type(name) == LongDocConfig.model_type:
            model = load_model(name)
            return model.longdoc.encoder, model.tokenizer
        with torch.random.fork_rng(devices=[]):  # a missing pooler is random, and must hash the same on every load
            torch.manual_seed(0)
            encoder, report = AutoModel.from_pretrained(
                name, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
            )
        if missing := [key for key in report["missing_keys"] if "pooler" not in key]:
            raise InputError(f"{name} lacks weights such as {min(missing)}, so it is not a trained encoder.")
        lacks_pooler = not getattr(encoder, "pooler", None) or any("pooler" in key for key in report["missing_keys"])
        if needs_pooler and lacks_pooler:
            raise InputError(f"{name} has no trained pooler. Use --set segment_pooling=mean, or cls.")
        return encoder, LongDocTokenizer.from_encoder(name, trust_remote_code=False)


def weights_digest(module: Any) -> str:
    """Names a model by what it computes: its weights and settings, never where it came from."""
    hasher = xxhash.xxh3_128()
    for name, tensor in module.state_dict().items():
        hasher.update(name.encode())
        hasher.update(tensor.detach().cpu().contiguous().numpy())
    return digest(hasher.hexdigest(), _essential(module.config))


def _essential(config: Any) -> dict[str, Any]:
    """Only what differs from the defaults, so that a setting added by a later release changes no hash."""
    incidental = ("_name_or_path", "transformers_version", "architectures", "auto_map", "dtype", "use_cache")
    defaults = type(config)().to_dict()
    return {
        name: _essential(config.encoder_config) if name == "encoder_config" else value
        for name, value in config.to_dict().items()
        if name not in incidental and value != defaults.get(name)
    }


def _model_type(name: str, revision: str | None = None) -> str | None:
    settings = PretrainedConfig.get_config_dict(name, revision=revision)[0]
    if not settings:
        raise OSError("no config.json")
    return settings.get("model_type")
