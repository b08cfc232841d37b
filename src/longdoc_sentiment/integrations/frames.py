"""A callable from a batch of rows to those rows with predictions, for Ray Data, Spark and `datasets`."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd
import pyarrow as pa
import torch

from .. import __version__
from ..classifier import Classifier
from ..data.options import ReadOptions, as_names
from ..errors import InputError
from ..formats.profile import Profile
from ..formats.table import NameGiver, Row, Table
from ..formats.web_page import readable
from ..formats.writers import arrow_type
from ..inference.prediction import output_columns
from ..jobs.plan import Plan
from ..storage import digest

if TYPE_CHECKING:
    from pyspark.sql.types import StructType

Rows: TypeAlias = pd.DataFrame | pa.Table | Mapping[str, Sequence[object]]


@dataclass(frozen=True)
class FrameClassifier:
    """It holds only these settings, so it pickles small. Each worker loads the model once, on its first batch.

    Args:
        model: As for `Classifier.from_pretrained`. A folder must be at the same path on every worker.
        text_column: Only if it has an unusual name. Several are joined.
        about, about_column: One target for all rows, or the column that has each row's.
        speed: `exact` or `fast`.
        evidence: Whether to add the strongest passage.
        device: By default, a GPU if the worker has one.
        threads: For each worker. By default, what Ray or Spark allots it; in any other child process, one.
    """

    model: str | None = None
    text_column: str | Sequence[str] = ()
    about: str | None = None
    about_column: str | None = None
    speed: str = "exact"
    evidence: bool = False
    device: str | None = None
    threads: int | None = None
    # Changes when a model's folder does, so that neither a worker nor the cache of `datasets` gives old answers.
    edition: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        files = sorted(Path(self.model).glob("*.safetensors")) if self.model else []
        object.__setattr__(self, "edition", digest(__version__, [file.stat().st_mtime_ns for file in files]))
        if self.speed not in ("exact", "fast"):
            raise InputError(f"speed is {self.speed!r}. Bulk speed needs the whole archive, so choose exact or fast.")
        if self.about and self.about_column:
            raise InputError("Choose either about or about_column.")

    def __call__(self, batch: Rows | Iterable[pd.DataFrame]) -> Rows | Iterator[Rows]:
        """Takes a data frame, an Arrow table, a dict of columns, or an iterator of those, and gives the same kind."""
        table = getattr(batch, "pa_table", None)  # `datasets` keeps types only in Arrow
        if isinstance(table, pa.Table):
            return self._classify(table)
        if isinstance(batch, pd.DataFrame | pa.Table | Mapping):
            return self._classify(batch)
        return map(self._classify, batch)

    def spark_schema(self, schema: "StructType") -> "StructType":
        """The input's schema with the added columns, for `mapInPandas`. It loads the model, for its labels."""
        from pyspark.sql.types import DoubleType, LongType, StringType, StructField, StructType

        kinds = {str: StringType(), float: DoubleType(), int: LongType()}
        added = [StructField(column, kinds[kind]) for column, kind in self._added(schema.names).values()]
        return StructType([*schema.fields, *added])

    def _classify(self, batch: Rows) -> Rows:
        columns = list(batch.column_names if isinstance(batch, pa.Table) else batch.keys())
        options = ReadOptions(as_names(self.text_column), about_column=self.about_column)
        header = Table("The batch", columns, lambda: iter(()))
        texts, target_column = options.document_columns(header), options.target_column(header)
        cells = {name: _cells(batch[name]) for name in [*texts, *filter(None, [target_column])]}
        rows: list[Row] = [
            dict(zip(cells, map(readable, row), strict=True)) for row in zip(*cells.values(), strict=True)
        ]
        profile = Profile(Table("The batch", list(cells), lambda: iter(rows)), texts)
        requests = list(Plan(profile, self.evidence, [self.about] if self.about else [], target_column).requests())
        about = self.about or ([request.target for request in requests] if target_column else None)
        predictions = self._classifier().predict([request.cell for request in requests], self.evidence, about)
        results = [prediction.cells() for prediction in predictions]
        # Typed, so that a batch in which a column happens to be empty has the same schema as the others.
        added = {
            column: pa.array([result.get(name) for result in results], arrow_type(kind))
            for name, (column, kind) in self._added(columns).items()
        }
        if isinstance(batch, pa.Table):
            return pa.Table.from_arrays([*batch.columns, *added.values()], [*columns, *added])
        index = batch.index if isinstance(batch, pd.DataFrame) else None
        series = {name: pd.Series(pd.arrays.ArrowExtensionArray(values), index) for name, values in added.items()}
        return batch.assign(**series) if isinstance(batch, pd.DataFrame) else {**batch, **series}

    def _added(self, columns: Sequence[str]) -> dict[str, tuple[str, type]]:
        """For each output column, the name that it gets and its type."""
        kinds = output_columns(self._classifier().labels, False, self.evidence, bool(self.about or self.about_column))
        giver, is_given = NameGiver(columns), self.about_column == "about"
        return {name: (giver.unused(name), kind) for name, kind in kinds.items() if name != "about" or not is_given}

    def _classifier(self) -> Classifier:
        return _loaded(self.model, self.speed, self.device, self.threads, (self.edition, os.getpid()))


@lru_cache(maxsize=2)
def _loaded(model: str | None, speed: str, device: str | None, threads: int | None, key: tuple[str, int]) -> Classifier:
    """The process is in `key` because a forked worker cannot use its parent's threads."""
    is_child = any(
        sys.modules[name].parent_process() for name in ("multiprocessing", "multiprocess") if name in sys.modules
    )
    if threads or (is_child and "OMP_NUM_THREADS" not in os.environ):
        torch.set_num_threads(threads or 1)
    return Classifier.from_pretrained(model, speed, device)


def _cells(column: Iterable[object]) -> list[object]:
    return column.to_pylist() if hasattr(column, "to_pylist") else list(column)
