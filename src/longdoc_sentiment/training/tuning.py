"""The stages of a recipe that change the encoder: enrichment, then fine-tuning on documents or on single windows."""

import math
from pathlib import Path
from statistics import fmean
from typing import Any

from transformers import set_seed

from ..data.examples import Examples, fingerprint, label_names
from ..data.splits import Split, stratified_folds
from ..errors import InputError
from ..inference.devices import best_device
from ..inference.loading import weights_digest
from ..model.batching import token_budget
from ..model.modeling_longdoc import KEPT_BATCHES
from ..model.segmentation import segment
from ..processes import process_count
from ..storage import digest
from .building import copy_encoder, new_classifier, new_enrichment_model
from .enrichment import EnrichmentTrainer
from .fine_tuning import FineTuningTrainer
from .recipes import Recipe
from .stage import arguments, run_stage
from .trainer import balanced_weights

History = list[dict[str, float]]

# What the first stage of a window recipe does not depend on, so that recipes which differ only here share it.
_HEAD_ONLY = ("name", "aggregation", "classifier_size", "lstm_size", "probe", "lexicon")
_MOST_DEVELOPMENT_PARAGRAPHS = 2000


def enrich(model: Any, recipe: Recipe, paragraphs: Examples, folder: Path, seed: int) -> History:
    """`paragraphs` must already be free of leaks."""
    if len(paragraphs) < 10 or len(label_names(paragraphs)) < 2:
        raise InputError(
            f"Enrichment needs at least 10 paragraphs of two or more classes; {len(paragraphs)} remain "
            "once those of held-out documents are removed."
        )
    split = stratified_folds(paragraphs, max(10, len(paragraphs) // _MOST_DEVELOPMENT_PARAGRAPHS), seed)[0]
    set_seed(seed)
    joint = new_enrichment_model(recipe.encoder, label_names(paragraphs), segment_length=recipe.segment_length)
    settings = {"num_train_epochs": recipe.enrichment_epochs, "metric_for_best_model": "perplexity"}
    trainer = _trainer(EnrichmentTrainer, joint, recipe, split, folder, seed, greater_is_better=False, **settings)
    history = run_stage(trainer, "Enrichment", recipe.enrichment_patience, baseline=True)
    copy_encoder(joint.masked_lm.base_model, model.longdoc.encoder)
    return history


def fine_tune(model: Any, recipe: Recipe, split: Split, folder: Path, seed: int) -> History:
    if recipe.tuning == "windows":  # the same encoder under a linear layer
        set_seed(seed)
        settings = {**recipe.model_settings, "aggregation": "mean", "classifier_size": 0}
        model = new_classifier((model.longdoc.encoder, model.tokenizer), list(model.config.label2id), **settings)
    trainer = _trainer(FineTuningTrainer, model, recipe, split, folder, seed, num_train_epochs=recipe.epochs)
    return run_stage(trainer, "Fine-tuning")


def _trainer(kind: type, model: Any, recipe: Recipe, split: Split, folder: Path, seed: int, **settings: Any) -> Any:
    by_window = kind is FineTuningTrainer and recipe.tuning == "windows"
    train, development = (token_rows(model, examples, by_window) for examples in split)
    plan = {
        name: value
        for name, value in recipe.distinctive_settings.items()
        if name not in _HEAD_ONLY and "head_" not in name
    }
    key = digest(plan, weights_digest(model), [fingerprint(examples) for examples in split], seed)
    weights = balanced_weights([row["label"] for row in train], model.config.num_labels)
    batch_size = -(-recipe.batch_size // process_count())
    part = _part_that_fits(model, batch_size, train)
    return kind(
        model,
        arguments(
            folder / f"{kind.__name__}-{key}",
            recipe,
            seed,
            part,
            learning_rate=recipe.learning_rate,
            gradient_accumulation_steps=batch_size // part,
            **settings,
        ),
        train_dataset=train,
        eval_dataset=development,
        top_layers=recipe.top_layers,
        class_weights=weights if recipe.balance_classes else None,
    )


def _part_that_fits(model: Any, batch_size: int, rows: list[dict[str, Any]]) -> int:
    """The largest equal part of a batch whose activations are usually all kept.

    Accumulating parts gives the same gradient as the whole batch, without recomputing anything.
    """
    config = model.config
    limit = config.segment_length if config.segmentation.startswith("head") else math.inf
    usual = fmean(min(len(row["input_ids"]), limit) for row in rows)
    most = max(1, int(KEPT_BATCHES * token_budget(config, best_device()) / max(1, usual)))
    return max(part for part in range(1, min(most, batch_size) + 1) if batch_size % part == 0)


def token_rows(model: Any, examples: Examples, by_window: bool = False) -> list[dict[str, Any]]:
    config = model.config
    documents = model.tokenizer.encode_documents([example.document for example in examples])
    return [
        {"input_ids": ids, "label": config.label2id[example.label]}
        for example, whole in zip(examples, documents, strict=True)
        for ids in ([[whole[0], *window, whole[-1]] for window in segment(whole, config)] if by_window else [whole])
    ]
