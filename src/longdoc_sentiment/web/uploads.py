"""An uploaded file: reading it within the page's limits, classifying it, and keeping the results for an hour."""

import secrets
import shutil
import tempfile
import threading
import time
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import regex

from ..bulk.routing import Teacher
from ..data.headings import Heading, Headings
from ..data.options import ReadOptions
from ..errors import InputError
from ..formats.input_file import InputFile
from ..formats.profile import Profile
from ..formats.suffixes import read_file, suffix_of
from ..formats.table import Row, Table, table_of
from ..formats.writers import Layout, check_fits, write_rows
from ..inference.prediction import Prediction
from ..inference.reading import Request
from ..jobs.job import Job
from ..jobs.plan import Plan
from ..jobs.to_file import provenance
from ..reports.summary_report import write_summary_report
from ..sources.pages_in_cells import with_articles
from ..summaries.columns import PredictionTable
from ..summaries.summary import Summary, SummaryOptions
from .service import USE_THE_COMMAND, Service, TooLarge

MAX_FILE_MEGABYTES, MAX_FILE_ROWS, MAX_FILE_CHARACTERS = 5, 2000, 2_000_000
_MAX_UNPACKED_MEGABYTES = 50
_KEPT_SECONDS, _MOST_KEPT = 3600, 100


@dataclass(frozen=True)
class Result:
    heading: Heading
    request: Request
    prediction: Prediction


@dataclass
class Upload:
    name: str
    folder: Path
    token: str = field(default_factory=secrets.token_urlsafe)
    created: float = field(default_factory=time.monotonic)
    columns: list[str] = field(default_factory=list)
    size: int = 0
    results: list[Result] = field(default_factory=list)
    downloads: dict[str, str] = field(default_factory=dict)  # file names, by kind

    @property
    def counts(self) -> Counter[str | None]:
        return Counter(result.prediction.label for result in self.results)

    def read(self, content: bytes, column: str, encoding: str) -> Profile:
        """Fills in `columns` even if it then refuses, so that the page can offer them."""
        if self.name.lower().endswith(".gz"):
            raise InputError(f"Unpack {self.name} first.")
        path = self.folder / f"upload{suffix_of(Path(self.name))[:10]}"
        path.write_bytes(content)
        options = ReadOptions([column] if column else (), encoding=encoding)
        file = InputFile(path, self.name, encoding, options.wanted)
        try:
            if zipfile.is_zipfile(path):
                with file.parsing("file"):
                    file.check_unpacked_size(_MAX_UNPACKED_MEGABYTES)
            table = read_file(file)
            self.columns = table.columns
            columns = options.document_columns(table)
            rows = list(islice(table.rows(), MAX_FILE_ROWS + 1))
        finally:
            path.unlink()
        if not rows:
            raise InputError(f"{self.name} has a header, but no rows below it.")
        if len(rows) > MAX_FILE_ROWS:
            raise TooLarge(f"{self.name} has over {MAX_FILE_ROWS:,} rows, which is the limit here. {USE_THE_COMMAND}")
        profile = with_articles(Profile(Table(self.name, table.columns, lambda: iter(rows)), columns))
        if profile.characters > MAX_FILE_CHARACTERS:
            raise TooLarge(
                f"{self.name} has over {MAX_FILE_CHARACTERS:,} characters, which is the limit here. {USE_THE_COMMAND}"
            )
        return profile

    def classify(self, service: Service, profile: Profile, about: str, has_left: threading.Event) -> None:
        plan, headings = Plan(profile, evidence=True, targets=[about] if about else []), Headings(profile.table)
        self.size, rows = plan.size, []
        with service.engine("files", has_left) as engine:
            teacher = Teacher(engine.checkpoint, engine.encode_batch)
            teacher.chunk_characters //= 4  # for a livelier progress bar
            job = Job(service.classifier, plan, teacher)
            for (row, prediction), request in zip(job.results(), plan.requests(), strict=True):
                rows.append(job.output_row(row, prediction))
                self.results.append(Result(headings.of(row, len(rows)), request, prediction))
        self._write_downloads(job, rows)

    def _write_downloads(self, job: Job, rows: list[Row]) -> None:
        stem = regex.sub(r"[^\w .()-]+", "_", Path(self.name).stem)[:60]
        for kind in ("xlsx", "csv"):
            try:
                check_fits(kind, job.plan.profile, len(rows))
            except InputError:
                continue
            self.downloads[kind] = f"{stem}-sentiment.{kind}"
            with (self.folder / self.downloads[kind]).open("wb") as file:
                file.write(b"\xef\xbb\xbf" if kind == "csv" else b"")  # without which Excel misreads UTF-8
                write_rows(file, Layout(kind, job.types), rows)
        if any(self.counts):
            predictions = PredictionTable.of(
                table_of(self.name, rows), provenance(job, self.folder), job.plan.profile.text_columns
            )
            outlet = Headings(predictions.table).outlet
            self.downloads["report"] = f"{stem}-report.html"
            summary = Summary(predictions, SummaryOptions([outlet] if outlet else (), for_report=True))
            write_summary_report(self.folder / self.downloads["report"], summary)


class Uploads:
    def __init__(self) -> None:
        self._root = tempfile.TemporaryDirectory()
        self._kept: dict[str, Upload] = {}

    def new(self, name: str) -> Upload:
        upload = Upload(name.replace("\\", "/").rpartition("/")[2], Path(tempfile.mkdtemp(dir=self._root.name)))
        self._kept[upload.token] = upload
        self.delete_old()
        return upload

    def get(self, token: str) -> Upload:
        if token not in self._kept:
            raise InputError("These results were deleted after an hour. Classify the file again.")
        return self._kept[token]

    def delete_old(self) -> None:
        for upload in list(self._kept.values()):
            if len(self._kept) > _MOST_KEPT or time.monotonic() - upload.created > _KEPT_SECONDS:
                del self._kept[upload.token]
                shutil.rmtree(upload.folder, ignore_errors=True)
