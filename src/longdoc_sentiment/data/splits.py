"""Folds and development splits. Identical texts always stay on one side."""

import logging
import warnings
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..errors import InputError, listed
from .examples import Example, Examples
from .labels import ordered

logger = logging.getLogger(__name__)

Split = tuple[list[Example], list[Example]]  # the rest, and the part held out

_SPLIT_ALIASES = {"dev": "validation", "development": "validation", "val": "validation", "valid": "validation"}


def split_name(name: object) -> str:
    return _SPLIT_ALIASES.get(str(name).lower(), str(name))


def distinct_per_class(examples: Examples) -> Counter[str]:
    return Counter(label for label, _ in {(example.label, example.identity) for example in examples})


def check_classes(examples: Examples, least: int, purpose: str) -> None:
    counts = distinct_per_class(examples)
    if len(counts) < 2:
        raise InputError(f"Training needs at least two classes, but the only label is {listed(counts)}.")
    if small := [f"{name} ({counts[name]})" for name in ordered(counts) if counts[name] < least]:
        raise InputError(
            f"Each class needs at least {least} different documents {purpose}. Too small: {listed(small)}. "
            "Add documents, remove those rows, or merge classes with --labels OLD=NEW."
        )


def stratified_folds(examples: Examples, count: int, seed: int) -> list[Split]:
    return _splits(examples, fold_numbers(examples, count, seed))


def fold_numbers(examples: Examples, count: int, seed: int) -> list[int]:
    """Each class is shuffled and dealt round the folds. A text with conflicting labels is dealt by its first."""
    first_labels: dict[str, str] = {}
    for example in examples:
        first_labels.setdefault(example.identity, example.label)
    identities, labels = list(first_labels), list(first_labels.values())
    from sklearn.model_selection import StratifiedKFold

    if (largest := max(Counter(labels).values())) < 2:
        raise InputError("Holding out documents needs at least two different ones with the same label.")
    count = max(2, min(count, largest))
    with warnings.catch_warnings(action="ignore"):  # a class smaller than `count` is simply absent from some folds
        parts = list(StratifiedKFold(count, shuffle=True, random_state=seed).split(identities, labels))
    fold_of = {identities[index]: fold for fold, (_, held) in enumerate(parts) for index in held}
    return [fold_of[example.identity] for example in examples]


def contiguous_folds(examples: Examples, count: int) -> list[Split]:
    """In file order, as Pelicon et al. cut theirs."""
    return _splits(examples, (np.arange(len(examples)) * count // len(examples)).tolist())


def given_folds(examples: Examples) -> list[Split]:
    names = ordered(str(example.fold) for example in examples)
    if len(names) < 2:
        raise InputError("The fold column has only one value; cross-validation needs at least two.")
    return _splits(examples, [names.index(str(example.fold)) for example in examples])


def without_copies(examples: Examples, held_out: Examples) -> list[Example]:
    identities = {example.identity for example in held_out}
    kept = [example for example in examples if example.identity not in identities]
    if len(kept) < len(examples):
        logger.info("Removed %s rows whose text is also held out.", f"{len(examples) - len(kept):,}")
    return kept


def _splits(examples: Examples, folds: Sequence[int]) -> list[Split]:
    splits = []
    for fold in sorted(set(folds)):
        held = [example for example, its_fold in zip(examples, folds, strict=True) if its_fold == fold]
        rest = [example for example, its_fold in zip(examples, folds, strict=True) if its_fold != fold]
        splits.append((without_copies(rest, held), held))
    return splits
