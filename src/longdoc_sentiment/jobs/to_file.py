"""A job into a file, which survives any interruption and appears only when it is whole."""

import logging
import os
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

from .. import __version__
from ..bulk.record import BulkRecord
from ..checkpoints.bundled import bundled_model
from ..checkpoints.identity import weights_digest
from ..data.learned import LEARNED_FILE
from ..errors import InputError
from ..formats.profile import TextsDigest
from ..formats.provenance import Provenance, write_output
from ..formats.table import Row
from ..formats.writers import Layout, check_fits, output_format
from ..inference.reading import Request
from ..storage import Json, clear, digest, exclusive
from .job import Job
from .journal import RUN_FORMAT, Journal
from .plan import request_key
from .updating import Update

logger = logging.getLogger(__name__)


def write_file(job: Job, output: Path, restart: bool = False, update: bool = False) -> int:
    """Returns how many rows an update kept."""
    kind, folder = output_format(output), output.resolve().with_name(f"{output.resolve().name}.partial")
    made = provenance(job, output)
    with exclusive(folder, str(output)):
        earlier = Update(job, output, made) if update and output.exists() else None
        rows, size = (earlier.new_rows, earlier.is_kept.count(0)) if earlier else (job.plan.rows, job.plan.size)
        check_fits(kind, job.plan.profile, size + (earlier.earlier_profile.rows if earlier else 0))
        if restart:
            clear(folder)
        with closing(Journal(folder / "journal.sqlite")) as journal:
            record = BulkRecord.at(folder / "bulk.pt")
            run = _describe_run(job, made)
            if journal.has_work() or record.consulted:
                _check_resumable(journal.run() or run, run, folder)
            resumes = journal.has_work()
            journal.begin(run, map(request_key, job.plan.requests()))

            def requests() -> Iterator[Request]:
                return (request for _, request in rows())

            left = sum(request_key(request) not in journal for request in requests()) if resumes else size
            if left < size:
                logger.info("Resuming after %s of %s rows.", f"{size - left:,}", f"{size:,}")
            pending = (request for request in requests() if request_key(request) not in journal)
            for chunk, predictions in job.work(job.reader(requests, size, record), pending, left):
                journal.add(zip(map(request_key, chunk), predictions, strict=True))

            layout = Layout(kind, earlier.types if earlier else job.types)
            new = _answered(job, bytes(earlier.is_kept) if earlier else b"", journal)
            write_output(output, layout, chain(earlier.kept_rows(), new) if earlier else new, made, folder)
        clear(folder)
    return earlier.kept if earlier else 0


def provenance(job: Job, output: Path) -> Provenance:
    """It names a model's folder, but not where on this machine that is."""
    classifier, plan = job.classifier, job.plan
    name, learned = classifier.checkpoint.name, None
    if not bundled_model(name) and Path(name).is_dir():
        if Path(name, LEARNED_FILE).exists():
            with suppress(ValueError):  # on another drive
                learned = Path(os.path.relpath(Path(name, LEARNED_FILE), output.parent)).as_posix()
        name = Path(name).resolve().name
    options = {
        "speed": classifier.speed,
        "agreement": classifier.agreement if classifier.speed == "bulk" else None,
        "evidence": plan.evidence,
        "text_columns": plan.profile.text_columns,
        "about": sorted(plan.targets),
        "about_column": plan.target_column,
    }
    return Provenance(
        __version__, name, weights_digest(classifier.model), options, classifier.labels, job.names, learned
    )


def _describe_run(job: Job, made: Provenance) -> Json:
    classifier, plan = job.classifier, job.plan
    targets = [digest(made.options["about"], plan.target_column)] if plan.has_targets else []
    return {
        "format": RUN_FORMAT,
        "input": plan.profile.digest,
        "model": made.model_digest,
        "options": [classifier.speed, classifier.agreement, plan.evidence, plan.profile.text_columns, *targets],
    }


def _check_resumable(earlier: Json, run: Json, folder: Path) -> None:
    if earlier["format"] > RUN_FORMAT:
        raise InputError(f"{folder} holds a run of a newer longdoc-sentiment. Upgrade to finish it.")
    changed = [name for name in ("input", "model", "options") if earlier[name] != run[name]]
    if not changed:
        return
    advice = "Go back to the earlier command to finish it, or add --restart to discard it."
    if "model" in changed and earlier["format"] == 1:
        advice += (
            " Release 0.1.0 began it, and the bundled model has changed since. To finish it with the old one, run "
            "`longdoc-sentiment export old-model` under 0.1.0, and add --model old-model here."
        )
    raise InputError(f"{folder} holds an unfinished run, but the {' and the '.join(changed)} changed since. {advice}")


def _answered(job: Job, is_kept: bytes, journal: Journal) -> Iterator[Row]:
    """The texts are read once more, and must be those that the run began with."""
    plan, again = job.plan, TextsDigest()
    changed = InputError(
        f"{plan.profile.table.name} changed while it was being classified. Put it back as it was and run again, "
        "or run again with --restart."
    )
    for index, (row, request) in enumerate(plan.rows()):
        if index % max(1, len(plan.targets)) == 0:
            again.add(request.cell)
        if index >= len(is_kept) or not is_kept[index]:
            if (prediction := journal.get(request_key(request))) is None:
                raise changed
            yield job.output_row(row, prediction)
    if again.value != plan.profile.digest:
        raise changed
