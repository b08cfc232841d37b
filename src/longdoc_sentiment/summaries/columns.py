"""Which columns of a file of predictions hold what."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import regex

from ..data.documents import text_key
from ..data.learned import read_learned
from ..data.options import ReadOptions
from ..errors import InputError, listed
from ..formats.profile import cell_of
from ..formats.provenance import Provenance, read_provenance
from ..formats.table import TEXT_COLUMNS, Row, Table
from ..sources.datasets import Data, table_in_memory
from ..sources.opening import Source, open_table


@dataclass(frozen=True)
class PredictionTable:
    table: Table
    label: str
    probabilities: dict[str, str]  # by label
    texts: Sequence[str]
    about: str | None
    added: dict[str, str]  # what `predict` named its other columns
    made: Provenance | None = None
    learned: Path | None = None

    @classmethod
    def open(
        cls, source: Source | Data, text_columns: Sequence[str] = (), encoding: str = "utf-8"
    ) -> "PredictionTable":
        if not isinstance(source, str | Path):
            return cls.of(table_in_memory("the data", source), None, text_columns)
        made = read_provenance(Path(source))
        texts = text_columns or (made.options["text_columns"] if made else ())
        table = open_table(source, ReadOptions(["predicted_label"], encoding="utf-8" if made else encoding))
        return cls.of(table, made, texts, Path(source).parent / made.learned if made and made.learned else None)

    @classmethod
    def of(
        cls, table: Table, made: Provenance | None, text_columns: Sequence[str], learned: Path | None = None
    ) -> "PredictionTable":
        added = {name: column for name, column in (made.columns if made else {}).items() if column in table.columns}
        label = added.get("predicted_label") or _last_named(table, "predicted_label")
        if label is None:
            raise InputError(
                f"{table.name} has no column named 'predicted_label', so it is not an output of predict. "
                f"Its columns are: {listed(table.columns, 30)}."
            )
        later = table.columns[table.columns.index(label) :]
        beside = table.columns[max(0, table.columns.index(label) - 1) :]  # an input's own `about` would stand earlier
        names = added or {column.removesuffix(label.removeprefix("predicted_label")): column for column in later}
        probabilities = {name[2:]: column for name, column in names.items() if name.startswith("p_")}
        for name in ("polarity", "evidence", "error"):
            if name not in added and (column := _last_named(table, name)) in later:
                added[name] = str(column)
        if text_columns:
            texts = table.require(text_columns, (), "--text-column")
        else:
            texts = list(filter(None, [table.find(["article_text", *TEXT_COLUMNS])]))
        has_targets = (
            any(made.options[name] for name in ("about", "about_column"))
            if made
            else bool(_last_named(table, "mentions")) or "about" in beside
        )
        about = added.get("about") or (_last_named(table, "about") if has_targets else None)
        return cls(table, label, probabilities, texts, about, added, made, learned)

    def check_has_texts(self) -> None:
        if not self.texts:
            self.table.require((), TEXT_COLUMNS, "--text-column")

    def text(self, row: Row) -> str:
        self.check_has_texts()
        cell = cell_of(row, self.texts)
        return cell if isinstance(cell, str) else ""

    def key(self, row: Row) -> str:
        """Of the text and its target."""
        return text_key(f"{self.text(row)} {row.get(self.about) if self.about else ''}")

    def learned_texts(self) -> set[str]:
        return read_learned(self.learned) if self.learned else set()


def _last_named(table: Table, name: str) -> str | None:
    """`predict` gives its column a number if the input had one of that name."""
    return next((column for column in reversed(table.columns) if regex.fullmatch(rf"{name}(_\d+)?", column)), None)
