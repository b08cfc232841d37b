"""The encoder in int8 under OpenVINO, converted once and cached.

Either way, a result does not depend on its neighbours in the batch. `static` fixes the activations' scales on sample
sentences, and is the quicker. `dynamic` finds them at run time in small groups within each token, which also suits
encoders with large outliers, such as mBERT.
"""

import contextlib
import io
import logging
import sys
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
import torch
import xxhash
from filelock import FileLock
from transformers import PreTrainedModel

from ..checkpoints.identity import weights_digest
from ..checkpoints.pairs import Checkpoint
from ..checkpoints.quiet import quiet
from ..errors import InputError, first_line, require_extra
from ..model.batching import Batch, EncodeBatch, batches
from ..model.pooling import pooled_vectors
from ..model.segmentation import segment
from ..storage import cache_folder, digest

if TYPE_CHECKING:
    import openvino

logger = logging.getLogger(__name__)

Method = Literal["static", "dynamic"]
Inputs = Callable[[Batch], list[np.ndarray]]

_SAMPLE_SENTENCES = Path(__file__).with_name("calibration.txt")  # model-written
_GROUP_SIZE = 128
_GRAPH_VERSION = 2


class _Pooled(torch.nn.Module):
    """Takes embeddings, not ids: the table is most of the weights, and a lookup gains nothing from int8."""

    def __init__(self, encoder: PreTrainedModel, pooling: str) -> None:
        super().__init__()
        self.encoder, self.pooling = encoder, pooling

    def forward(
        self, embedded: torch.Tensor, positions: torch.Tensor, owners: torch.Tensor, weights: torch.Tensor
    ) -> torch.Tensor:
        return pooled_vectors(self.encoder, self.pooling, embedded, positions, owners, weights)


def int8_encoder(checkpoint: Checkpoint, method: Method) -> EncodeBatch:
    require_extra("fast", "openvino", "nncf")
    # Both libraries fall back to a silent stub when their telemetry package cannot be imported.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    import openvino

    encoder, pooling = checkpoint.encoder.model, checkpoint.model.config.segment_pooling
    inputs = _inputs_for(encoder)
    key = digest(weights_digest(encoder), pooling, method, openvino.get_version(), _GRAPH_VERSION)
    folder = cache_folder("int8") / key
    with FileLock(f"{folder}.lock"):
        if not _is_whole(folder):
            logger.info("Converting the encoder to int8. This happens once for each model.")
            folder.mkdir(exist_ok=True)
            openvino.save_model(_convert(checkpoint, inputs, method), folder / "encoder.xml", compress_to_fp16=False)
            (folder / "checksum").write_text(_checksum(folder))
    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": _GROUP_SIZE,
        "INFERENCE_NUM_THREADS": torch.get_num_threads(),
        "ENABLE_CPU_PINNING": False,
        "CPU_RUNTIME_CACHE_CAPACITY": 512,
    }
    compiled = openvino.Core().compile_model(folder / "encoder.xml", "CPU", settings)
    request, turn = compiled.create_infer_request(), threading.Lock()

    def encode_batch(batch: Batch) -> torch.Tensor:
        with turn:
            return torch.from_numpy(request.infer(inputs(batch), share_inputs=True)[0][batch.slots])

    return encode_batch


def _inputs_for(encoder: PreTrainedModel) -> Inputs:
    embeddings = encoder.get_input_embeddings()
    table = embeddings.weight.detach().numpy() if type(embeddings) is torch.nn.Embedding else None

    def inputs(batch: Batch) -> list[np.ndarray]:
        # NumPy where possible: torch's threads keep spinning after an operation, on the cores that OpenVINO needs.
        embedded = embeddings(torch.from_numpy(batch.ids)).detach().numpy() if table is None else table[batch.ids]
        return [embedded, batch.positions, batch.owners, batch.weights]

    return inputs


def _convert(checkpoint: Checkpoint, inputs: Inputs, method: Method) -> "openvino.Model":
    import nncf
    import openvino

    encoder, config = checkpoint.encoder, checkpoint.model.config
    documents = encoder.tokenizer.encode_documents(_SAMPLE_SENTENCES.read_text(encoding="utf-8").splitlines())
    segments = [content for ids in documents for content in segment(ids, config)]
    samples = [inputs(batch) for batch in batches(segments, config, torch.device("cpu"))]
    example = inputs(next(batches([segments[0][:3], segments[0][:1]], config, torch.device("cpu"), may_pack=False)))
    shapes = [[-1, -1, example[0].shape[-1]], [-1, -1], [-1, -1], [-1, -1, -1]]
    pooled = _Pooled(encoder.model, config.segment_pooling).eval()
    nncf.set_log_level(logging.ERROR)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            contextlib.redirect_stdout(io.StringIO()),
            quiet(),
            torch.no_grad(),
        ):
            graph = openvino.convert_model(pooled, example_input=tuple(map(torch.from_numpy, example)), input=shapes)
            if method == "dynamic":
                return nncf.compress_weights(graph, mode=nncf.CompressWeightsMode.INT8_ASYM)
            return nncf.quantize(
                graph,
                nncf.Dataset(samples),
                subset_size=len(samples),
                model_type=nncf.ModelType.TRANSFORMER,
                ignored_scope=nncf.IgnoredScope(names=_last_products(graph)),
            )
    except Exception as error:
        problem = f"This encoder cannot be converted to int8 ({first_line(error)}). Use --speed exact."
        raise InputError(problem) from error


def _last_products(graph: "openvino.Model") -> list[str]:
    """Pooling stays in float32."""
    return [node.get_friendly_name() for node in graph.get_ordered_ops() if node.get_type_name() == "MatMul"][-1:]


def _checksum(folder: Path) -> str:
    return xxhash.xxh3_128_hexdigest((folder / "encoder.xml").read_bytes() + (folder / "encoder.bin").read_bytes())


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / "checksum").read_bytes() == _checksum(folder).encode()
    except OSError:
        return False
