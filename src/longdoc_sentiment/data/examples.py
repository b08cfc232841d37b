"""Labelled documents, read whole for training and evaluation."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..errors import InputError, listed
from ..formats.profile import cell_of
from ..formats.table import LABEL_COLUMNS, Table, is_blank
from ..formats.web_page import readable
from ..storage import digest
from .documents import Document, Unreadable, as_target, as_text, as_vectors, words
from .headings import Heading, Headings
from .labels import label_name, ordered, read_labels
from .options import ReadOptions

logger = logging.getLogger(__name__)

# A paragraph's own `id` must never be taken for its document's, so paragraphs are matched by the first list alone.
PARENT_COLUMNS = ("document_id", "doc_id", "nid")
ID_COLUMNS = (*PARENT_COLUMNS, "id")


@dataclass(frozen=True, eq=False)
class Example:
    document: Document
    label: str
    document_id: str | None = None
    fold: str | None = None
    target: str | None = None
    heading: Heading = Heading()

    @cached_property
    def identity(self) -> str:
        """Equal for texts that differ only in case, punctuation or spacing, whatever their targets."""
        return digest(words(self.document) or self.document if isinstance(self.document, str) else self.document)


Examples = Sequence[Example]


def label_names(examples: Iterable[Example]) -> list[str]:
    return ordered(example.label for example in examples)


def fingerprint(examples: Examples) -> str:
    return digest([digest(one.document, one.label, one.document_id, *filter(None, [one.target])) for one in examples])


def check_labels(examples: Examples, known: Sequence[str], source: str) -> None:
    if unknown := [name for name in label_names(examples) if name not in known]:
        raise InputError(
            f"{source} has labels that the model does not know: {listed(unknown)}. It knows {listed(known)}. "
            f"Remove those rows, or say what the labels mean, as in --labels {unknown[0]}={known[0]}."
        )


def read_examples(table: Table, options: ReadOptions, id_columns: Sequence[str] = ID_COLUMNS) -> list[Example]:
    document_columns, target_column = options.document_columns(table), options.target_column(table)
    label_columns = options.columns(table, options.label_columns, LABEL_COLUMNS, "--label-column")
    fold_column = table.require([options.fold_column], (), "--fold-column")[0] if options.fold_column else None
    id_column, headings = table.find(id_columns), Headings(table)
    rows = list(table.rows())
    label_cells = [[table.label_cell(row, column) for column in label_columns] for row in rows]
    labels = read_labels(label_cells, options.labels, table.name)

    examples: list[Example] = []
    skipped: Counter[str] = Counter()
    for number, (row, label) in enumerate(zip(rows, labels, strict=True), start=1):
        try:
            if label is None:
                raise Unreadable("no label")
            cell = cell_of({column: readable(row.get(column)) for column in document_columns}, document_columns)
            width = len(examples[0].document[0]) if examples else None
            document = as_vectors(cell, width) if options.vector_column else as_text(cell)
            target = as_target(row.get(target_column)) if target_column else None
        except Unreadable as problem:
            skipped[str(problem).split(":")[0]] += 1
            continue
        if fold_column and is_blank(row.get(fold_column)):
            raise InputError(f"{table.name}: a row has nothing in the fold column {fold_column!r}.")
        document_id = label_name(row.get(id_column)) if id_column else None
        fold = label_name(row.get(fold_column)) if fold_column else None
        examples.append(Example(document, label, document_id, fold, target, headings.of(row, number)))
    reasons = ", ".join(f"{count:,} with {reason}" for reason, count in skipped.items())
    if not examples:
        raise InputError(f"{table.name} has no usable rows" + (f": {reasons}." if reasons else "."))
    if skipped:
        logger.warning("%s: left out %s of %s rows: %s.", table.name, skipped.total(), len(rows), reasons)
    return examples
