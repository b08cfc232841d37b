"""The stages that a Trainer runs: enrichment, fine-tuning on documents or single windows, and a head on vectors."""

import logging
import math
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from transformers import set_seed

from ..checkpoints.identity import weights_digest
from ..checkpoints.pairs import Checkpoint
from ..data.examples import Examples, fingerprint, label_names
from ..data.splits import Split, stratified_folds
from ..errors import InputError
from ..model import LongDocConfig, LongDocTokenizer
from ..model.batching import token_budget
from ..model.modeling_longdoc import KEPT_BATCHES, LongDocPreTrainedModel
from ..model.segmentation import segment
from ..processes import hidden_launch, process_count
from ..runtimes.devices import best_device
from ..storage import Json, digest
from .building import copy_encoder, new_checkpoint, new_enrichment_model
from .recipes import Recipe
from .stage import History, arguments, run_stage
from .trainers.base import TrainingRow, balanced_weights
from .trainers.enrichment import EnrichmentTrainer
from .trainers.fine_tuning import FineTuningTrainer
from .trainers.head import HeadTrainer
from .vectors import VectorCache

logger = logging.getLogger(__name__)

# What the first stage of a window recipe does not depend on, so that recipes which differ only here share it.
_HEAD_ONLY = (
    *("name", "aggregation", "classifier_size", "lstm_size", "probe", "lexicon"),
    *("head_learning_rate", "head_batch_size", "head_epochs", "head_patience"),
)
_MOST_DEVELOPMENT_PARAGRAPHS = 2000
_MOST_EPOCHS, _MOST_HEAD_EPOCHS = 20, 100  # when a small set's schedule is stretched


