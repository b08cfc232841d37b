"""Rebuilds the bundled models. Usage: python -m tools.bundle DATA WORK [MODEL...]

It needs a CPU with bfloat16. An encoder that `WORK` already holds is not trained again.
"""

import logging
import sys
from pathlib import Path

import torch

from longdoc_sentiment.checkpoints.bundled import BUNDLED_MODELS, FOLDER, STUDENT, BundledModel
from longdoc_sentiment.checkpoints.cards import model_card

from .assembling import assemble, save_head, untaught
from .card import describe
from .encoder import Learner, Schedule, teach
from .lessons import Library
from .student import student_lessons, teach_student
from .weighting import fit_weighting

# `small` comes first, because it is quick enough to give both students their lessons.
SCHEDULES = {"small": Schedule(1e-3, frozen_layers=0), "bundled": Schedule(6e-4, frozen_layers=2)}


def learned_file(bundled: BundledModel, library: Library, work: Path) -> Path:
    if not (work / "learned.safetensors").exists():
        work.mkdir(parents=True, exist_ok=True)
        schedule, start = SCHEDULES[bundled.name], untaught(bundled.base_encoder())
        torch.manual_seed(schedule.seed)
        learner = Learner(start.encoder.model, start.model.config, schedule.frozen_layers)
        teach(learner, start.encoder.tokenizer, library, schedule, work)
    return work / "learned.safetensors"


def main(data: Path, work: Path, names: list[str]) -> None:
    library, lessons = Library(data), None
    for name in names:
        bundled, folder = BUNDLED_MODELS[name], FOLDER / name
        checkpoint = assemble(bundled, learned_file(bundled, library, work / name), folder)
        fit_weighting(checkpoint, data)
        checkpoint.model.config.training_run = run = describe(bundled, checkpoint, data)
        save_head(checkpoint, run, folder)
        (folder / "README.md").write_text(model_card(checkpoint.model.config, name, source="DIR"), encoding="utf-8")
        lessons = lessons or student_lessons(BUNDLED_MODELS["small"].load(), library)
        teach_student(checkpoint, lessons, folder / STUDENT)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger(__package__).setLevel(logging.INFO)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:] or list(SCHEDULES))
