"""Rebuilds the bundled model from data files."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from safetensors.torch import save_file

from .api import describe_run
from .data.examples import read_test_examples
from .data.sources import ReadOptions
from .evaluation.metrics import probability_scores
from .hub.cards import model_card
from .inference import bundle
from .inference.loading import loading
from .storage import write_text
from .templates import HUB_CARDS
from .training.fitting import Fitter, TrainingData
from .training.low_rank import learn_updates
from .training.recipes import RECIPES

SLOVENE = "SentiNews sample (Slovene news)"


def rebuild_encoder(sentences: Path, development: Path, folder: Path) -> None:
    train, held_out = (read_test_examples(path, ReadOptions()) for path in (sentences, development))
    with tempfile.TemporaryDirectory() as work:
        updates, _ = learn_updates(train, held_out, Path(work))
    folder.mkdir(parents=True, exist_ok=True)
    save_file(updates, folder / bundle.UPDATES)


def rebuild_head(documents: Path, sentences: Path, tests: Sequence[tuple[str, Path]], folder: Path) -> None:
    """The default recipe on the encoder in `folder`, with the English sentences to steady it on short texts.

    Each named test is scored for the card, and changes nothing.
    """
    slovene, english = (read_test_examples(path, ReadOptions()) for path in (documents, sentences))
    recipe, data = RECIPES["default"], TrainingData(slovene, sentences=english)
    with tempfile.TemporaryDirectory() as work:
        fitter = Fitter(Path(work))
        with loading(bundle.NAME):
            fitter.frozen_encoders[recipe.encoder, False] = bundle.enriched_encoder(folder)
        fitted = fitter.fit(recipe, data)
    model = fitted.model
    run: dict[str, Any] = describe_run(recipe, fitted, data, SLOVENE) | {
        "languages": ["sl", "en"],
        "licence": "cc-by-sa-4.0",
        "seed": 0,
    }
    run["notes"] = (HUB_CARDS / "bundled_model.md").read_text(encoding="utf-8").strip()
    for name, path in tests:
        examples = read_test_examples(path, ReadOptions())
        probabilities = fitted.probabilities([example.document for example in examples])
        scores = probability_scores([example.label for example in examples], probabilities, list(model.config.label2id))
        run["scores"].append({"data": name, "split": "test", **scores})
    model.config.training_run = run
    write_text(folder / "README.md", model_card(model.config, "The bundled model", source="DIR"))
    model.longdoc.encoder = model.config.encoder_config = None
    model.config.to_json_file(folder / "config.json")
    save_file(model.state_dict(), folder / bundle.HEAD)
