"""Runs one Trainer for `train` and `crossval`: it keeps the best epoch, resumes, and is never run twice."""

import json
import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import torch
from accelerate import Accelerator
from safetensors.torch import load_model, save_model
from transformers import (
    EarlyStoppingCallback,
    PrinterCallback,
    Trainer,
    TrainerCallback,
    TrainerControl,
    TrainerState,
    TrainingArguments,
)

from .. import progress
from ..checkpoints.quiet import quiet
from ..processes import process_count
from ..runtimes.devices import best_device, mixed_precision
from ..storage import Json, whole_file
from .recipes import Recipe

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_CHECKPOINTS = 600
_MOST_EPOCHS_LOGGED = 20  # beyond that, every tenth
History = list[dict[str, float]]  # the development scores of each evaluation


def arguments(folder: Path, recipe: Recipe, seed: int, batch_size: int, settings: Json) -> TrainingArguments:
    device = best_device()
    precision = mixed_precision(device) if recipe.mixed_precision else None
    defaults = {
        "per_device_train_batch_size": batch_size,
        "per_device_eval_batch_size": batch_size,
        "weight_decay": recipe.weight_decay,
        "warmup_steps": recipe.warmup,
        "eval_strategy": "epoch",
        "save_strategy": "epoch",
        "logging_strategy": "no",
        "metric_for_best_model": "macro_f1",
        "load_best_model_at_end": True,
        "restore_callback_states_from_checkpoint": True,
        "save_total_limit": 2,
        "bf16": precision == torch.bfloat16,
        "fp16": precision == torch.float16,
        "use_cpu": device.type == "cpu",
        "ddp_backend": "gloo" if process_count() > 1 and device.type == "cpu" else None,
        "ddp_find_unused_parameters": False,
        "dataloader_pin_memory": False,
        "disable_tqdm": True,
    }
    result = TrainingArguments(str(folder), seed=seed, **{**defaults, **settings})
    result._n_gpu = min(result.n_gpu, 1)  # several GPUs go through `accelerate launch`, never through DataParallel
    return result


def run_stage(trainer: Trainer, description: str, patience: int = 0, baseline: bool = False) -> History:
    """Leaves the best weights in `trainer.model`, and returns the development scores of each evaluation.

    With `baseline`, the first scores are those before any training.
    """
    folder = Path(trainer.args.output_dir)
    weights, scores = folder / "finished.safetensors", folder / "scores.json"
    trainer.remove_callback(PrinterCallback)
    if weights.exists():
        with _on_cpu(trainer.model) as model:
            load_model(model, weights)
        return json.loads(scores.read_text())

    resumed = _last_whole_checkpoint(folder)
    if resumed:
        logger.info("%s: resuming from step %s.", description, resumed.name.split("-")[-1])
    if patience:
        trainer.add_callback(EarlyStoppingCallback(patience))
    trainer.args.eval_on_start = baseline and not resumed
    with quiet(), ExitStack() as stack:
        trainer.add_callback(_ProgressAndTimedSaves(description, stack, trainer.accelerator))
        trainer.train(resume_from_checkpoint=resumed and str(resumed))
    history = [
        {name.removeprefix("eval_"): value for name, value in entry.items() if not _is_timing(name)}
        for entry in trainer.state.log_history
        if "eval_loss" in entry
    ]
    trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False).zero_grad()  # also removes autocast
    trainer.accelerator.wait_for_everyone()
    if trainer.is_world_process_zero():
        scores.write_text(json.dumps(history))
        with whole_file(weights) as temporary, _on_cpu(trainer.model) as model:
            save_model(model, str(temporary))
        for checkpoint in folder.glob("checkpoint-*"):
            shutil.rmtree(checkpoint)
    trainer.accelerator.wait_for_everyone()
    return history


@contextmanager
def _on_cpu(model: torch.nn.Module) -> Iterator[torch.nn.Module]:
    """On a GPU, cuDNN keeps an LSTM's weights in one buffer, which safetensors refuses to save or to fill."""
    device = next(model.parameters()).device
    yield model.cpu()
    model.to(device)


def _is_timing(name: str) -> bool:
    return name.endswith(("_runtime", "_per_second", "_time"))


def _last_whole_checkpoint(folder: Path) -> Path | None:
    """Trainer writes its state last, so a checkpoint whose state can be read is whole."""
    for checkpoint in sorted(folder.glob("checkpoint-*"), key=lambda path: -int(path.name.split("-")[-1])):
        try:
            json.loads((checkpoint / "trainer_state.json").read_text())
        except (OSError, ValueError):
            continue
        return checkpoint
    return None


class _ProgressAndTimedSaves(TrainerCallback):
    """Reports progress, and saves within an epoch when epochs are long."""

    def __init__(self, description: str, stack: ExitStack, accelerator: Accelerator) -> None:
        self.description, self.stack, self.accelerator = description, stack, accelerator
        self.saved_at = time.monotonic()

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: object
    ) -> None:
        self.advance = self.stack.enter_context(progress.task(self.description, state.max_steps - state.global_step))

    def on_step_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: object
    ) -> None:
        self.advance(1)
        is_due = torch.tensor(time.monotonic() - self.saved_at > SECONDS_BETWEEN_CHECKPOINTS, device=args.device)
        # Every process must agree. At an epoch's end, the save must wait for the evaluation that follows.
        if self.accelerator.reduce(is_due.float(), "sum") > 0 and state.epoch % 1:
            control.should_save = True

    def on_save(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: object) -> None:
        self.saved_at = time.monotonic()

    def on_evaluate(
        self,
        args: TrainingArguments,
        state: TrainerState,
        control: TrainerControl,
        metrics: dict[str, float],
        **kwargs: object,
    ) -> None:
        if args.num_train_epochs <= _MOST_EPOCHS_LOGGED or round(state.epoch or 0) % 10 == 0:
            shown = [
                (name, metrics.get(f"eval_{name}")) for name in ("loss", "macro_f1", "perplexity", "sentiment_loss")
            ]
            text = ", ".join(f"{name} {value:.3f}" for name, value in shown if value is not None)
            logger.info("%s, epoch %g: development %s", self.description, round(state.epoch or 0, 2), text)
