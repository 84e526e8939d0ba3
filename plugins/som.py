"""Kohonen's self-organising map."""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.plugin import (
    BadInput,
    Epoch,
    Epochs,
    Floats,
    Params,
    Patterns,
    Problem,
    Report,
    Review,
    State,
    algebra,
    chance,
    hookimpl,
    kernel,
    prototypes,
    schedules,
)

from . import som_figures
from .codebook import MOST_UNITS, Codebook

Doubles = NDArray[np.float64]


class SomParams(Params):
    rows: int = Field(default=10, ge=1, le=1000)
    """The map's rows. With one row or one column, the map is a line."""
    cols: int = Field(default=10, ge=1, le=1000)
    """The units in each row."""
    topology: Literal["rectangular", "hexagonal"] = "rectangular"
    """Whether an inner unit has four neighbours at distance 1, or six."""
    mode: Literal["online", "batch"] = "online"
    """Learn after each pattern, or once in each epoch."""
    radius: float | None = Field(default=None, ge=0, le=10_000)
    """The neighbourhood's first σ. By default a quarter of the map's longer side, and at least 1.
    With 0, only the winner learns."""
    final_radius: float | None = Field(default=None, ge=0, le=10_000)
    """The neighbourhood's last σ. By default 0.5, or `radius` if that is less."""
    learning_rate: float = Field(default=0.5, gt=0, le=1)
    """Online, the part of the way that the winner moves towards the first pattern."""
    schedule: schedules.Schedule = "exponential"
    """How the radius and the rate fall: online with each pattern, in batch with each epoch."""
    decay_to: float = Field(default=0.02, gt=0, le=1)
    """Online, the fraction of the rate that is left for the last pattern."""
    shuffle: bool = True
    """Online, present the patterns in a new random order in each epoch."""


class Som(Codebook[SomParams]):
    """The self-organising map (Kohonen, 1982).

    Unit j has a prototype wⱼ and a place rⱼ on the map. For a pattern x, the winner c(x) is the
    unit with the nearest prototype, or the first of several. Its neighbours learn with it:

        hⱼ(x) = exp(−|rⱼ − r_c(x)|² / 2σ²)

        online  Δwⱼ = rate hⱼ(x) (x − wⱼ)        batch  wⱼ = Σₓ hⱼ(x) x / Σₓ hⱼ(x)

    Units are numbered row by row, and lie 1 apart. On a hexagonal map, odd rows (counting from 0)
    are shifted right by ½. Online, an h below 10⁻⁷ counts as 0. In batch, a unit that no pattern
    reaches stays as it is. The prototypes start as a flat sheet along the data's first two
    principal axes, the map's longer side along the first. The loss is |x − w_c|² before the update.

    The topographic error is the share of patterns whose two nearest units do not touch. On a
    rectangular map, units touch at their corners too.

    Hexagonal rows lie √3/2 apart, so an inner unit has six neighbours. A map has at most 20,000
    units. A run that continues another starts its schedule again: give it a small `radius` to
    refine the map. To watch one unfold from a tangle, give random `initial_weights` and a `radius`
    of half the side.

    A prediction is the winner, whose row and column are `divmod(winner, cols)`, and the outputs are
    the distances to all units. The summary has `quantization_error`, the mean least distance,
    `topographic_error`, and `dead_units`, which win no training pattern, as is usual between
    clusters. Weights and distances are in scaled units, unless `data.scale` is `none`.
    """

    name = "som"
    Params = SomParams
    figures = som_figures.figures
    variants = ({}, {"mode": "batch"})
    tuning = ({"rows": 2, "cols": 2}, {"rows": 2, "cols": 3})
    schedules_by_update = True

    def __init__(self, params: SomParams, problem: Problem) -> None:
        super().__init__(params, problem)
        if params.rows * params.cols > MOST_UNITS:
            raise BadInput(
                "params.rows",
                f"a map of {params.rows} × {params.cols} has more than {MOST_UNITS:,} units. "
                "Use fewer rows or cols.",
            )
        wide = max(params.rows / 4, params.cols / 4, 1.0, params.final_radius or 0)
        self.radius = wide if params.radius is None else params.radius
        final = min(self.radius, 0.5) if params.final_radius is None else params.final_radius
        self.choose(radius=self.radius, final_radius=final)
        self.shrink_to = final / self.radius if self.radius else 1.0
        if params.schedule == "constant":
            return
        if final > self.radius:
            raise BadInput(
                "params.final_radius",
                f"{final:g} is more than the first radius, {self.radius:g}. Lower it.",
            )
        if not self.shrink_to and params.schedule != "linear":
            raise BadInput(
                "params.final_radius",
                f"an {params.schedule} schedule never reaches 0. Use 0.1, at which only the winner "
                "learns, or set params.schedule to linear.",
            )

    @property
    def layers(self) -> Mapping[str, int]:
        return {"units": self.params.rows * self.params.cols}

    @property
    def presentation(self) -> Literal["shuffled", "given"] | None:
        return super().presentation if self.params.mode == "online" else None

    @cached_property
    def places(self) -> Doubles:
        """Each unit's (x, y) on the map, with y counted down the rows."""
        p = self.params
        row, col = np.divmod(np.arange(p.rows * p.cols, dtype=np.float64), p.cols)
        if p.topology == "hexagonal":
            return np.column_stack([col + row % 2 / 2, row * np.sqrt(3) / 2])
        return np.column_stack([col, row])

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        # The batch rule spreads float64 sums over a grid, which on a hexagonal map is half gaps.
        grids = (
            3 * 8 * 2 * self.layers["units"] * (inputs + 1) if self.params.mode == "batch" else 0
        )
        return super().state_bytes(inputs, outputs, patterns) + grids

    def start(self, data: Patterns, rng: np.random.Generator) -> State:
        sample = data.inputs[rng.choice(len(data), min(len(data), 1000), replace=False)]
        centre = sample.mean(axis=0, dtype=np.float64)
        sample -= centre
        sheet = self.places - self.places.mean(axis=0)
        spreads = sheet.std(axis=0)
        longer_first = np.argsort(-spreads, kind="stable")
        # At full size a tiny map can fit exactly, and a loss rising from 0 would seem to diverge.
        sheet = 0.9 * (sheet / np.where(spreads, spreads, 1))[:, longer_first]
        return {"W": (centre + sheet @ _principal_axes(sample, rng)).astype(np.float32)}

    def train(self, state: State, data: Patterns, epochs: Epochs) -> Report:
        p = self.params
        if p.mode == "batch":
            losses = np.array([self._batch(state["W"], data.inputs, epoch) for epoch in epochs])
            return Report({"train_loss": losses})
        W = prototypes.pack(state["W"])
        losses = _online(
            W,
            prototypes.pack(self.places),
            algebra.read_only(data.inputs),
            (epochs.first, epochs.count, epochs.horizon, epochs.seed),
            schedules.code(p.schedule),
            (p.learning_rate, p.decay_to),
            (self.radius, self.shrink_to),
            p.shuffle,
        )
        prototypes.unpack(W, state["W"])
        return Report({"train_loss": losses})

    def _batch(self, W: Floats, inputs: Floats, epoch: Epoch) -> float:
        schedule = schedules.code(self.params.schedule)
        radius = self.radius * _left(schedule, epoch.index, epoch.horizon, self.shrink_to)
        winners, squared = prototypes.nearest(inputs, W)
        sums = self._blurred(prototypes.totals(inputs, winners[:, 0], len(W)), radius)
        np.divide(sums[:, :-1], sums[:, -1:], out=W, where=sums[:, -1:] > 1e-250)
        return float(squared.mean(dtype=np.float64))

    def _blurred(self, values: Doubles, radius: float) -> Doubles:
        """Σ_c hⱼ_c values_c for each unit j. A Gaussian factors, so it goes across, then down."""
        (xs, col), (ys, row) = self._axes
        grid = np.zeros((len(ys), len(xs), values.shape[1]))
        grid[row, col] = values
        across, down = (_gaussian(line[:, None] - line, radius) for line in (xs, ys))
        blurred: Doubles = (down @ (across @ grid).reshape(len(ys), -1)).reshape(grid.shape)
        return blurred[row, col]

    @cached_property
    def _axes(self) -> list[tuple[Doubles, NDArray[np.intp]]]:
        return [np.unique(axis, return_inverse=True) for axis in self.places.T]

    def review(self, state: State, data: Patterns) -> Review:
        units = self.layers["units"]
        best, _ = prototypes.nearest(data.inputs, state["W"], count=min(2, units))
        apart = np.linalg.norm(self.places[best[:, 0]] - self.places[best[:, -1]], axis=1)
        # Touching units are 1 or √2 apart, and the next nearest are √3 or 2.
        error = float(np.mean(apart > 1.5))
        return Review(
            {"topographic_error": error, "dead_units": units - len(np.unique(best[:, 0]))}
        )


