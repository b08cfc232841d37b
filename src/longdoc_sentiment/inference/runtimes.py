"""The encoder at lower precision. Nothing else is swapped: segmentation and aggregation stay the model's own."""

from typing import Any

import torch

from ..errors import InputError
from ..model.batching import EncodeBatch, encode_segments
from ..model.segmentation import segment

SPEEDS = ("exact", "fast", "bulk")

LEAST_COSINE, MOST_PROBABILITY_SHIFT = 0.99, 0.05
# Model-written, in several scripts. Joined, they also make one long segment.
_CHECK_TEXTS = (
    "The factory will close in March, and four hundred people will lose their jobs.",
    "Podjetje je lani podvojilo dobiček in bo zaposlilo še petdeset ljudi.",
    "Die Sitzung des Gemeinderats beginnt am Montag um neun Uhr.",
    "Наводнение разрушило десятки домов, жители остались без света.",
    "El hospital celebra el éxito de su primer trasplante.",
    "新的图书馆今天开放，市民非常高兴。",
    "أعلنت الوزارة موعد الامتحانات النهائية.",
    "Nie polecam.",
)


def fast_runtime(model: Any) -> EncodeBatch:
    """int8 on a CPU, half precision on a GPU. It is refused if it disagrees with float32 on this machine."""
    if model.device.type == "cpu":
        from .int8 import int8_encoder

        encode_batch = int8_encoder(model)
    else:

        def encode_batch(ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
            with torch.autocast(model.device.type, torch.float16):
                return model.longdoc.encode_batch(ids, mask)

    check_agreement(model, encode_batch)
    return encode_batch


@torch.no_grad()
def check_agreement(model: Any, encode_batch: EncodeBatch) -> None:
    texts = [*_CHECK_TEXTS, " ".join(_CHECK_TEXTS).replace(".", ",")]
    documents = [segment(ids, model.config)[:1] for ids in model.tokenizer.encode_documents(texts)]
    exact, fast = (
        encode_segments([own for (own,) in documents], encode, model.config, model.device)
        for encode in (model.longdoc.encode_batch, encode_batch)
    )
    cosine = torch.cosine_similarity(exact, fast).min().item()
    wanted, found = (model.classify(vectors.split(1), documents).softmax(dim=-1) for vectors in (exact, fast))
    shift = (wanted - found).abs().max().item()
    if not (cosine >= LEAST_COSINE and shift <= MOST_PROBABILITY_SHIFT):  # also true of NaN
        raise InputError(
            f"At fast speed this model disagrees with itself on this machine (cosine {cosine:.3f}, and a probability "
            f"moved by {shift:.3f}; the limits are {LEAST_COSINE} and {MOST_PROBABILITY_SHIFT}). Use --speed exact."
        )
