"""What the worlds of rhythms share: judging a whole episode at its end, and measuring waves."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import Floats, Params, World, algebra, kernel

Scores = Mapping[str, NDArray[np.float64]]


class Judged[P: Params](World[P]):
    """A world that follows its `script`, and gives the whole reward in the last step."""

    random = False

    def script(self) -> Floats:
        raise NotImplementedError

    def scores(self, actions: Floats) -> Scores:
        """Each network's `reward` and its measures, from steps × actions × networks."""
        raise NotImplementedError

    def rewards(self, actions: Floats) -> NDArray[np.float64]:
        return self.scores(actions)["reward"]

    def reset(self, rng: np.random.Generator) -> Floats:
        self._script, self.now = self.script(), 0
        self.acted = np.zeros((self.steps, len(self.actions), 1), np.float32)
        return self._script[self.now, :]

    def step(self, action: Floats) -> tuple[Floats, float, bool]:
        self.acted[self.now, :, 0] = action
        self.now += 1
        if self.now < len(self.acted):
            return self._script[self.now, :], 0.0, False
        return self._script[-1, :], float(self.rewards(self.acted)[0]), True

    def measures(self) -> Mapping[str, float]:
        scores = self.scores(self.acted)
        return {name: float(values[0]) for name, values in scores.items() if name != "reward"}


class Waves(NamedTuple):
    """Of each signal. A cycle begins where it rises through its mean."""

    mean: Floats
    variance: Floats
    amplitude: Floats
    """That of a sine with the same variance, in the quieter half of the time."""
    frequency: Floats
    """In Hz, from the first cycle's beginning to the last. It is 0 without a whole cycle."""
    last: Floats
    """When the last cycle began, in seconds."""


def waves(signals: Floats, seconds: float) -> Waves:
    """Measure signals that have time as their first axis, in steps of this length."""
    rows = np.ascontiguousarray(signals).reshape(len(signals), -1)
    found = algebra.padded_zeros(len(Waves._fields), rows.shape[1])
    _measure(rows, seconds, found)
    return Waves(*found[:, : rows.shape[1]].reshape(-1, *signals.shape[1:]))


def nearness(found: NDArray[np.floating], wanted: NDArray[np.floating] | float) -> Floats:
    """1 where they are equal, and the smaller over the larger elsewhere."""
    return np.asarray(np.minimum(found, wanted) / np.maximum(found, wanted))


@kernel
def _measure(rows: Floats, seconds: float, found: Floats) -> None:
    v, (steps, signals) = algebra.vectors, rows.shape
    half = steps // 2
    for at in range(0, signals, v.LANES):
        mean = early = late = cycles = first = last = before = v.splat(0.0)
        for t in range(steps):
            mean += v.load_first(rows, (t, at), signals - at)
        mean /= steps
        for t in range(steps):
            now = v.load_first(rows, (t, at), signals - at) - mean
            early, late = (early + now * now, late) if t < half else (early, late + now * now)
            rose = v.where(before < 0.0, v.where(now >= 0.0, 1.0, 0.0), 0.0)
            last = v.where(rose > 0.0, seconds * (t - now / (now - before)), last)
            first = v.where(cycles > 0.0, first, last)
            cycles, before = cycles + rose, now
        quieter = v.where(early / half < late / (steps - half), early / half, late / (steps - half))
        # Rounding alone makes a steady signal cross its mean.
        cycles = v.where(quieter > 1e-8, cycles, 0.0)
        v.store(found, (0, at), mean)
        v.store(found, (1, at), (early + late) / steps)
        v.store(found, (2, at), v.sqrt(2.0 * quieter))
        v.store(found, (3, at), v.where(cycles > 1.0, (cycles - 1.0) / (last - first), 0.0))
        v.store(found, (4, at), last)