def _principal_axes(centred: Floats, rng: np.random.Generator) -> Doubles:
    """Roughly the two directions of most variance, each as long as the deviation along it."""
    size = float(np.abs(centred).max()) or 1.0
    centred = centred / size  # so that squares stay within float32
    axes = rng.standard_normal((centred.shape[1], 2), np.float32)
    for _ in range(12):
        axes = np.linalg.qr(centred.T @ (centred @ axes)).Q
    scaled = np.zeros((2, centred.shape[1]))  # one input has no second direction
    scaled[: axes.shape[1]] = (axes * (centred @ axes).std(axis=0)).T
    return scaled * size


def _gaussian(apart: Doubles, radius: float) -> Doubles:
    return np.exp(-0.5 * (apart / max(radius, 1e-15)) ** 2)


@kernel
def _left(schedule: int, epoch: int, horizon: int, shrink_to: float) -> float:
    return schedules.factor(schedule, epoch, horizon, shrink_to)


@kernel
def _online(
    W: Floats,
    places: Floats,
    inputs: Floats,
    epochs: tuple[int, int, int, int],
    schedule: int,
    rates: tuple[float, float],
    radii: tuple[float, float],
    shuffle: bool,
) -> Doubles:
    first, count, horizon, seed = epochs
    n = len(inputs)
    order, losses = np.arange(n, dtype=np.int32), np.empty(count)
    squared, pulls = prototypes.blank(W), prototypes.blank(W)
    for epoch in range(first, first + count):
        if shuffle:
            chance.permute(order, seed, epoch)
        prototypes.measure(W, inputs[order[0]], squared)
        loss = 0.0
        for step in range(n):
            algebra.prefetch(inputs, inputs, order, step)  # there are no targets to fetch
            rate = rates[0] * schedules.factor(schedule, epoch * n + step, horizon * n, rates[1])
            radius = radii[0] * schedules.factor(schedule, epoch * n + step, horizon * n, radii[1])
            winner = prototypes.least(squared)
            loss += squared[winner]
            prototypes.neighbourhood(places, winner, radius, rate, pulls)
            x, coming = inputs[order[step]], inputs[order[min(step + 1, n - 1)]]
            prototypes.pull(W, pulls, x, coming, squared)
        losses[epoch - first] = loss / n
    return losses


@hookimpl
def hebblab_rules() -> list[type[Som]]:
    return [Som]
