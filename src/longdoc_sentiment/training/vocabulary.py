"""Chooses the lexicon's tokens and their inverse document frequencies."""

from collections.abc import Sequence

import numpy as np
import torch

from ..model.lexicon import Lexicon, token_counts
from .vectors import Encoded


def build_lexicon(documents: Sequence[Encoded], labels: int) -> Lexicon | None:
    """From the tokens that occur in at least two documents, if there are any."""
    counted = [token_counts(document.segments) for document in documents]
    ids, frequency = np.unique(np.concatenate([tokens for tokens, _ in counted]), return_counts=True)
    known = frequency >= 2
    if not known.any():
        return None
    idf = np.log((1 + len(documents)) / (1 + np.append(frequency[known], 0))) + 1

    def known_share(tokens: np.ndarray, counts: np.ndarray) -> float:
        """As if the document were new: its own occurrence of a token does not count."""
        others = frequency[np.searchsorted(ids, tokens)] - 1
        weights = ((1 + np.log(counts)) * (np.log(len(documents) / (1 + others * (others >= 2))) + 1)) ** 2
        return weights[others >= 2].sum() / max(weights.sum(), 1e-9)

    lexicon = Lexicon(int(known.sum()), labels)
    lexicon.token_ids, lexicon.idf = torch.from_numpy(ids[known]), torch.from_numpy(idf).float()
    lexicon.familiar_share.fill_(max(0.1, np.quantile([known_share(*counts) for counts in counted], 0.1)))
    return lexicon