@hidden_launch()
def enrich(checkpoint: Checkpoint, recipe: Recipe, paragraphs: Examples, folder: Path, seed: int) -> History:
    """`paragraphs` must already be free of leaks."""
    if len(paragraphs) < 10 or len(label_names(paragraphs)) < 2:
        raise InputError(
            f"Enrichment needs at least 10 paragraphs of two or more classes; {len(paragraphs)} remain "
            "once those of held-out documents are removed."
        )
    split = stratified_folds(paragraphs, max(10, len(paragraphs) // _MOST_DEVELOPMENT_PARAGRAPHS), seed)[0]
    set_seed(seed)
    joint = new_enrichment_model(recipe.encoder, label_names(paragraphs), segment_length=recipe.segment_length)
    rows = [token_rows(joint.config, joint.tokenizer, examples) for examples in split]
    place = folder / f"EnrichmentTrainer-{_encoder_stage_key(joint, recipe, split, seed)}"
    settings = {"num_train_epochs": recipe.enrichment_epochs, "metric_for_best_model": "perplexity"}
    trainer = _encoder_trainer(
        EnrichmentTrainer, joint, recipe, rows, place, seed, settings | {"greater_is_better": False}
    )
    history = run_stage(trainer, "Enrichment", recipe.enrichment_patience, baseline=True)
    copy_encoder(joint.masked_lm.base_model, checkpoint.encoder.model)
    return history


@hidden_launch()
def fine_tune(checkpoint: Checkpoint, recipe: Recipe, split: Split, folder: Path, seed: int) -> History:
    by_window, config = recipe.tuning == "windows", checkpoint.model.config
    if by_window:  # the same encoder under a linear layer
        set_seed(seed)
        linear = {"aggregation": "mean", "classifier_size": 0, "mention_token_id": config.mention_token_id}
        checkpoint = new_checkpoint(checkpoint.encoder, config.labels, recipe.model_settings | linear)
    model = checkpoint.model
    rows = [token_rows(model.config, checkpoint.encoder.tokenizer, examples, by_window) for examples in split]
    place = folder / f"FineTuningTrainer-{_encoder_stage_key(model, recipe, split, seed)}"
    enough = min(_MOST_EPOCHS, math.ceil(recipe.least_steps / math.ceil(len(rows[0]) / recipe.batch_size)))
    place, epochs = _schedule("Fine-tuning", place, recipe.epochs, enough)
    trainer = _encoder_trainer(FineTuningTrainer, model, recipe, rows, place, seed, {"num_train_epochs": epochs})
    return run_stage(trainer, "Fine-tuning")


@hidden_launch()
def train_head(cache: VectorCache, recipe: Recipe, split: Split, folder: Path, seed: int) -> History:
    model = cache.model
    train, development = (
        [
            TrainingRow(vectors=encoded.vectors, label=model.config.label2id[example.label])
            for example, encoded in zip(examples, cache.encode_examples(examples), strict=True)
        ]
        for examples in split
    )
    key = digest(recipe.distinctive_settings, weights_digest(model), *map(fingerprint, split), seed)
    enough = min(_MOST_HEAD_EPOCHS, math.ceil(recipe.head_least_steps / math.ceil(len(train) / recipe.head_batch_size)))
    place, epochs = _schedule("Training the head", folder / f"head-{key}", recipe.head_epochs, enough)
    settings: Json = {"learning_rate": recipe.head_learning_rate, "num_train_epochs": epochs}
    if recipe.head_patience:  # open-ended, as MultiEmo's: it stops on the loss, and has no last step to aim at
        settings |= {"metric_for_best_model": "loss", "lr_scheduler_type": "constant"}
    trainer = HeadTrainer(
        model,
        arguments(place, recipe, seed, _share_of(recipe.head_batch_size), settings),
        train_dataset=train,
        eval_dataset=development,
        class_weights=_class_weights(recipe, train, model.config),
    )
    return run_stage(trainer, "Training the head", recipe.head_patience)


def token_rows(
    config: LongDocConfig, tokenizer: LongDocTokenizer, examples: Examples, by_window: bool = False
) -> list[TrainingRow]:
    documents = tokenizer.encode_documents([str(one.document) for one in examples], [one.target for one in examples])
    rows = []
    for example, whole in zip(examples, documents, strict=True):
        parts = [[whole[0], *window, whole[-1]] for window in segment(whole, config)] if by_window else [whole]
        rows += [TrainingRow(input_ids=ids, label=config.label2id[example.label]) for ids in parts]
    return rows


def _schedule(stage: str, place: Path, epochs: int, enough: int) -> tuple[Path, int]:
    """A small set gets more epochs, in a folder of their own. A run that began on the plain schedule keeps to it."""
    if enough <= epochs or place.exists():
        return place, epochs
    logger.info(
        "%s: the paper's %s epochs are too few steps on so small a set, so it runs for %s. Set the epochs to choose.",
        *(stage, epochs, enough),
    )
    return place.with_name(f"{place.name}-{enough}"), enough


def _encoder_stage_key(model: LongDocPreTrainedModel, recipe: Recipe, split: Split, seed: int) -> str:
    plan = {name: value for name, value in recipe.distinctive_settings.items() if name not in _HEAD_ONLY}
    return digest(plan, weights_digest(model), [fingerprint(examples) for examples in split], seed)


def _encoder_trainer(
    kind: Callable[..., FineTuningTrainer],
    model: LongDocPreTrainedModel,
    recipe: Recipe,
    rows: list[list[TrainingRow]],
    place: Path,
    seed: int,
    settings: Json,
) -> FineTuningTrainer:
    (train, development), batch_size = rows, _share_of(recipe.batch_size)
    part = _part_that_fits(model.config, batch_size, train)
    settings = settings | {"learning_rate": recipe.learning_rate, "gradient_accumulation_steps": batch_size // part}
    return kind(
        model,
        arguments(place, recipe, seed, part, settings),
        train_dataset=train,
        eval_dataset=development,
        top_layers=recipe.top_layers,
        class_weights=_class_weights(recipe, train, model.config),
    )


def _share_of(batch_size: int) -> int:
    """A batch size is the total over all processes."""
    return -(-batch_size // process_count())


def _class_weights(recipe: Recipe, rows: list[TrainingRow], config: LongDocConfig) -> list[float] | None:
    return balanced_weights([int(row["label"]) for row in rows], config.num_labels) if recipe.balance_classes else None


def _part_that_fits(config: LongDocConfig, batch_size: int, rows: list[TrainingRow]) -> int:
    """The largest equal part of a batch whose activations are usually all kept.

    Accumulating parts gives the same gradient as the whole batch, without recomputing anything.
    """
    limit = config.segment_length if config.segmentation in ("head", "head_tail") else math.inf
    usual = fmean(min(len(row["input_ids"]), limit) for row in rows)
    most = max(1, int(KEPT_BATCHES * token_budget(config, best_device()) / max(1, usual)))
    return max(part for part in range(1, min(most, batch_size) + 1) if batch_size % part == 0)
