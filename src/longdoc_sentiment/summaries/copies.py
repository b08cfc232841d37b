"""Wire copies: texts that share most of their phrases, found by MinHash in linear time."""

import string

import numpy as np
from rensa import RMinHash

from ..data.documents import words

LEAST_SIMILARITY = 0.6  # the share of two texts' four-word phrases that both have
_HASHES, _BAND = 64, 2
_MOST_CHARACTERS = 20_000
_PUNCTUATION = str.maketrans(dict.fromkeys(string.punctuation, " "))


def signature(text: str) -> bytes:
    text = text[:_MOST_CHARACTERS]
    found = text.lower().translate(_PUNCTUATION).split() if text.isascii() else words(text)
    phrases = list(map(" ".join, zip(found, found[1:], found[2:], found[3:], strict=False))) or [" ".join(found)]
    hashes = RMinHash(_HASHES, 0)
    hashes.update(phrases)
    return np.array(hashes.digest(), dtype=np.uint32).astype(np.uint16).tobytes()


def first_copies(signatures: bytes | bytearray, targets: np.ndarray) -> np.ndarray:
    """For each row, the first row that tells the same story about the same target."""
    hashes = np.frombuffer(signatures, np.uint16).reshape(-1, _HASHES)
    first = np.arange(len(hashes))
    for band in hashes.view(np.uint32).T:
        keys = band.astype(np.int64) | (targets.astype(np.int64) << 32)
        _, leaders, buckets = np.unique(keys, return_index=True, return_inverse=True)
        leader = leaders[buckets]
        for rows in np.array_split(np.flatnonzero(first[leader] != first), 1 + len(first) // 100_000):
            alike = rows[(hashes[rows] == hashes[leader[rows]]).mean(axis=1) >= LEAST_SIMILARITY]
            one, other = first[alike], first[leader[alike]]
            np.minimum.at(first, np.maximum(one, other), np.minimum(one, other))
        while (first != first[first]).any():
            first = first[first]
    return first
