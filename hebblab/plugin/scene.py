"""What a figure is, and what it is drawn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin.material import Floats, Patterns, Sequences

Chart = dict[str, Any]
"""A Vega-Lite spec with its data inside it. Its `description` is shown under the title."""


@dataclass(frozen=True)
class Figure:
    """A figure that a run can have. `draw` is called only when someone asks for it."""

    title: str
    draw: Callable[[], Chart]
    rows: bool = False
    """It reads the scene's rows, so it is only for those who may see the dataset."""


@dataclass(frozen=True, eq=False)
class Units:
    """The input or output units, as the user knows them. No two have the same name."""

    names: Sequence[str]
    centres: NDArray[np.float64]
    spreads: NDArray[np.float64]

    def unscaled(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """Rows of these units' values, in the user's own units."""
        return np.asarray(values * self.spreads + self.centres, np.float64)


@dataclass(frozen=True, eq=False)
class Rows:
    """A run's data: all `total` rows if they are few, or else a sample, or a series' start."""

    data: Patterns | Sequences
    labels: Sequence[str] | None
    """Each row's class, if it has one."""
    total: int


class Scene(Protocol):
    """A trained run, as a figure sees it."""

    @property
    def state(self) -> dict[str, NDArray[Any]]:
        """The state that is served. Never write to it."""

    @property
    def inputs(self) -> Units:
        """The input units."""

    @property
    def outputs(self) -> Units:
        """The output units. Without a teacher there are none."""

    @property
    def classes(self) -> Sequence[str]:
        """The classes or labels that training saw."""

    @property
    def picture(self) -> Sequence[int] | None:
        """The rows, columns and any channels of the picture that the inputs make, if they do."""

    @property
    def train(self) -> Rows:
        """The training rows."""

    @property
    def test(self) -> Rows | None:
        """The test rows, if there are any."""

    def answers(self, inputs: Floats) -> list[str]:
        """The class, or else the unit, that the network gives each of these encoded patterns."""

    def history(self, count: int) -> dict[int, dict[str, NDArray[Any]]]:
        """The weights after up to `count` epochs, from 0 to the last, found by training again.

        It is empty if that would take long, or does not end at the stored weights.
        """
