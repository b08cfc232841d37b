"""Rebuilds the bundled models. Usage: python -m tools.bundle DATA WORK [MODEL...]

It needs a CPU with bfloat16. A round of training that `WORK` already holds is not run again.
"""

import logging
import sys
from dataclasses import dataclass
from pathlib import Path

import torch

from longdoc_sentiment.checkpoints.bundled import BUNDLED_MODELS, FOLDER, STUDENT, BundledModel
from longdoc_sentiment.checkpoints.cards import model_card

from .assembling import assemble, save_head, untaught
from .card import describe
from .encoder import Learner, Round, teach
from .lessons import Library
from .student import student_lessons, teach_student
from .weighting import fit_weighting


@dataclass(frozen=True)
class Schedule:
    frozen_layers: int
    rounds: tuple[Round, Round]  # the second goes on from the first


# `small` comes first, because it is quick enough to give both students their lessons.
SCHEDULES = {
    "small": Schedule(0, (Round((0, 1), 1e-3, agreement_weight=1), Round((2,), 8e-4, agreement_weight=4))),
    "bundled": Schedule(2, (Round((0, 1), 6e-4, agreement_weight=1), Round((2,), 4e-4, agreement_weight=4))),
}


def learned_files(bundled: BundledModel, library: Library, work: Path) -> list[Path]:
    """What the encoder has learned after each round."""
    work.mkdir(parents=True, exist_ok=True)
    schedule, files = SCHEDULES[bundled.name], [work / "first.safetensors", work / "second.safetensors"]
    for index, (plan, file) in enumerate(zip(schedule.rounds, files, strict=True)):
        if not file.exists():
            start = untaught(bundled.base_encoder())
            torch.manual_seed(0)
            learner = Learner(start.encoder.model, start.model.config, schedule.frozen_layers)
            if index:
                learner.load(files[index - 1])
            teach(learner, start.encoder.tokenizer, library, plan)
            learner.save(file)
    return files


def main(data: Path, work: Path, names: list[str]) -> None:
    library, lessons = Library(data), None
    for name in names:
        bundled, folder = BUNDLED_MODELS[name], FOLDER / name
        checkpoint = assemble(bundled, learned_files(bundled, library, work / name), folder)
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
