"""Predicting from a file: matching its columns to a run's, and laying the answers beside them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from hebblab.data.cells import ASIDE, column_names, dataset_of
from hebblab.data.columns import Column, Numbers, Texts
from hebblab.data.dataset import Dataset
from hebblab.data.encoding import Encoding
from hebblab.data.features import Number
from hebblab.data.reading import Readers, read_table
from hebblab.data.roles import check_has
from hebblab.data.scores import Predict, in_blocks
from hebblab.data.series import Series, starts
from hebblab.data.typed import shown
from hebblab.errors import BadInput, listing
from hebblab.plugin import ColumnType, Patterns, ReadOptions, Sequences, Table, limits

_BLOCK_CELLS = 100_000


@dataclass(frozen=True)
class Batch:
    """A file's table, and new columns of predictions with a cell for each of its rows."""

    table: Dataset
    predictions: dict[str, list[Any]]
    notices: list[str]

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """The names, and then each row."""
        columns = [_as_written(column) for column in self.table.columns]
        names = [*self.table.named, *self.predictions]
        yield tuple(column_names(names, len(names), []))
        step = 1 + _BLOCK_CELLS // len(names)
        for first in range(0, self.table.rows, step):
            some = slice(first, first + step)
            given = [column.take(some).values_list() for column in columns]
            yield from zip(*given, *(new[some] for new in self.predictions.values()), strict=True)


def read_inputs(
    encoding: Encoding, filename: str, content: bytes, options: ReadOptions, readers: Readers
) -> Dataset:
    """Read a file as the training data were read. Columns that are not inputs stay as written."""
    source, written = encoding.source, options.model_copy(update={"types": {"*": "text"}})
    table, _ = read_table(filename, content, written, readers, encoding.reading)
    if table.names is None:
        table = _named(table, encoding)
    names = column_names(table.names, len(table.columns), [])
    each = len(encoding.features) // len(source.features)
    kinds: dict[str, ColumnType] = {
        name: "number" if isinstance(feature, Number) else "text"
        for name, feature in zip(source.features, encoding.features[::each], strict=True)
    }
    untyped = {name for name in (source.time, source.sequence) if name}
    types = {name: kinds.get(name, "text") for name in names if name not in untyped}
    missing = [*options.missing, *(encoding.reading or {}).get("missing", ())]
    stated = options.model_copy(update={"types": types | options.types, "missing": missing})
    dataset = dataset_of(replace(table, aside={}), stated, "")
    notices = (notice for notice in dataset.notices if not notice.startswith(ASIDE))
    return replace(dataset, notices=tuple(notices))


def _named(table: Table, encoding: Encoding) -> Table:
    """Without a header, the columns are either all that training had, or only its features."""
    features, columns = list(encoding.source.features), table.columns
    numbered = column_names(None, len(columns), [])
    if len(columns) == len(features):
        notice = f"With no header, took the columns to be {listing(map(shown, features))}."
        notices = [n for n in table.notices if not n.startswith("There seems to be no header")]
        return replace(table, names=features, notices=[*notices, notice])
    if set(numbered) != encoding.known_columns:
        raise BadInput(
            "file",
            f"it has no header, and {len(columns):,} columns. Name them, or give just these "
            f"{len(features):,}, in order: {listing(map(shown, features))}.",
        )
    return table


def predict_table(encoding: Encoding, table: Dataset, predict: Predict) -> Batch:
    """A forecast stands beside the last row that it rests on, so that the last row has one too."""
    source = encoding.source
    check_has(table, source.features, "file", "the run learnt from")
    ordering = {name: getattr(source, name) for name in ("sequence", "time")}
    notices = [
        f"There is no column {shown(name)}, so the rows were taken as one series, in order."
        for name in ordering.values()
        if name and name not in table.named
    ]
    changes = {option: name if name in table.named else None for option, name in ordering.items()}
    ahead = source.ahead if source.letters and source.window else min(0, source.ahead)
    series = source.model_copy(update={**changes, "targets": (), "ahead": ahead})
    arranged = series.arranged(table, "file")
    rows, columns = arranged.rows, arranged.features
    if encoding.symbolic:
        rows = rows[~columns[0].absent()[rows]]
    if not len(rows):
        raise BadInput("file", f"column {shown(columns[0].name)} is empty. Give some symbols.")
    size = len(rows) * (1 if encoding.symbolic else encoding.sizes[0])
    limits.check("file", size, "encoded values", limits.PATTERN_VALUES, "Send fewer rows.")
    notices += [*table.notices, *arranged.notices, *encoding.check(columns, rows, "file", cue=True)]
    inputs, none = encoding.inputs(columns, rows), np.zeros((len(rows), 0), np.float32)
    data: Patterns | Sequences = Patterns(inputs, none)
    if encoding.problem.task == "sequence":
        found = starts(rows, arranged.sequences, limits.SEQUENCE_OUTPUTS // encoding.sizes[1])
        blank = np.zeros(len(rows), np.int32) if encoding.symbolic else none
        data = Sequences(inputs, blank, found, encoding.sizes)
    answers, said = [], dict[str, None]()
    for _, prediction in in_blocks(data, predict):
        answers += encoding.predictions(prediction)
        said |= dict.fromkeys(prediction.notices)
    origins = arranged.origins[rows].tolist()
    if source.letters:
        words = groupby(zip(origins, answers, strict=True), lambda pair: pair[0])
        spelt = {row: encoding.joined([answer for _, answer in pairs]) for row, pairs in words}
        origins, answers = list(spelt), list(spelt.values())
    names = _headings(encoding, source, source.ahead - ahead, answers[0])
    predictions: dict[str, list[Any]] = {name: [None] * table.rows for name in names}
    for row, answer in zip(origins, answers, strict=True):
        cells = answer if isinstance(answer, list) else [answer]
        for column, cell in zip(predictions.values(), cells, strict=False):
            column[row] = cell
    return Batch(table, predictions, [*notices, *list(said)[:10]])


def _headings(encoding: Encoding, source: Series, ahead: int, answer: Any) -> list[str]:
    if encoding.problem.task == "clustering":
        return ["unit"]
    if encoding.problem.task == "projection":
        return [f"component_{k}" for k in range(1, len(answer) + 1)]
    if encoding.problem.task == "memory":
        return [f"recalled_{unit}" for unit in encoding.unit_names]
    return [f"predicted_{name}" + f"[{ahead:+}]" * bool(ahead) for name in source.targets]


def _as_written(column: Column) -> Column:
    """Numbers go back as numbers, unless that would lose a leading zero or a long id's digits."""
    if not isinstance(column, Texts):
        return column
    values = column.cells.cast(pl.Float64, strict=False)
    odd = column.cells.str.contains(r"^0[0-9]|^\+|^-?[0-9]{16,}$|[A-DF-Za-df-z]").any()
    if odd or values.null_count() > column.missing:
        return column
    return Numbers(column.name, values.to_numpy())
