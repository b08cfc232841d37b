"""`train`: from a user's data to a finished checkpoint with its card."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from huggingface_hub import try_to_load_from_cache

from . import __version__
from .checkpoints.bundled import bundled_model
from .checkpoints.cards import model_card
from .checkpoints.saving import save_checkpoint
from .classifier import Classifier
from .corpora.catalogue import CORPORA
from .data.documents import text_key
from .data.examples import PARENT_COLUMNS, Example, fingerprint, label_names
from .data.learned import LEARNED_FILE, read_learned, write_learned
from .data.options import ReadOptions, as_names
from .errors import InputError, listed
from .evaluation.metrics import gain, probability_scores
from .hub.metadata import checked_languages, checked_licence
from .processes import is_main_process, launched_together, wait_for_other_processes
from .sources.datasets import Data, dataset_configs, dataset_parts
from .sources.opening import Source, read_splits, read_test_examples
from .storage import Json, check_shared, check_unused, clear, exclusive, full_disk_named, read_cached_json
from .training.fitting import Fitted, Fitter, TrainingData, mentioning
from .training.recipes import Recipe, get_recipe

UNFINISHED = "unfinished"


def train(
    data: Source | Data,
    output: str | Path,
    recipe: str | Recipe = "default",
    *,
    model: str | Path | None = None,
    text_column: str | Sequence[str] = (),
    label_column: str | Sequence[str] = (),
    about_column: str | None = None,
    labels: str | None = None,
    vector_column: str | None = None,
    encoding: str = "utf-8",
    development: Source | Data | None = None,
    paragraphs: Source | Data | None = None,
    languages: Sequence[str] = (),
    licence: str | None = None,
    seed: int = 0,
    overwrite: bool = False,
    distributed: bool = False,
    **settings: object,
) -> Classifier:
    """Trains a model and writes its checkpoint. After an interruption, the same call resumes.

    Args:
        data: A file, folder, corpus, dataset, data frame or list of dicts.
        output: The checkpoint's folder.
        recipe: Its name, or a `Recipe`.
        model: The model that the default recipe refines, if the data has exactly its labels. By default, `bundled`.
        text_column, label_column: Only if they have unusual names. Several are joined, or averaged.
        about_column: Each row's target. The label is then the sentiment towards it.
        labels: What numbers mean: `"scores"`, `"classes"`, or a map such as `"0=negative,1=positive"`.
        vector_column: Sentence vectors made elsewhere, in place of text.
        encoding: Of text files without a byte-order mark.
        development: Held-out data. By default it is cut from `data`.
        paragraphs: Labelled paragraphs, for enrichment.
        languages, licence: For the card.
        seed: The same seed repeats a run.
        overwrite: Whether to replace what `output` holds.
        distributed: Whether every process of an `accelerate launch` makes this call, to train one model together.
        settings: Replace fields of the recipe, as in `encoder="..."` or `epochs=5`.

    Returns:
        The model. Its held-out scores are in `classifier.model.config.training_run["scores"]`.
    """
    folder, plan = Path(output), get_recipe(recipe, settings, None if model is None else str(model))
    details = {"languages": checked_languages(as_names(languages)), "licence": checked_licence(licence), "seed": seed}
    check_unused(folder, overwrite, UNFINISHED)
    options = ReadOptions(
        as_names(text_column), as_names(label_column), labels, vector_column, None, about_column, encoding
    )
    training_data = read_training_data(data, options, development, paragraphs, plan.needs_paragraphs)
    with launched_together(distributed):
        with exclusive(folder / UNFINISHED, str(folder)), full_disk_named(folder):
            check_shared(folder / UNFINISHED)
            fitted = Fitter(folder / UNFINISHED).fit(plan, training_data, seed)
            trained = fitted.checkpoint.model
            trained.config.training_run = details | describe_run(plan, fitted, training_data, data)
            wait_for_other_processes()
            if is_main_process():
                learned = read_learned(Path(plan.encoder, LEARNED_FILE))
                learned.update(text_key(one.document) for one in (*training_data.train, *training_data.development))
                card = model_card(trained.config, folder.resolve().name)
                save_checkpoint(trained, fitted.checkpoint.tokenizer, folder, card)
                write_learned(folder, learned)
            clear(folder / UNFINISHED)
        wait_for_other_processes()
        trained.name_or_path = str(folder.resolve())
        return Classifier(replace(fitted.checkpoint, name=str(folder)))


def read_training_data(
    source: Source | Data,
    options: ReadOptions,
    development: Source | Data | None = None,
    paragraphs: Source | Data | None = None,
    find_paragraphs: bool = False,
) -> TrainingData:
    """A dataset keeps its own splits."""
    if options.about_column and options.vector_column:
        raise InputError("A target is found in a text, so --about-column cannot go with --vector-column.")
    splits = read_splits(source, options)
    if "train" not in splits:
        raise InputError(f"The data has no train split, only {listed(splits)}. Name one as NAME:CONFIG:SPLIT.")
    options = replace(options, fold_column=None, columns_optional=True)
    if paragraphs is None and find_paragraphs and isinstance(source, str | Path):
        paragraphs = _own_paragraphs(source)
    held_out = (
        splits.get("validation", ()) if development is None else read_test_examples(development, options, "validation")
    )
    return TrainingData(
        mentioning(splits["train"]),
        mentioning(held_out),
        () if paragraphs is None else _read_paragraphs(paragraphs, replace(options, about_column=None)),
        mentioning(splits.get("test", ())),
    )


def describe_run(recipe: Recipe, fitted: Fitted, data: TrainingData, source: Source | Data) -> Json:
    """For the card. It names no path and quotes no text."""
    name = dataset_parts(source)[0] if isinstance(source, str | Path) else "the given data"
    is_on_hub = "/" in name and not Path(name).expanduser().exists() and "*" not in name
    shown = name if is_on_hub or name in CORPORA else Path(name).resolve().name
    labels, counts = label_names(data.train), Counter(example.label for example in data.train)
    scores = probability_scores(fitted.held_out_labels, fitted.held_out_probabilities, labels)
    origin = _origin(recipe, fitted)
    against_start = None
    if fitted.start_probabilities is not None:
        before, after = (
            [labels[index] for index in probabilities.argmax(axis=1)]
            for probabilities in (fitted.start_probabilities, fitted.held_out_probabilities)
        )
        against_start = {"model": origin["encoder"], **gain(fitted.held_out_labels, before, after)}
    run = {
        "version": __version__,
        "recipe": asdict(recipe) | {"encoder": origin.pop("encoder")},
        **origin,
        "data": shown,
        "data_digest": fingerprint([*data.train, *data.development, *data.paragraphs]),
        "datasets": [name] if is_on_hub else [],
        "documents": {label: counts[label] for label in labels},
        "removed": fitted.removed,
        "history": fitted.history,
        "scores": [{"data": shown, "split": "development", **scores}],
        "against_start": against_start,
    }
    return json.loads(json.dumps(run))


def _origin(recipe: Recipe, fitted: Fitted) -> Json:
    """Where the encoder came from."""
    if bundled := bundled_model(recipe.encoder) if fitted.checkpoint.tokenizer else None:
        return {"encoder": recipe.encoder, "base_model": bundled.base_model, "base_revision": bundled.revision}
    if fitted.checkpoint.tokenizer is None or Path(recipe.encoder).exists():
        inherited = read_cached_json(Path(recipe.encoder, "config.json")) or {}
        earlier = inherited.get("training_run") or {}
        return {"encoder": "a local folder"} | {name: earlier.get(name) for name in ("base_model", "base_revision")}
    cached = try_to_load_from_cache(recipe.encoder, "config.json")  # in a folder that is named by its revision
    revision = Path(cached).parent.name if isinstance(cached, str) else None
    return {"encoder": recipe.encoder, "base_model": recipe.encoder, "base_revision": revision}


def _own_paragraphs(source: Source) -> str | None:
    """A dataset's config of labelled paragraphs or, failing that, of sentences."""
    name, config, _ = dataset_parts(source)
    configs = dataset_configs(name)
    sentences = [texts.replace("_text", "_sentence") for texts in ([config] if config else configs) if "_text" in texts]
    return next((f"{name}:{level}" for level in ("paragraph", "sentence", *sentences[:1]) if level in configs), None)


def _read_paragraphs(source: Source | Data, options: ReadOptions) -> list[Example]:
    splits = read_splits(source, options, PARENT_COLUMNS)
    return splits.get("train") or next(iter(splits.values()))
