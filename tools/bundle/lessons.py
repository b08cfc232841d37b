"""The sentences that the bundled encoders learn from, each with a soft label."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import pandas as pd

from longdoc_sentiment.model.mentions import find_mentions

WRITTEN, LABELLED = Path(__file__).with_name("written"), Path(__file__).with_name("labelled")
LABELS = ("negative", "neutral", "positive")
Shares = tuple[float, float, float]
BY_SCORE: dict[int, Shares] = {
    1: (0.97, 0.03, 0.0),
    2: (0.8, 0.2, 0.0),
    3: (0.05, 0.9, 0.05),
    4: (0.0, 0.2, 0.8),
    5: (0.0, 0.03, 0.97),
}
BY_LABEL: dict[str, Shares] = {"negative": (0.9, 0.09, 0.01), "neutral": BY_SCORE[3], "positive": (0.01, 0.09, 0.9)}
BY_SIGN = {"-": "negative", "0": "neutral", "+": "positive"}
MODEL = "model"  # the source whose neutral line the shipped model keeps
RESCORED, LABELLED_TARGETS = "rescored", "labelled targets"
_RESCORED_FILES = (
    *("targets/newsmtsc_train", "targets/gerntsa_de", "targets/rusentne_ru"),
    *("targets/finentity_en", "targets/sentfin_en", "tone_train/nyt_editorials_en"),
)
_PARTY = re.compile(r"\{([^{}=]+)=([-0+])\}")


@dataclass(frozen=True)
class Lesson:
    text: str
    shares: Shares
    source: str = MODEL
    target: str | None = None
    is_furniture: bool | None = False  # None where the source mixes both
    weight: float = 1.0


Group = list[Lesson]  # one sentence, or its translations, which must agree with each other


class Library:
    """Reads the data folder, and leaves out every text that occurs in a development or test row."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        held_out = [*folder.glob("targets/*_dev.jsonl"), *folder.glob("targets/*_test.jsonl")]
        held_out += [*folder.glob("tone_development/*"), *folder.glob("tone_test/*"), folder / "newsmtsc/test.jsonl"]
        self.held_out = {_key(text) for path in held_out for text in _read(path).text}
        for name in ("targets/rusentne_ru", "model_labelled/wikinews_sentences", "model_labelled/parallel_sentences"):
            rows = _read(folder / f"{name}.parquet")
            self.held_out.update(map(_key, rows.text[rows.split != "train"]))

    def rows(self, name: str) -> pd.DataFrame:
        rows = _read(next(self.folder.glob(f"{name}.*")))
        return rows[~rows.text.map(_key).isin(self.held_out)]

    def human(self, name: str) -> list[Group]:
        """Classes are half balanced, and the source's own bias takes up the rest."""
        rows = self.rows(name)
        if "target" not in rows:
            rows = rows.assign(target=None)
        weights = (len(rows) / len(LABELS) / rows.label.value_counts()) ** 0.5
        return [
            [Lesson(text, BY_LABEL[label], name, target, None if "lcc" in name else False, weights[label])]
            for text, label, target in zip(rows.text, rows.label, rows.target, strict=True)
        ]

    def agreeing(self, name: str) -> list[Group]:
        """The tone of the texts whose targets all have one label."""
        labels = self.rows(name).groupby("text").label.unique()
        return [[Lesson(text, BY_LABEL[found[0]], f"{name} tone")] for text, found in labels.items() if len(found) == 1]

    def wikinews(self) -> list[Group]:
        rows = self.rows("model_labelled/wikinews_sentences")
        return [
            [Lesson(text, BY_SCORE[score], is_furniture=None if score == 3 and len(text) < 60 else False)]
            for text, score in zip(rows.text, rows.score, strict=True)
        ]

    def hard_cases(self) -> list[Group]:
        rows = self.rows("model_labelled/written_sentences")
        return [
            [Lesson(text, BY_LABEL[label], is_furniture=kind == "furniture")]
            for text, label, kind in zip(rows.text, rows.label, rows.kind, strict=True)
        ]

    def parallel(self, random: Random, translations: int) -> list[Group]:
        """Each sentence in English and some random languages. A group weighs the same, however many they are."""
        groups, weight = [], 2.4 / (1 + translations)
        for english, others, score in self._translated():
            texts = [english, *random.sample(others, min(translations, len(others)))]
            groups.append([Lesson(text, BY_SCORE[score], weight=weight) for text in texts])
        return groups

    def rescored(self) -> list[Group]:
        """A language model's scores for the tone of real news sentences, which people labelled for something else."""
        scores = labelled("tones")
        texts = {fingerprint(text): text for name in _RESCORED_FILES for text in self.rows(name).text}
        return [[Lesson(text, BY_SCORE[int(scores[key][0])], RESCORED)] for key, text in texts.items() if key in scores]

    def labelled_targets(self, random: Random) -> list[Group]:
        """A language model's labels for the names in a sentence, shared with two translations that keep the name."""
        parties, groups = labelled("targets"), []
        sentences = [(english, others) for english, others, _ in self._translated()] * 2
        sentences += [(text, []) for text in self.rows("model_labelled/wikinews_sentences").text]
        for english, others in sentences:
            for party in parties.get(fingerprint(english), ()):
                name, _, sign = party.rpartition("=")
                lesson = Lesson(english, BY_LABEL[BY_SIGN[sign]], LABELLED_TARGETS, name)
                keeping = [text for text in others if name in text and find_mentions(text, f"{name}*")]
                chosen = random.sample(keeping, min(2, len(keeping)))
                groups.append([lesson, *(replace(lesson, text=text, target=f"{name}*", weight=0.5) for text in chosen)])
        return groups

    def _translated(self) -> Iterator[tuple[str, list[str], int]]:
        """Each English sentence, its translations and its score."""
        for _, rows in self.rows("model_labelled/parallel_sentences").groupby("id"):
            for english in rows.text[rows.language == "en"][:1]:
                yield english, list(rows.text[rows.language != "en"]), rows.score.iloc[0]


def labelled(name: str) -> dict[str, list[str]]:
    """Lines of `FINGERPRINT|LABEL|...`. The texts belong to others, so only their fingerprints are kept here."""
    lines = (LABELLED / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return {key: labels for key, *labels in (line.split("|") for line in lines)}


def fingerprint(text: str) -> str:
    return hashlib.sha256(_key(text).encode()).hexdigest()[:10]


def written(name: str) -> Iterator[Group]:
    """Lines of `SCORE|LANGUAGE|TEXT`. Score 0 is page furniture, and `{NAME=+}` is a target with its sentiment."""
    for line in (WRITTEN / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        score, _, marked = line.split("|", 2)
        lesson = Lesson(_PARTY.sub(r"\1", marked), BY_SCORE[int(score) or 3], is_furniture=score == "0")
        parties = _PARTY.findall(marked)
        for party, sign in parties:
            yield [replace(lesson, shares=BY_LABEL[BY_SIGN[sign]], target=party)]
        if not parties:
            yield [lesson]


def _read(path: Path) -> pd.DataFrame:
    return pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_json(path, lines=True)


def _key(text: str) -> str:
    return re.sub(r"\W+", "", text.casefold())
