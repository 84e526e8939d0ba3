"""The mapping between a user's rows and labels and a network's units. It is stored with a run."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from hebblab.data import typed
from hebblab.data.columns import Column, Doubles, Indices, Numbers
from hebblab.data.features import BLOCK, Category, Feature, Number
from hebblab.data.series import Series
from hebblab.data.splits import Split
from hebblab.data.typed import shown
from hebblab.errors import BadInput, listing
from hebblab.plugin import Coding, Floats, Patterns, Prediction, Problem, Scale, Sequences, limits


class Encoding(BaseModel):
    """Everything that was fitted on the training rows."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    problem: Problem
    coding: Coding
    features: list[Feature]
    classes: Category | None = None
    """The target's classes. For a rule without a teacher they are only labels."""
    targets: list[Number] = []
    """The output units, when the targets are numbers."""
    scalar: bool = True
    """The user gave one number as each target, and not a row."""
    bits: tuple[int, int] | None = None
    """The user's off and on inputs, when the rule takes only binary or bipolar ones."""
    scale: Scale = "none"
    unused: list[str] = []
    """The table's other columns."""
    splits: list[Split] = []
    """Of each dataset that the weights were trained on, in this run or those that it continues."""
    series: Series | None = None
    """How a table's consecutive rows became patterns or sequences, if they did."""
    reading: dict[str, Any] | None = None
    """The options under which another file gives features that mean the same."""

    @property
    def source(self) -> Series:
        """The columns that the features and targets came from."""
        targets = [self.classes] if self.classes else self.targets
        return self.series or Series(
            features=tuple(feature.name for feature in self.features),
            targets=tuple(target.name for target in targets),
        )

    @cached_property
    def sizes(self) -> tuple[int, int]:
        """The numbers of input and output units. Without a teacher there are no outputs."""
        outputs = len(self.targets)
        if self.classes and self.problem.targets == "classes":
            outputs = 1 if self._shares_output else self.classes.units
        return sum(feature.units for feature in self.features), outputs

    @property
    def symbolic(self) -> bool:
        """The inputs are sequences of symbols."""
        one = len(self.features) == 1 and isinstance(self.features[0], Category)
        return one and self.problem == Problem("sequence", "classes")

    @property
    def _shares_output(self) -> bool:
        two = self.classes is not None and self.classes.units == 2
        return two and self.coding.single_output and self.problem.task != "sequence"

    def backward(self) -> Encoding:
        """For pairs of binary patterns: the encoding that reads targets and answers with inputs."""
        assert self.bits is not None
        off, on = self.problem.levels
        swapped = {
            "problem": Problem(self.problem.task, "units", self.bits),
            "features": self.targets,
            "targets": [Number(name=name) for name in self.unit_names],
            "bits": (int(off), int(on)),
        }
        return Encoding.model_validate({"coding": self.coding, "scalar": False, **swapped})

    @property
    def unit_names(self) -> list[str]:
        """A name for each input unit."""
        return [
            feature.name if isinstance(feature, Number) else f"{feature.name}={label}"
            for feature in self.features
            for label in ([""] if isinstance(feature, Number) else feature.labels)
        ]

    # From the user's rows to units.

    def encode(self, rows: list[Any]) -> tuple[Patterns | Sequences, list[str]]:
        """Patterns without targets, and notices, from the `inputs` of a request to predict."""
        if not rows:
            raise BadInput("inputs", "the list is empty. Give at least one row.")
        starts = None
        place: typed.Place = typed.row_place
        if self.problem.task in ("sequence", "control"):
            rows, starts, place = typed.steps(rows, "inputs")
        units = max(self.sizes)
        limits.check(
            "inputs", len(rows) * units, "units' values", limits.SEQUENCE_OUTPUTS, "Send fewer."
        )
        columns, notices = self.columns(rows, "inputs", place)
        every = np.arange(len(rows))
        notices += self.check(columns, every, "inputs", cue=True)
        inputs, targets = self.inputs(columns, every), np.zeros((len(rows), 0), np.float32)
        if starts is None:
            return Patterns(inputs, targets), notices
        blank = np.zeros(len(rows), np.int32) if self.symbolic else targets
        return Sequences(inputs, blank, starts, self.sizes), notices

    def columns(
        self, rows: list[Any], field: str, place: typed.Place = typed.row_place
    ) -> tuple[list[Column], list[str]]:
        """A column for each feature, and notices, from typed rows or the steps of sequences."""
        names = [feature.name for feature in self.features]
        if self.symbolic:
            return [typed.labels(rows, field, names[0], place)], []
        typed.check_count(field, len(rows) * len(names))
        lists = [_in_order(row, names, field, place, at) for at, row in enumerate(rows)]
        columns = [
            _column(feature, cells, field, place)
            for feature, cells in zip(self.features, zip(*lists, strict=True), strict=True)
        ]
        keys = {key for row in rows if isinstance(row, dict) for key in row}
        strange = sorted(map(shown, keys - self.known_columns - {*names}))
        return columns, [f"Ignored the unknown columns {listing(strange)}."] if strange else []

    @property
    def known_columns(self) -> set[str]:
        """The names of all the columns that the training data had."""
        return {*self.source.features, *self.source.targets, *self.unused}

    def check(
        self, columns: Sequence[Column], rows: Indices, field: str, *, cue: bool = False
    ) -> list[str]:
        """Refuse what `inputs` could not encode, and give notices of what it will assume."""
        notices, gaps, strays = [], [], []
        for feature, column in zip(self.features, columns, strict=True):
            if column.missing and (count := np.count_nonzero(column.absent()[rows])):
                gaps.append(f"{shown(feature.name)} ({count:,})")
            if isinstance(feature, Number):
                feature.check(column, field)
                if self.bits and isinstance(column, Numbers):
                    self._check_bits(column, field, cue)
                elif self.coding.inputs == "fraction" and isinstance(column, Numbers):
                    strays += _strays(feature, column.values[rows])
            elif unseen := feature.unseen(column.categories, rows):
                if self.symbolic:
                    raise BadInput(
                        field,
                        f"the run never saw the symbols {listing(map(shown, unseen))}. "
                        f"It knows {listing(map(shown, feature.labels), 30)}.",
                    )
                notices.append(
                    f"Column {shown(feature.name)} has {listing(map(shown, unseen))}, unseen in "
                    "training. In those rows, none of its units is on."
                )
        if strays:
            notices.append(f"Values beyond the range of training were clipped: {listing(strays)}.")
        if gaps and not self.bits:
            notices.append(
                f"Filled in missing cells in {listing(gaps)}: a number with the training rows' "
                "mean, a category with none of its units on."
            )
        return notices

    def _check_bits(self, column: Numbers, field: str, cue: bool) -> None:
        assert self.bits is not None
        off, on = self.bits
        values = column.values
        right = (values == off) | (values == on)
        if cue:
            right |= (values == 0) | np.isnan(values)
        if not right.all():
            at = int(right.argmin())
            value = "missing" if np.isnan(values[at]) else f"{values[at]:g}"
            remedy = f"{off} and {on} as in training, with null for an unknown part of a cue"
            raise BadInput(
                field,
                f"row {at + 1}, column {shown(column.name)} is {value}. This rule takes binary "
                f"patterns: give {remedy if cue else 'only 0 and 1, or only -1 and 1'}.",
            )

    def inputs(self, columns: Sequence[Column], rows: Indices) -> NDArray[Any]:
        """The input units' values for these rows of checked columns, or the symbols' indices."""
        if self.symbolic:
            symbols, column = self.features[0], columns[0].categories
            assert isinstance(symbols, Category)
            return symbols.places(column)[column.codes[rows]]
        off = -1.0 if self.coding.inputs == "bipolar" else 0.0
        inputs = np.full((len(rows), self.sizes[0]), off, np.float32)
        firsts = accumulate((feature.units for feature in self.features), initial=0)
        numeric = []
        for feature, source, first in zip(self.features, columns, firsts, strict=False):
            if isinstance(feature, Category):
                units = feature.places(source.categories)[source.categories.codes[rows]]
                inputs[np.flatnonzero(units >= 0), first + units[units >= 0]] = 1
            else:
                assert isinstance(source, Numbers)
                numeric.append(
                    (first, source.values, (feature.fill, feature.centre, feature.spread))
                )
        if not numeric:
            return inputs
        places, sources, scalers = zip(*numeric, strict=True)
        where = slice(None) if len(places) == self.sizes[0] else list(places)
        fill, centre, spread = np.array(scalers).T[:, :, None]
        step = max(256, BLOCK // len(places))
        for first in range(0, len(rows), step):
            some = rows[first : first + step]
            values = np.array([source[some] for source in sources])
            if self.bits:
                values = np.where(values == self.bits[0], off, values == self.bits[1])
            else:
                np.copyto(values, fill, where=np.isnan(values))
                values -= centre
                values /= spread
            if self.coding.inputs == "fraction":
                np.clip(values, 0, 1, out=values)
            inputs[first : first + step, where] = values.T
        return inputs

    def class_targets(self, classes: Indices) -> Floats:
        """The output units' targets for these classes. One unseen in training has no unit on."""
        off, on = self.coding.levels
        units = np.arange(self.sizes[1]) + self._shares_output
        return np.where(classes[:, None] == units, np.float32(on), np.float32(off))

    def value_targets(self, values: Doubles) -> Floats:
        """The output units' targets for values in the user's units."""
        centre, spread = self._target_scalers
        return ((values - centre) / spread).astype(np.float32)

    @cached_property
    def _target_scalers(self) -> tuple[list[float], list[float]]:
        return [t.centre for t in self.targets], [t.spread for t in self.targets]

    # From units to the user's labels and values.

    def winners(self, prediction: Prediction) -> Indices:
        """The class or unit that wins in each row, or −1 where an output is not a number."""
        outputs = prediction.outputs
        winners: Indices
        if self.problem.targets == "classes" and self._shares_output:
            winners = (outputs[:, 0] >= sum(self.coding.levels) / 2).astype(np.intp)
        else:
            winners = outputs.argmax(axis=1) if prediction.winners is None else prediction.winners
        broken = np.isnan(outputs)
        return np.where(broken.any(axis=1), -1, winners) if broken.any() else winners

    def values(self, outputs: Floats) -> Doubles:
        """Outputs in the target's own units."""
        centre, spread = self._target_scalers
        values: Doubles = outputs * np.array(spread) + centre
        return values

    def switched_on(self, outputs: Floats) -> NDArray[np.bool_]:
        """Which of some two-valued units are on."""
        if self.problem.targets == "units":
            return outputs >= sum(self.problem.levels) / 2
        return outputs >= (0.0 if self.coding.inputs == "bipolar" else 0.5)

    def decode(
        self, data: Patterns | Sequences, prediction: Prediction
    ) -> tuple[list[Any], list[Any]]:
        """The predictions in the user's own labels or units, and the output units' values."""
        predictions, outputs = self.predictions(prediction), prediction.outputs.tolist()
        if isinstance(data, Patterns):
            return predictions, outputs
        spans = list(pairwise(data.starts.tolist()))
        return [predictions[a:b] for a, b in spans], [outputs[a:b] for a, b in spans]

    def joined(self, symbols: list[Any]) -> str:
        """A word's predicted symbols, with spaces between them if any has several letters."""
        long = self.classes is None or any(len(str(label)) > 1 for label in self.classes.labels)
        return (" " * long).join("?" if symbol is None else str(symbol) for symbol in symbols)

    def predictions(self, prediction: Prediction) -> list[Any]:
        """For each row, a label, a value, a unit, or a list of values."""
        outputs, problem = prediction.outputs, self.problem
        if problem.targets == "values":
            values = self.values(outputs)
            return list((values[:, 0] if self.scalar else values).tolist())
        if problem.task in ("projection", "control"):
            return list(outputs.tolist())
        if problem.targets == "units" or problem.task == "memory":
            levels = problem.levels if problem.targets == "units" else self.bits
            if levels is None:
                return list(outputs.tolist())
            rows = np.where(self.switched_on(outputs), int(levels[1]), int(levels[0])).tolist()
            broken = np.isnan(outputs.sum(axis=1)).tolist()
            return [None if bad else row for row, bad in zip(rows, broken, strict=True)]
        winners = self.winners(prediction).tolist()
        if self.classes and problem.targets == "classes":
            return [None if at < 0 else self.classes.labels[at] for at in winners]
        return [None if at < 0 else at for at in winners]

    # One step at a time, for a network that runs on its own outputs.

    def unit_row(self, item: Any) -> Floats:
        """One symbol or vector as a row of input units."""
        row = self.encode([[item]])[0].inputs[0]
        on: Floats = (np.arange(self.sizes[0]) == row) if self.symbolic else row
        return on.astype(np.float32)

    def next_item(self, outputs: Floats, rng: np.random.Generator | None = None) -> Any:
        """The likeliest symbol, or with `rng` one drawn by the outputs' odds; or the vector."""
        if not np.isfinite(outputs).all():
            raise BadInput("inputs", "the outputs are no longer finite. Ask for fewer steps.")
        if rng is not None and self.classes:
            weights = np.maximum(outputs.astype(np.float64) - self.coding.levels[0], 0)
            if weights.any():
                return self.classes.labels[rng.choice(len(weights), p=weights / weights.sum())]
        return self.predictions(Prediction(outputs[None]))[0]


def _strays(feature: Number, values: Doubles) -> list[str]:
    """How many of these values do not scale to between 0 and 1, if any, in words."""
    count = np.count_nonzero(np.abs((values - feature.centre) / feature.spread - 0.5) > 0.5)
    ends = f"{feature.centre:g} to {feature.centre + feature.spread:g}"
    return [f"{count:,} in {shown(feature.name)} ({ends})"] if count else []


def _in_order(row: Any, names: list[str], field: str, place: typed.Place, at: int) -> list[Any]:
    if isinstance(row, list) and len(row) == len(names):
        return row
    if not isinstance(row, dict):
        given = f"has {len(row)} values" if isinstance(row, list) else f"is {shown(row)}"
        raise BadInput(
            field,
            f"{place(at)} {given}. Give a list of {len(names)}, or an object by column name: "
            f"{listing(map(shown, names))}.",
        )
    if lacking := [shown(name) for name in names if name not in row]:
        raise BadInput(
            field, f"{place(at)} lacks {listing(lacking)}. Give a value, or null if it is missing."
        )
    return [row[name] for name in names]


def _column(feature: Feature, cells: Sequence[Any], field: str, row: typed.Place) -> Column:
    def place(at: int) -> str:
        return f"{row(at)}, column {shown(feature.name)}"

    if isinstance(feature, Number):
        return Numbers(feature.name, typed.numbers(cells, field, place, gaps=True))
    # A file's categories are text, though JSON may well spell some as numbers or booleans.
    cells = [str(cell) if isinstance(cell, int | float) else cell for cell in cells]
    return typed.labels(cells, field, feature.name, place, gaps=True)
