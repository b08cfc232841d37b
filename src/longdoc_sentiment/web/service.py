"""What the web page and the API do, within their size limits."""

import threading
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..data.documents import cell_of
from ..data.sources import ReadOptions, open_table
from ..data.survey import Survey
from ..errors import InputError
from ..inference.archive import Job
from ..inference.classifier import Classifier
from ..inference.evidence import Explanation
from ..inference.prediction import Prediction

MAX_TEXT_CHARACTERS = 200_000
MAX_FILE_BYTES = 5_000_000
MAX_FILE_ROWS, MAX_FILE_CHARACTERS = 2000, 2_000_000
FILE_TYPES = [".csv", ".tsv", ".jsonl", ".txt", ".md", ".xlsx"]
_MAX_UNPACKED_BYTES = 50_000_000
_USE_THE_COMMAND = "For more, use the predict command."


class Service:
    """Texts and files have an engine and a lock each, so a long file does not hold up short texts."""

    def __init__(self, classifier: Classifier) -> None:
        self.for_texts, self.for_files = (
            classifier,
            Classifier(classifier.model, speed=classifier.speed, device=classifier.model.device),
        )
        self.text_lock, self.file_lock = threading.Lock(), threading.Lock()

    def explain(self, text: Any) -> Explanation:
        if isinstance(text, str) and len(text) > MAX_TEXT_CHARACTERS:
            raise InputError(
                f"The text has {len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}. {_USE_THE_COMMAND}"
            )
        with self.text_lock:
            explanation = self.for_texts.explain(text)
        if explanation.prediction.error:
            raise InputError(f"There is nothing to classify: {explanation.prediction.error}.")
        return explanation

    def classify(self, text: Any) -> dict[str, Any]:
        explanation = self.explain(text)
        result = {
            name: getattr(explanation.prediction, name) for name in ("label", "confidence", "probabilities", "polarity")
        }
        return result | {"passages": [asdict(passage) for passage in explanation.passages]}

    def classify_file(self, path: Path, text_column: str, output: Path) -> list[tuple[Any, Prediction]]:
        """Writes all results to `output`, and returns each row's text and prediction."""
        options = ReadOptions([text_column.strip()] if text_column.strip() else ())
        _check_size(path)
        table = open_table(path, options)
        columns = options.document_columns(table)
        survey = Survey.of(table, columns)
        characters = sum(len(str(cell_of(row, columns))) for row in table.rows())
        if survey.rows > MAX_FILE_ROWS or characters > MAX_FILE_CHARACTERS:
            raise InputError(
                f"The file has {survey.rows:,} rows and {characters:,} characters; the limits are {MAX_FILE_ROWS:,} "
                f"and {MAX_FILE_CHARACTERS:,}. {_USE_THE_COMMAND}"
            )
        results: list[Any] = []
        job = Job(self.for_files, survey, observe=lambda row, own: results.append((cell_of(row, columns), own)))
        with self.file_lock:
            job.to_file(output)
        return results


def _check_size(path: Path) -> None:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"The file is over {MAX_FILE_BYTES // 10**6} MB. {_USE_THE_COMMAND}")
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as book:
            if sum(member.file_size for member in book.infolist()) > _MAX_UNPACKED_BYTES:
                raise InputError(f"The workbook is too large once unpacked. {_USE_THE_COMMAND}")
