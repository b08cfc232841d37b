"""The bundled encoder's enrichment: low-rank updates (LoRA) learned from labelled sentences."""

from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import set_seed

from ..data.examples import Examples, fingerprint, label_names
from ..inference import bundle
from ..storage import digest
from .building import new_classifier
from .fine_tuning import FineTuningTrainer
from .recipes import RECIPES
from .stage import arguments, run_stage
from .trainer import balanced_weights
from .tuning import History, token_rows

RANK, LEARNING_RATE, EPOCHS, BATCH_SIZE = 16, 1e-3, 2, 32


class _LowRank(nn.Module):
    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(torch.randn(RANK, frozen.in_features) / frozen.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, RANK))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return self.frozen(states) + nn.functional.linear(nn.functional.linear(states, self.down), self.up)


def learn_updates(
    train: Examples, development: Examples, folder: Path, encoder: Any = None, seed: int = 0
) -> tuple[dict[str, torch.Tensor], History]:
    """Updates for every linear layer of every block, in the form that `bundle.merge_updates` takes."""
    recipe = RECIPES["default"].with_settings({"segmentation": "head", "mixed_precision": True, "warmup": 0.1})
    set_seed(seed)
    model = new_classifier(encoder or str(bundle.base_folder()), label_names(train), **recipe.model_settings)
    encoder = model.longdoc.encoder.requires_grad_(False)
    for name, module in list(encoder.named_modules()):
        if isinstance(module, nn.Linear) and not name.startswith("pooler"):
            encoder.set_submodule(name, _LowRank(module))
        elif isinstance(module, nn.Dropout):
            module.p = 0.0
    rows = token_rows(model, train)
    trainer = FineTuningTrainer(
        model,
        arguments(
            folder / digest(fingerprint(train), seed),
            recipe,
            seed,
            BATCH_SIZE,
            learning_rate=LEARNING_RATE,
            num_train_epochs=EPOCHS,
            train_sampling_strategy="group_by_length",
            load_best_model_at_end=False,
        ),
        train_dataset=rows,
        eval_dataset=token_rows(model, development),
        class_weights=balanced_weights([row["label"] for row in rows], model.config.num_labels),
    )
    history = run_stage(trainer, "Enriching the encoder")
    updates = {name: own.detach().cpu().half() for name, own in encoder.named_parameters() if own.requires_grad}
    return updates, history
