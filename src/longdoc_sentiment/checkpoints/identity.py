"""Names a model by what it computes: its weights and settings, never where it came from."""

import xxhash
from transformers import PretrainedConfig, PreTrainedModel

from ..storage import Json, digest

_INCIDENTAL = (
    *("_name_or_path", "transformers_version", "architectures", "auto_map"),
    *("dtype", "use_cache", "format_version"),
)


def weights_digest(model: PreTrainedModel) -> str:
    hasher = xxhash.xxh3_128()
    for name, tensor in model.state_dict().items():
        hasher.update(name.encode())
        hasher.update(tensor.detach().cpu().contiguous().numpy())
    return digest(hasher.hexdigest(), _essential(model.config))


def _essential(config: PretrainedConfig) -> Json:
    """Only what differs from the defaults, so that a setting added by a later release changes no hash."""
    defaults = type(config)().to_dict()
    return {
        name: _essential(config.encoder_config) if name == "encoder_config" else value
        for name, value in config.to_dict().items()
        if name not in _INCIDENTAL and value != defaults.get(name)
    }
