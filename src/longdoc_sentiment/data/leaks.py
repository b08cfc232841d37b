"""Keeps paragraphs of held-out documents out of enrichment."""

import logging
from itertools import pairwise

from .documents import words
from .examples import Example, Examples

logger = logging.getLogger(__name__)


def without_leaks(paragraphs: Examples, held_out: Examples) -> list[Example]:
    """Drops paragraphs that have a held-out document's id, or whose words appear, in order, inside one."""
    ids = {example.document_id for example in held_out} - {None}
    documents = [words(str(example.document)) for example in held_out]
    haystack = "\n".join(f" {' '.join(document)} " for document in documents)
    pairs = {pair for document in documents for pair in pairwise(document)}

    def is_leak(paragraph: Example) -> bool:
        if paragraph.document_id in ids:
            return True
        own = words(str(paragraph.document))
        # Nearly every other paragraph fails the cheap test of word pairs, which saves the search.
        return bool(own) and pairs.issuperset(pairwise(own)) and f" {' '.join(own)} " in haystack

    kept = [paragraph for paragraph in paragraphs if not is_leak(paragraph)]
    removed, total = len(paragraphs) - len(kept), len(paragraphs)
    logger.info("Removed %s of %s paragraphs that belong to held-out documents.", f"{removed:,}", f"{total:,}")
    return kept
