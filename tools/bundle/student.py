"""Teaches the student that a bundled model ships for bulk speed, on the texts that its encoder learned from."""

from pathlib import Path
from random import Random

import numpy as np
import torch
from safetensors.torch import save_file

from longdoc_sentiment.bulk.student import Student
from longdoc_sentiment.checkpoints.pairs import Checkpoint
from longdoc_sentiment.classifier import Classifier
from longdoc_sentiment.inference.reading import Request
from longdoc_sentiment.model.segmentation import Segment, tokens_of

from .curriculum import WRITTEN_PASSES
from .lessons import Library, written

# Rows from each source. The student needs no labels, only the model's own answers.
ROWS = {
    "model_labelled/wikinews_sentences": 10_000,
    "model_labelled/written_sentences": 2500,
    "newsmtsc/train": 6000,
    "tone_train/nyt_editorials_en": 4000,
    "tone_train/emobank_news_en": 2400,
    "tone_train/ecosent_nl": 3000,
    "tone_train/opensentiment_ru": 3000,
    "tone_train/chabsa_ja": 1500,
    "targets/sentfin_en": 4000,
    "targets/finentity_en": 1000,
}
PARALLEL_LANGUAGES, OTHER_PARALLEL_ROWS = ("en", "ja", "de", "es"), 12_000
LEAST_COUNT, EPOCHS, LEARNING_RATE = 3, 5, 6e-3

Lessons = tuple[list[Segment], torch.Tensor]


def student_lessons(teacher: Checkpoint, library: Library) -> Lessons:
    """Each sentence, with what the teacher's scorer reads of it."""
    random = Random(0)

    def drawn(texts: list[str], count: int) -> list[str]:
        return random.sample(texts, min(count, len(texts)))

    texts = [text for name, count in ROWS.items() for text in drawn(list(library.rows(name).text.unique()), count)]
    parallel = library.rows("model_labelled/parallel_sentences").drop_duplicates(["id", "language"])
    is_main = parallel.language.isin(PARALLEL_LANGUAGES)
    texts += [*parallel.text[is_main], *drawn(list(parallel.text[~is_main]), OTHER_PARALLEL_ROWS)]
    texts += [lesson.text for name in WRITTEN_PASSES for group in written(name) for lesson in group]
    engine, segments, outputs = Classifier(teacher, speed="fast").engine(), [], []
    for chunk in engine.chunks(map(Request, dict.fromkeys(texts))):
        readings = [reading for reading in engine.read(engine.tokenize(chunk)) if reading.error is None]
        passages = teacher.model.passages([reading.segments for reading in readings])
        with torch.no_grad():
            outputs.append(teacher.model.scorer.read(torch.cat([reading.vectors for reading in readings]), passages))
        segments += [content for reading in readings for content in reading.segments]
    return segments, torch.cat(outputs)


def teach_student(checkpoint: Checkpoint, lessons: Lessons, path: Path) -> None:
    segments, outputs = lessons
    tokens, counts = np.unique(tokens_of(segments), return_counts=True)
    student = Student.untaught(checkpoint, torch.from_numpy(tokens[counts >= LEAST_COUNT]), outputs)
    student.network.learn(segments, (outputs - student.center) / student.scale, EPOCHS, LEARNING_RATE)
    state = student.state()
    save_file(state | {"token_parts": state["token_parts"].to(torch.float8_e4m3fn), "seen": state["seen"].int()}, path)
