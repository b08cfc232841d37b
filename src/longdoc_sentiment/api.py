"""`train`: from a user's data to a finished checkpoint with its card."""

import json
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from .data.examples import PARENT_COLUMNS, Example, label_names, read_splits, read_test_examples
from .data.sources import CORPORA, ReadOptions, dataset_configs, dataset_parts
from .errors import InputError, listed
from .evaluation.metrics import probability_scores
from .hub.checkpoints import save_checkpoint
from .inference import bundle
from .inference.classifier import Classifier
from .processes import is_main_process, wait_for_other_processes
from .storage import check_unused, exclusive
from .training.fitting import Fitted, Fitter, TrainingData
from .training.recipes import Recipe, get_recipe

UNFINISHED = "unfinished"


def train(
    data: Any,
    output: str | Path,
    recipe: str | Recipe = "default",
    *,
    text_column: str | Sequence[str] = (),
    label_column: str | Sequence[str] = (),
    labels: str | None = None,
    vector_column: str | None = None,
    encoding: str = "utf-8",
    development: Any = None,
    paragraphs: Any = None,
    languages: Sequence[str] = (),
    licence: str | None = None,
    seed: int = 0,
    overwrite: bool = False,
    **settings: Any,
) -> Classifier:
    """Trains on a file, corpus, dataset or data frame, and writes a checkpoint to `output`.

    `settings` replace fields of the recipe, as in `encoder="..."` or `epochs=5`. The development scores are in
    `classifier.model.config.training_run["scores"]`. After an interruption, the same call resumes.
    """
    folder, plan = Path(output), get_recipe(recipe, settings)
    check_unused(folder, overwrite, UNFINISHED)
    options = ReadOptions(_names(text_column), _names(label_column), labels, vector_column, encoding=encoding)
    training_data = read_training_data(data, options, development, paragraphs, plan.needs_paragraphs)
    with exclusive(folder / UNFINISHED, str(folder)):
        fitted = Fitter(folder / UNFINISHED).fit(plan, training_data, seed)
        about = {"languages": list(_names(languages)), "licence": licence, "seed": seed}
        fitted.model.config.training_run = about | describe_run(plan, fitted, training_data, data)
        wait_for_other_processes()
        if is_main_process():
            save_checkpoint(fitted.model, folder)
            shutil.rmtree(folder / UNFINISHED, ignore_errors=True)
    wait_for_other_processes()
    return Classifier(fitted.model)


def read_training_data(
    source: Any, options: ReadOptions, development: Any = None, paragraphs: Any = None, find_paragraphs: bool = False
) -> TrainingData:
    """A dataset keeps its own splits."""
    splits = read_splits(source, options)
    if "train" not in splits:
        raise InputError(f"The data has no train split, only {listed(splits)}. Name one as NAME:CONFIG:SPLIT.")
    options = replace(options, fold_column=None, columns_optional=True)
    if paragraphs is None and find_paragraphs and isinstance(source, str | Path):
        paragraphs = _own_paragraphs(source)
    return TrainingData(
        splits["train"],
        splits.get("validation", ()) if development is None else read_test_examples(development, options, "validation"),
        () if paragraphs is None else _read_paragraphs(paragraphs, options),
        splits.get("test", ()),
    )


def describe_run(recipe: Recipe, fitted: Fitted, data: TrainingData, source: Any) -> dict[str, Any]:
    """For the card. It names no path and quotes no text."""
    name = dataset_parts(source)[0] if isinstance(source, str | Path) else "the given data"
    is_on_hub = "/" in name and not Path(name).expanduser().exists()
    shown = name if is_on_hub or name in CORPORA else Path(name).resolve().name
    is_local = Path(recipe.encoder).exists() or fitted.model.longdoc.encoder is None
    base_model = None if is_local else bundle.BASE_MODEL if recipe.encoder == bundle.NAME else recipe.encoder
    scores = probability_scores(fitted.development_labels, fitted.development_probabilities, label_names(data.train))
    counts = Counter(example.label for example in data.train)
    run = {
        "recipe": asdict(recipe) | ({"encoder": "a local folder"} if is_local else {}),
        "base_model": base_model,
        "data": shown,
        "datasets": [name] if is_on_hub else [],
        "documents": {label: counts[label] for label in label_names(data.train)},
        "removed": fitted.removed,
        "history": fitted.history,
        "scores": [{"data": shown, "split": "development", **scores}],
    }
    return json.loads(json.dumps(run))


def _names(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _own_paragraphs(source: str | Path) -> str | None:
    """A dataset's config of labelled paragraphs or, failing that, of sentences."""
    name, config, _ = dataset_parts(source)
    configs = dataset_configs(name)
    sentences = [own.replace("_text", "_sentence") for own in ([config] if config else configs) if "_text" in own]
    return next((f"{name}:{own}" for own in ("paragraph", "sentence", *sentences[:1]) if own in configs), None)


def _read_paragraphs(source: Any, options: ReadOptions) -> list[Example]:
    splits = read_splits(source, options, PARENT_COLUMNS)
    return splits.get("train") or next(iter(splits.values()))
