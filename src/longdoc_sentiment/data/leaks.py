"""Keeps paragraphs of held-out documents out of enrichment."""

import logging

import ahocorasick

from .documents import words
from .examples import Example, Examples

logger = logging.getLogger(__name__)


def without_leaks(paragraphs: Examples, held_out: Examples, relatives: Examples = ()) -> list[Example]:
    """Drops paragraphs whose words appear, in order, inside a held-out document, or that have a relative's id.

    `relatives` are the held-out documents of the paragraphs' own corpus. Another corpus's ids mean nothing here.
    """
    ids = {example.document_id for example in relatives} - {None}
    phrases = [_phrase(paragraph) for paragraph in paragraphs]
    contained = _contained(set(phrases) - {"  "}, held_out)
    kept = [
        paragraph
        for paragraph, phrase in zip(paragraphs, phrases, strict=True)
        if paragraph.document_id not in ids and phrase not in contained
    ]
    removed, total = len(paragraphs) - len(kept), len(paragraphs)
    logger.info("Removed %s of %s paragraphs that belong to held-out documents.", f"{removed:,}", f"{total:,}")
    return kept


def _phrase(example: Example) -> str:
    return f" {' '.join(words(str(example.document)))} "


def _contained(phrases: set[str], documents: Examples) -> set[str]:
    """One pass over the documents finds the opening of every phrase, and only there is the whole one compared."""
    by_opening: dict[str, dict[int, set[str]]] = {}
    for phrase in phrases:
        by_opening.setdefault(phrase[:32], {}).setdefault(len(phrase), set()).add(phrase)
    if not by_opening:
        return set()
    openings = ahocorasick.Automaton()
    for opening in by_opening:
        openings.add_word(opening, opening)
    openings.make_automaton()
    found = set()
    for text in map(_phrase, documents):
        for last, opening in openings.iter(text):
            start = last + 1 - len(opening)
            for length, candidates in by_opening[opening].items():
                if text[start : start + length] in candidates:
                    found.add(text[start : start + length])
    return found
