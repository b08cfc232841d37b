"""How the user says which columns hold what."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..formats.table import TEXT_COLUMNS, Table


def as_names(names: str | Sequence[str]) -> Sequence[str]:
    """An argument that takes one name or several."""
    return [names] if isinstance(names, str) else names


@dataclass(frozen=True)
class ReadOptions:
    text_columns: Sequence[str] = ()
    label_columns: Sequence[str] = ()
    labels: str | None = None  # "scores", "classes", or a map such as "0=negative,1=positive"
    vector_column: str | None = None
    fold_column: str | None = None
    about_column: str | None = None
    encoding: str = "utf-8"
    skips_samples: bool = False  # in a folder, where they would repeat articles
    columns_optional: bool = False  # for a second file, which may use the obvious names in place of the chosen ones

    @property
    def wanted(self) -> Sequence[str]:
        chosen = [self.vector_column] if self.vector_column else self.text_columns
        return [*chosen, *TEXT_COLUMNS] if self.columns_optional or not chosen else chosen

    def columns(self, table: Table, chosen: Sequence[str], obvious: Sequence[str], option: str) -> list[str]:
        present = [name for name in chosen if not self.columns_optional or table.find([name])]
        return table.require(present, obvious, option)

    def document_columns(self, table: Table) -> list[str]:
        if self.vector_column:
            return table.require([self.vector_column], (), "--vector-column")
        return self.columns(table, self.text_columns, TEXT_COLUMNS, "--text-column")

    def target_column(self, table: Table) -> str | None:
        return table.require([self.about_column], (), "--about-column")[0] if self.about_column else None
