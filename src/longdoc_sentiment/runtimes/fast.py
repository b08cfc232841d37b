"""The encoder at lower precision. Nothing else is swapped: segmentation and aggregation stay the model's own."""

from collections.abc import Iterable

import torch

from ..checkpoints.pairs import Checkpoint
from ..errors import InputError
from ..model.batching import Batch, EncodeBatch, encode_segments
from ..model.segmentation import segment
from . import int8

LEAST_COSINE, MOST_PROBABILITY_SHIFT = 0.99, 0.05
_BASE_WIDTH = 768  # such encoders have large outliers: static scales change three labels in a hundred
# Model-written, in several scripts. The last is too long to be packed. Each keeps to one language, because mBERT's
# vector for a mixture is so unsteady that any rounding moves it.
_CHECK_TEXTS = (
    "The factory will close in March, and four hundred people will lose their jobs.",
    "Podjetje je lani podvojilo dobiček in bo zaposlilo še petdeset ljudi.",
    "Die Sitzung des Gemeinderats beginnt am Montag um neun Uhr.",
    "Наводнение разрушило десятки домов, жители остались без света.",
    "El hospital celebra el éxito de su primer trasplante.",
    "新的图书馆今天开放，市民非常高兴。",
    "أعلنت الوزارة موعد الامتحانات النهائية.",
    "Nie polecam.",
    "The council met on Tuesday to discuss the harbour, where storms have twice broken the sea wall since autumn, and "
    "heard from fishermen who cannot land their catch, from shopkeepers whose cellars were flooded, and from engineers "
    "who said that a lasting repair would take three years and cost more than the town collects in taxes, although the "
    "mayor, who had spent the morning with the regional governor, told the meeting that a grant was likely to cover "
    "half of the bill, that work on a temporary barrier would begin within a month, and that the ferry, which carries "
    "most of the island's visitors and nearly all of its food, would keep running from the old pier until the summer, "
    "when the council is to vote on a loan for the rest.",
)


class FastRuntime:
    """int8 on a CPU, half precision on a GPU. It is refused if it disagrees with float32 on this machine."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self._sampled_weights = self._sample_weights()
        candidates: Iterable[EncodeBatch]
        if checkpoint.model.device.type != "cpu":
            candidates = [self._in_half_precision]
        else:
            suits_static = checkpoint.model.config.packs and checkpoint.encoder.model.config.hidden_size < _BASE_WIDTH
            methods: list[int8.Method] = ["static", "dynamic"] if suits_static else ["dynamic"]
            candidates = (int8.int8_encoder(checkpoint, method) for method in methods)
        for candidate in candidates:
            cosine, shift = _disagreement(checkpoint, candidate)
            if cosine >= LEAST_COSINE and shift <= MOST_PROBABILITY_SHIFT:
                self.encode_batch = candidate
                return
        raise InputError(
            f"At fast speed this model disagrees with itself on this machine (cosine {cosine:.3f}, and a probability "
            f"moved by {shift:.3f}; the limits are {LEAST_COSINE} and {MOST_PROBABILITY_SHIFT}). Use --speed exact."
        )

    @property
    def is_stale(self) -> bool:
        """Whether the encoder was trained further since it was converted."""
        return not torch.equal(self._sampled_weights, self._sample_weights())

    def _sample_weights(self) -> torch.Tensor:
        parameters = self.checkpoint.encoder.model.parameters()
        return torch.cat([weights.detach().reshape(-1)[-8:] for weights in parameters]).cpu()

    def _in_half_precision(self, batch: Batch) -> torch.Tensor:
        with torch.autocast(self.checkpoint.model.device.type, torch.float16):
            return self.checkpoint.model.longdoc.encode_batch(batch)


@torch.no_grad()
def _disagreement(checkpoint: Checkpoint, encode_batch: EncodeBatch) -> tuple[float, float]:
    """The least cosine between a vector and float32's, and the most that a probability moves."""
    model, tokenizer = checkpoint.model, checkpoint.encoder.tokenizer
    segments = [segment(ids, model.config)[0] for ids in tokenizer.encode_documents(_CHECK_TEXTS)]
    exact = encode_segments(segments, model.longdoc.encode_batch, model.config, model.device)
    fast = encode_segments(segments, encode_batch, model.config, model.device)
    documents = [[content] for content in segments]
    wanted, found = (model.classify(vectors.split(1), documents).softmax(dim=-1) for vectors in (exact, fast))
    # A stock classifier's vectors are its logits, whose direction means nothing when they are near zero.
    cosine = 1.0 if model.config.segment_pooling == "logits" else torch.cosine_similarity(exact, fast).min().item()
    return cosine, (wanted - found).abs().max().item()
