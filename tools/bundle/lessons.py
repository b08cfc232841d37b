"""The sentences that the bundled encoders learn from, each with a soft label."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import pandas as pd

WRITTEN = Path(__file__).with_name("written")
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

    def parallel(self, random: Random) -> list[Group]:
        """Each sentence in English and two random languages."""
        groups = []
        for _, rows in self.rows("model_labelled/parallel_sentences").groupby("id"):
            english, others = list(rows.text[rows.language == "en"]), list(rows.text[rows.language != "en"])
            texts = english[:1] + random.sample(others, min(2, len(others)))
            groups.append([Lesson(text, BY_SCORE[rows.score.iloc[0]], weight=0.8) for text in texts])
        return groups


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
