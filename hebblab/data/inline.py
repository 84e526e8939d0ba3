"""Drafting a run's data from the `inputs`, `targets` and `sequences` typed into its spec."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from hebblab.data import typed
from hebblab.data.columns import Categories, Column, Numbers
from hebblab.data.dataset import digest
from hebblab.data.drafts import (
    SUPERVISED,
    UNSUPERVISED,
    Draft,
    among,
    check_classes,
    problem_of_rows,
    unpaired,
)
from hebblab.data.encoding import Encoding
from hebblab.data.parts import Selection
from hebblab.data.spec import DataSpec
from hebblab.errors import BadInput
from hebblab.plugin import Problem, Task

_TARGETS = "data.targets"


def draft_patterns(spec: DataSpec, tasks: tuple[Task, ...], earlier: Encoding | None) -> Draft:
    """From `inputs` and `targets`."""
    assert spec.inputs is not None
    if not among(tasks, SUPERVISED + UNSUPERVISED):
        raise BadInput("data.inputs", "this rule learns from sequences. Give `sequences` instead.")
    features: Sequence[Column]
    notices: list[str] = []
    if earlier:
        features, _ = earlier.columns(spec.inputs, "data.inputs")
        if any(len(row) != len(features) for row in spec.inputs):
            raise BadInput("data.inputs", "give the rows only the features that `from_run` has.")
    else:
        features = typed.number_columns(spec.inputs, "data.inputs", "c")
    cells, count = spec.targets, len(spec.inputs)
    if cells is not None and len(cells) != count:
        raise BadInput(
            _TARGETS, f"there are {len(cells):,} for {count:,} rows of inputs. Give one for each."
        )
    rows = bool(cells and isinstance(cells[0], list))
    if tasks == ("association",) and not rows:
        raise unpaired(_TARGETS)
    targets: Sequence[Column] = []
    if cells is None or not among(tasks, SUPERVISED):
        if not among(tasks, UNSUPERVISED):
            raise BadInput(
                _TARGETS, "this rule needs a target for each row of inputs, such as [0, 1, 1, 0]."
            )
        problem = Problem(among(tasks, UNSUPERVISED)[0], "none")
        if rows:
            raise BadInput(
                _TARGETS, "this rule has no teacher. Leave them out, or give a label for each row."
            )
        targets = [typed.labels(cells, _TARGETS, "target")] if cells else []
    elif rows:
        targets = numbers = typed.number_columns(cells, _TARGETS, "t")
        problem = problem_of_rows(numbers, tasks, earlier, _TARGETS)
    elif "classification" not in tasks or ("regression" in tasks and _measurements(cells)):
        problem = Problem("regression", "values")
        targets = [Numbers("target", typed.numbers(cells, _TARGETS, typed.row_place, gaps=False))]
        if "classification" in tasks:
            notices.append(
                "The targets have fractions, so they were taken as values. If they are labels, "
                "give `task: classification`."
            )
    else:
        problem = Problem("classification", "classes")
        targets = [labels := typed.labels(cells, _TARGETS, "target")]
        if not earlier:
            check_classes(labels, _TARGETS)
        if "regression" in tasks and type(cells[0]) in (int, float) and len(labels.labels) > 2:
            notices.append(
                f"The targets were taken as the labels of {len(labels.labels):,} classes. If they "
                "are values, give `task: regression`."
            )
    train = Selection("data.inputs", features, targets, np.arange(count))
    return Draft(spec, problem, {"train": train}, _hash(train), notices, scalar=not rows)


def _measurements(cells: list[Any]) -> bool:
    """Two values are more likely to be levels, such as 0.1 and 0.9."""
    if not set(map(type, cells)) <= {int, float}:
        return False
    distinct = set(cells)
    return len(distinct) != 2 and any(isinstance(x, float) and x % 1 for x in distinct)


def draft_sequences(spec: DataSpec, tasks: tuple[Task, ...]) -> Draft:
    """From `sequences`: each step's target is the next step, unless there are `targets`."""
    assert spec.sequences is not None
    field = "data.sequences"
    if "sequence" not in tasks:
        raise BadInput(
            field, "this rule does not learn sequences. Give `inputs`, or use a rule that does."
        )
    steps, starts, place = typed.steps(spec.sequences, field)
    vectors = isinstance(steps[0], list)

    def columns(steps: list[Any], field: str, prefix: str) -> Sequence[Column]:
        if vectors:
            return typed.number_columns(steps, field, prefix, place)
        return [_symbols(steps, field, place)]

    features, rows = columns(steps, field, "c"), np.arange(len(steps))
    if spec.targets is None:
        if (lengths := np.diff(starts)).min() < 2:
            raise BadInput(
                field,
                f"sequence {lengths.argmin() + 1} has one step, and so no next step to learn. "
                "Give each at least two.",
            )
        rows, starts = np.delete(rows, starts[1:] - 1), starts - np.arange(len(starts))
        train = Selection(field, features, features, rows, starts, ahead=1)
    else:
        target_steps, target_starts, _ = typed.steps(spec.targets, _TARGETS)
        if not np.array_equal(starts, target_starts):
            raise BadInput(
                _TARGETS, "they differ from the sequences in length. Give one for every step."
            )
        train = Selection(field, features, columns(target_steps, _TARGETS, "t"), rows, starts)
    problem = Problem("sequence", "values" if vectors else "classes")
    return Draft(spec, problem, {"train": train}, _hash(train), scalar=not vectors)


def _symbols(steps: list[Any], field: str, place: typed.Place) -> Categories:
    symbols = typed.labels(steps, field, "symbol", place)
    for label in symbols.labels:
        if isinstance(label, float) and label % 1:
            raise BadInput(
                field,
                f"{place(steps.index(label))} is {label}, which is a measurement and not a "
                "symbol. Put each step's numbers in a list: [[[0.1], [0.5], [0.9]]].",
            )
    return symbols


def _hash(train: Selection) -> str:
    pieces: list[Any] = [f"{len(train.features)} {train.ahead}"]
    for column in (*train.features, *train.targets):
        if isinstance(column, Numbers):
            pieces.append(column.values)
        else:
            pieces += [column.categories.codes, json.dumps(column.categories.labels)]
    return digest(*pieces, b"" if train.starts is None else train.starts)
