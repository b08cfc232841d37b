"""Classifies a whole source into an output, in flat memory. A run into a file survives any interruption."""

import json
import logging
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from ..data.documents import cell_of
from ..data.survey import Survey
from ..data.table import Row, unused_name
from ..data.writers import check_fits, output_format, write_rows
from ..errors import InputError
from ..processes import from_all_processes, is_main_process
from ..storage import exclusive, whole_file
from .classifier import Classifier
from .journal import Journal
from .loading import weights_digest
from .prediction import Prediction, output_columns

logger = logging.getLogger(__name__)

RUN_FORMAT = 1  # of the journal in OUTPUT.partial
_ADVISE_AFTER_SECONDS, _LONG_RUN_HOURS = 15, 1.0


@dataclass
class Job:
    classifier: Classifier
    survey: Survey
    evidence: bool = False
    observe: Callable[[Row, Prediction], None] = lambda row, prediction: None
    labels: Counter[str | None] = field(default_factory=Counter)  # None counts the rows with an error
    answered_by: Counter[str | None] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        added = output_columns(self.classifier.labels, self.classifier.speed == "bulk", self.evidence)
        self.names = {name: unused_name(name, self.survey.table.columns) for name in added}
        self.types = self.survey.types | {self.names[name]: kind for name, kind in added.items()}
        for name, ours in self.names.items():
            if name != ours:
                logger.warning("The input already has a column %r, so the new one is named %r.", name, ours)

    def results(self) -> Iterator[tuple[Row, Prediction]]:
        """Each row with its prediction, as soon as it is known. Nothing is kept."""
        with closing(Journal()) as journal:
            predictions = (own for chunk in self._work(journal) for own in chunk.values())
            yield from self._paired(predictions)

    def to_standard_output(self, kind: str) -> None:
        rows = self._merged(self.results())
        if is_main_process():
            write_rows(sys.stdout.buffer, kind, self.types, rows)
        for _ in rows:  # the other processes work, and write nothing
            pass

    def to_file(self, output: Path, restart: bool = False) -> None:
        kind, folder = output_format(output), output.resolve().with_name(f"{output.resolve().name}.partial")
        check_fits(kind, self.survey)
        with exclusive(folder, str(output)):
            path = folder / "journal.sqlite"
            if restart and is_main_process():
                path.unlink(missing_ok=True)
            with closing(Journal(path if is_main_process() else None)) as journal:
                self._claim(journal, folder)
                for chunk in self._work(journal):
                    journal.add(chunk)
                if not is_main_process():
                    return
                with whole_file(output, folder) as temporary, temporary.open("wb") as file:
                    write_rows(file, kind, self.types, self._merged(self._paired(journal.predictions())))
            shutil.rmtree(folder, ignore_errors=True)

    def _claim(self, journal: Journal, folder: Path) -> None:
        classifier = self.classifier
        run = {
            "format": RUN_FORMAT,
            "input": self.survey.digest,
            "model": weights_digest(classifier.model),
            "options": [classifier.speed, classifier.agreement, self.evidence, self.survey.text_columns],
        }
        notes = journal.notes()
        earlier = json.loads(notes["run"]) if len(journal) or len(notes) > 1 else run
        if changed := from_all_processes([name for name in run if earlier.get(name) != run[name]])[0]:
            raise InputError(
                f"{folder} holds an unfinished run, but the {' and the '.join(changed)} changed since. Go back to the "
                "earlier command to finish it, or add --restart to discard it."
            )
        journal.note({"run": json.dumps(run)})
        if len(journal):
            logger.info("Resuming after %s of %s rows.", f"{len(journal):,}", f"{self.survey.rows:,}")

    def _work(self, journal: Journal) -> Iterator[dict[int, Prediction]]:
        def cells() -> Iterator[object]:
            return (cell_of(row, self.survey.text_columns) for row in self.survey.table.rows())

        started, done, advised = time.monotonic(), 0, self.classifier.speed != "exact"
        left = self.survey.rows - len(journal)
        for chunk in self.classifier.work(cells, self.survey.rows, journal, self.evidence, share=True):
            yield chunk
            done += len(chunk)
            if not advised and (seconds := time.monotonic() - started) > _ADVISE_AFTER_SECONDS:
                advised = True
                if (hours := seconds / done * (left - done) / 3600) > _LONG_RUN_HOURS:
                    logger.warning(
                        "About %.1f hours to go. --speed fast and --speed bulk are several times quicker, "
                        "at a small cost in accuracy.",
                        hours,
                    )

    def _paired(self, predictions: Iterable[Prediction]) -> Iterator[tuple[Row, Prediction]]:
        remaining = iter(predictions)
        again = Survey(self.survey.table, self.survey.text_columns)
        for row in self.survey.table.rows():
            again.add(row)
            if (prediction := next(remaining, None)) is None:
                break
            self.labels[prediction.label] += 1
            self.answered_by[prediction.answered_by] += 1
            self.observe(row, prediction)
            yield row, prediction
        if next(remaining, None) is not None or again.digest != self.survey.digest:
            raise InputError(
                f"{self.survey.table.name} changed while it was being classified. Run again with --restart."
            )

    def _merged(self, pairs: Iterable[tuple[Row, Prediction]]) -> Iterator[Row]:
        for row, prediction in pairs:
            cells = prediction.cells()
            yield row | {ours: cells.get(name) for name, ours in self.names.items()}
