"""The parts of a run's data (training, validation, test), before and after they are encoded."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.data.columns import Column, Doubles, Indices, Label, Numbers
from hebblab.data.encoding import Encoding
from hebblab.data.typed import shown
from hebblab.errors import listing
from hebblab.plugin import Patterns, Sequences, limits


@dataclass(frozen=True, eq=False)
class Part:
    """Encoded patterns, and the truth against which they are scored."""

    data: Patterns | Sequences
    classes: Indices | None = None
    """Each row's place among the encoding's classes followed by `unseen`, or −1 if it has none."""
    unseen: Sequence[Label] = ()
    values: Doubles | None = None
    """Each row's targets in the user's units."""

    @cached_property
    def variances(self) -> Doubles:
        """Of each target, and exactly 0 for a constant one."""
        assert self.values is not None
        return np.where(np.ptp(self.values, axis=0) > 0, self.values.var(axis=0), 0.0)


@dataclass(frozen=True, eq=False)
class Selection:
    """Some rows of some columns, which are to become a part. `field` is blamed for faults."""

    field: str
    features: Sequence[Column]
    targets: Sequence[Column]
    rows: Indices
    starts: NDArray[np.int64] | None = None
    """For sequences, where each starts among `rows`."""
    ahead: int = 0
    """How many rows further on a row's target is."""

    @property
    def target_rows(self) -> Indices:
        return self.rows + self.ahead if self.ahead else self.rows

    def unseen(self, encoding: Encoding) -> list[Label]:
        """The classes in these rows that the encoding lacks."""
        if not (encoding.classes and self.targets):
            return []
        return encoding.classes.unseen(self.targets[0].categories, self.target_rows)

    def check(self, encoding: Encoding) -> list[str]:
        """Refuse what could not be encoded, and give notices of what will be assumed."""
        notices = encoding.check(self.features, self.rows, self.field)
        for target, column in zip(encoding.targets, self.targets, strict=False):
            target.check(column, self.field)
        if self.starts is not None:
            outputs = int(np.diff(self.starts).max()) * encoding.sizes[1]
            remedy = "Cut it into shorter sequences."
            limits.check(
                self.field, outputs, "outputs for one sequence", limits.SEQUENCE_OUTPUTS, remedy
            )
        unseen = self.unseen(encoding)
        remedy = "Check that this is the right dataset."
        limits.check(self.field, len(unseen), "unseen classes", limits.CATEGORIES, remedy)
        if unseen and encoding.problem.targets == "classes":
            notices.append(
                f"Training has no rows of {listing(map(shown, unseen))}. Such rows count as wrong."
            )
        return notices

    def encoded(self, encoding: Encoding) -> Part:
        inputs, rows = encoding.inputs(self.features, self.rows), self.target_rows
        classes, values, unseen = None, None, self.unseen(encoding)
        targets: NDArray[Any] = np.zeros((len(rows), 0), np.float32)
        if encoding.classes and self.targets:
            column = self.targets[0].categories
            places = encoding.classes.places(column)
            extra = {label: encoding.classes.units + i for i, label in enumerate(unseen)}
            for code in np.flatnonzero(places[:-1] < 0).tolist():
                places[code] = extra.get(column.labels[code], -1)
            classes = places[column.codes[rows]]
            if encoding.symbolic:
                # A symbol unseen in training has no unit, and a rule must be given a real one.
                targets = np.minimum(classes, encoding.classes.units - 1)
            elif encoding.problem.targets == "classes":
                targets = encoding.class_targets(classes)
        elif encoding.targets:
            numbers = [
                column.values[rows] for column in self.targets if isinstance(column, Numbers)
            ]
            values = np.stack(numbers, axis=1)
            targets = encoding.value_targets(values)
        if self.starts is None:
            return Part(Patterns(inputs, targets), classes, unseen, values)
        return Part(
            Sequences(inputs, targets, self.starts, encoding.sizes), classes, unseen, values
        )
