"""The small data on which rules are checked: for each task, every form that it can take."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.data.cells import made
from hebblab.data.dataset import Dataset
from hebblab.plugin import ColumnType, Declared, Floats, Params, Table, Targets, Task, World


@dataclass(frozen=True)
class Shape:
    """What to make. Each row is a noisy copy of its class's prototype."""

    counts: tuple[int, ...] = (26, 20, 17)
    """The number of rows in each class."""
    image: tuple[int, int] = (6, 8)
    """The columns, as the height and width of a picture."""
    labels: tuple[str, ...] = tuple("abcdefghij")
    flat: bool = False
    """Make the first column constant and the first row all zeros, and repeat a row."""
    bits: bool = False
    """Make every input 0 or 1."""
    ridge: tuple[int, int, int] = (2, 1, 30)
    """For control: the numbers of observations, actions and steps."""


class RidgeParams(Params):
    echoes: int = 2
    """How many observations there are. They are the place and the speed, again and again."""
    pushes: int = 1
    """How many actions there are. Their mean counts."""
    steps: int = 30


class Ridge(World[RidgeParams]):
    """A point slides off a ridge unless it is pushed back. Each step on it earns 1."""

    name = "ridge"
    Params = RidgeParams
    step_seconds = 1.0
    survival = True

    @property
    def observations(self) -> Sequence[str]:
        return [f"sense {k}" for k in range(self.params.echoes)]

    @property
    def actions(self) -> Sequence[str]:
        return [f"push {k}" for k in range(self.params.pushes)]

    @property
    def steps(self) -> int:
        return self.params.steps

    @property
    def perfect(self) -> float:
        return self.steps

    def reset(self, rng: np.random.Generator) -> Floats:
        self.place = rng.uniform(-0.5, 0.5)
        return self._seen(0.0)

    def step(self, action: Floats) -> tuple[Floats, float, bool]:
        if np.shape(action) != (self.params.pushes,):
            raise ValueError(f"an action has the shape {np.shape(action)}, not {self.sizes[1:]}")
        speed = 0.3 * self.place + 0.3 * min(max(float(sum(action)) / len(action), -1), 1)
        self.place += speed
        fallen = not abs(self.place) < 1
        return self._seen(speed), -1.0 if fallen else 1.0, fallen

    def _seen(self, speed: float) -> Floats:
        echoes = self.params.echoes
        return np.array(([self.place, speed] * echoes)[:echoes], np.float32)


@dataclass(frozen=True)
class Sample:
    """A run's `data`, with the dataset that it names, and inputs to predict for."""

    about: str
    targets: Targets
    data: dict[str, Any]
    inputs: list[Any]
    dataset: Dataset | None = None


def _rows(shape: Shape) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Each row's class, and its inputs, which lie from 0 to 1."""
    rng, columns = np.random.RandomState(0), shape.image[0] * shape.image[1]
    classes = np.repeat(np.arange(len(shape.counts)), shape.counts)
    rows = _prototypes(len(shape.counts), columns)[classes].astype(float)
    if shape.bits:
        rows = np.abs(rows - (rng.rand(*rows.shape) < 0.04))
    else:
        rows = np.abs(rows - rng.uniform(0, 0.35, rows.shape)).round(3)
    if shape.flat:
        rows[0], rows[2] = 0, rows[1]
        rows[:, 0] = 0
    return classes, rows


def _prototypes(count: int, columns: int) -> NDArray[np.int64]:
    """Rows of Hadamard's matrix: any two differ in about half of their bits."""
    bits = np.bitwise_count(np.arange(1, count + 1)[:, None] & np.arange(1, columns + 1)) % 2
    return np.array(bits[:, np.random.RandomState(1).permutation(columns)], np.int64)


def _table(about: str, shape: Shape, rows: NDArray[Any], target: Sequence[Any]) -> Sample:
    names = [f"x{at}" for at in range(rows.shape[1])]
    types: dict[str, ColumnType] = dict.fromkeys(names, "number")
    types["y"] = "category" if isinstance(target[0], str) else "number"
    declared = Declared(about, "y", test=0, image=list(shape.image))
    dataset = made(lambda: Table([*rows.T, target], [*names, "y"], types, declared=declared))
    kind: Targets = "classes" if isinstance(target[0], str) else "values"
    return Sample(about, kind, {"dataset": "sample", "features": names}, rows.tolist(), dataset)


