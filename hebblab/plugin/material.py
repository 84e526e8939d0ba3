"""What a rule learns from: patterns or sequences, and how they are coded."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Task = Literal[
    "classification", "regression", "clustering", "projection", "memory", "association", "sequence",
    "control",
]  # fmt: skip
"""`projection` gives each pattern fewer coordinates. `association` is a memory of binary pairs."""
Targets = Literal["classes", "units", "values", "none"]
Scale = Literal["standard", "minmax", "none"]


@dataclass(frozen=True)
class Problem:
    """What the data ask of a rule. It is known before they are encoded.

    `targets` is `classes` when one class or symbol is right, `units` when the user gave each
    output unit an on or off target, `values` for real numbers, and `none` without a teacher.
    With `units`, `levels` holds the user's off and on values, which the rule gets unchanged.
    """

    task: Task
    targets: Targets
    levels: tuple[float, float] = (0.0, 1.0)


@dataclass(frozen=True)
class Sizes:
    """How many input units, output units and training patterns the encoded data have."""

    inputs: int
    outputs: int
    patterns: int
    picture: tuple[int, ...] | None = None
    """The rows, columns and any channels of the inputs, if the dataset says that they are one."""


@dataclass(frozen=True)
class Coding:
    """How a rule wants its patterns coded. The host encodes and decodes accordingly."""

    inputs: Literal["real", "fraction", "binary", "bipolar"] = "real"
    """A `fraction` is from 0 to 1, and is clipped if it strays. `binary` is 0 or 1. `bipolar` is
    −1 or +1, with 0 for the unknown part of a cue."""
    scale: Scale = "standard"
    """The default scaling of a table's real inputs."""
    levels: tuple[float, float] = (0.0, 1.0)
    """The targets of an output unit whose class is wrong, and right."""
    single_output: bool = False
    """Two classes share one output unit, which is on for the second in sorted order."""
    bounded: bool = False
    """Outputs cannot leave `levels`, so a table's real targets are scaled to lie within them."""
    one_scale: bool = False
    """The inputs are of one kind, as pixels are, so all are scaled alike."""


@dataclass(frozen=True, eq=False)
class Patterns:
    """One row for each pattern. Without a teacher, `targets` has no columns.

    Both arrays are C-contiguous float32. They are shared between runs: never write to them.
    """

    inputs: Floats
    targets: Floats

    def __len__(self) -> int:
        return len(self.inputs)


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequences laid end to end: number `s` is steps `starts[s]` up to `starts[s + 1]`.

    `inputs` and `targets` each hold a float32 row for every step or, for symbols, the int32 index
    of the one unit that is on. `sizes` counts the input and output units.
    """

    inputs: NDArray[Any]
    targets: NDArray[Any]
    starts: NDArray[np.int64]
    sizes: tuple[int, int]

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def count(self) -> int:
        """The number of sequences. `len` counts their steps."""
        return len(self.starts) - 1

    def rows(self, index: int) -> tuple[Floats, Floats]:
        """One sequence's inputs and targets, with a row for each step, even if they are symbols."""
        steps = slice(self.starts[index], self.starts[index + 1])
        return _rows(self.inputs[steps], self.sizes[0]), _rows(self.targets[steps], self.sizes[1])


def _rows(steps: NDArray[Any], units: int) -> Floats:
    return steps if steps.ndim == 2 else np.asarray(steps[:, None] == np.arange(units), np.float32)
