"""The encoder in int8 under OpenVINO, converted once and cached.

Activations are quantised at run time in small groups within each token. One scale for a whole batch, the usual
dynamic method, is no faster, is ruined by mBERT's outliers, and makes a result depend on its neighbours.
"""

import contextlib
import io
import logging
import sys
import warnings
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock

from ..errors import InputError, first_line, require_extra
from ..model.batching import EncodeBatch
from ..model.pooling import pooled_vectors
from ..storage import cache_folder, digest
from .loading import weights_digest

logger = logging.getLogger(__name__)

_GROUP_SIZE = 128


class _Pooled(torch.nn.Module):
    """Takes embeddings, not ids: the table is most of the weights, and a lookup gains nothing from int8."""

    def __init__(self, encoder: Any, pooling: str) -> None:
        super().__init__()
        self.encoder, self.pooling = encoder, pooling

    def forward(self, embedded: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return pooled_vectors(self.encoder, [self.pooling], mask, inputs_embeds=embedded)


def int8_encoder(model: Any) -> EncodeBatch:
    require_extra("fast", "openvino", "nncf")
    # Both libraries fall back to a silent stub when their telemetry package cannot be imported.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    import openvino

    encoder, pooling = model.longdoc.encoder, model.config.segment_pooling
    folder = cache_folder("int8") / digest(weights_digest(encoder), pooling, openvino.get_version())
    with FileLock(f"{folder}.lock"):
        if not (folder / "whole").exists():
            logger.info("Converting the encoder to int8. This happens once for each model.")
            _convert(_Pooled(encoder, pooling).eval(), folder)
    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": _GROUP_SIZE,
        "INFERENCE_NUM_THREADS": torch.get_num_threads(),
        "ENABLE_CPU_PINNING": False,
        "CPU_RUNTIME_CACHE_CAPACITY": 512,
    }
    request = openvino.Core().compile_model(folder / "encoder.xml", "CPU", settings).create_infer_request()
    embeddings = encoder.get_input_embeddings()
    is_plain = type(embeddings) is torch.nn.Embedding
    table = embeddings.weight.detach().numpy()

    def encode_batch(ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        # NumPy where possible: torch's threads keep spinning after an operation, on the cores that OpenVINO needs.
        embedded = table[ids.numpy()] if is_plain else embeddings(ids).detach().numpy()
        return torch.from_numpy(request.infer([embedded, mask.numpy()], share_inputs=True)[0])

    return encode_batch


def _convert(pooled: _Pooled, folder: Path) -> None:
    import nncf
    import openvino

    width = pooled.encoder.get_input_embeddings().embedding_dim
    mask = torch.tensor([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])  # with padding, so that the trace keeps the masking
    nncf.set_log_level(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()), torch.no_grad():
            graph = openvino.convert_model(
                pooled, example_input=(torch.zeros(2, 5, width), mask), input=[[-1, -1, width], [-1, -1]]
            )
            graph = nncf.compress_weights(graph, mode=nncf.CompressWeightsMode.INT8_ASYM)
    except Exception as error:
        raise InputError(
            f"This encoder cannot be converted to int8 ({first_line(error)}). Use --speed exact."
        ) from error
    folder.mkdir(exist_ok=True)
    openvino.save_model(graph, folder / "encoder.xml", compress_to_fp16=False)
    (folder / "whole").touch()