def _classes(shape: Shape) -> Sample:
    classes, rows = _rows(shape)
    about = f"{_size(rows)} in {len(shape.counts)} class{'es' * (len(shape.counts) > 1)}"
    return _table(about, shape, rows, [shape.labels[at] for at in classes])


def _two_classes(shape: Shape) -> Sample:
    return _classes(replace(shape, counts=shape.counts[-2:]))


def _values(shape: Shape) -> Sample:
    classes, rows = _rows(shape)
    values = 100 + 10 * classes + rows.mean(axis=1)
    return _table(f"{_size(rows)} with a value for each", shape, rows, values.tolist())


def _pairs(shape: Shape) -> Sample:
    classes, rows = _rows(shape)
    targets = 2 * _prototypes(len(shape.counts), 7)[classes] - 1
    inputs = (2 * rows - 1 if shape.bits else rows).tolist()
    about = f"{_size(rows)}, each paired with 7 targets of ±1"
    return Sample(about, "units", {"inputs": inputs, "targets": targets.tolist()}, inputs)


def _memories(shape: Shape) -> Sample:
    """The inputs to predict for are cues, in which every twelfth bit is wrong."""
    stored = 2 * _prototypes(len(shape.counts), shape.image[0] * shape.image[1]) - 1
    if shape.flat:
        stored[:, 0], stored[0], stored[2] = -1, -1, stored[1]
    cues = stored.copy()
    cues[:, 11::12] *= -1
    return Sample(f"{_size(stored)} of ±1", "none", {"inputs": stored.tolist()}, cues.tolist())


def _walks(shape: Shape) -> list[NDArray[np.int64]]:
    """For each class, a sequence of places that goes round a ring, with a step for each row."""
    places = min(5, shape.image[0] * shape.image[1])
    walks = [(first + np.arange(count + 1)) % places for first, count in enumerate(shape.counts)]
    return [0 * walks[0], walks[1], walks[1]] if shape.flat else walks


def _symbols(shape: Shape) -> Sample:
    sequences = [[shape.labels[at] for at in walk] for walk in _walks(shape)]
    if min(shape.counts) == 1 < max(shape.counts):
        # One symbol is never a target, and one is never an input.
        sequences.append([shape.labels[-2], shape.labels[-1]])
    return Sample(f"{_lengths(sequences)} symbols", "classes", {"sequences": sequences}, sequences)


def _vectors(shape: Shape) -> Sample:
    points = _prototypes(5, min(7, shape.image[0] * shape.image[1]))
    points = points if shape.bits else 0.2 + 0.6 * points
    sequences = [points[walk].tolist() for walk in _walks(shape)]
    about = f"{_lengths(sequences)} rows of {points.shape[1]} numbers"
    return Sample(about, "values", {"sequences": sequences}, sequences)


def _ridge(shape: Shape) -> Sample:
    echoes, pushes, steps = shape.ridge
    about = f"a ridge with {echoes} observations, {pushes} actions and {steps} steps"
    settings = {"echoes": echoes, "pushes": pushes, "steps": steps}
    data = {"world": Ridge.name, "settings": settings, "episodes": 40}
    return Sample(about, "none", data, [[[0.1] * echoes] * 2])


def _size(rows: NDArray[Any]) -> str:
    return f"{rows.shape[0]} × {rows.shape[1]} inputs"


def _lengths(sequences: list[Any]) -> str:
    return "sequences of " + ", ".join(str(len(sequence)) for sequence in sequences)


FORMS: dict[Task, tuple[Callable[[Shape], Sample], ...]] = {
    "classification": (_classes, _two_classes, _pairs),
    "regression": (_values,),
    "clustering": (_classes,),
    "projection": (_classes,),
    "memory": (_memories,),
    "association": (_pairs,),
    "sequence": (_symbols, _vectors),
    "control": (_ridge,),
}
"""A rule may refuse some of its task's forms with `BadInput`, but not all."""
