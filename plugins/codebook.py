"""What the rules that learn a prototype for each unit have in common."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import Floats, Params, Patterns, Prediction, Rule, State, prototypes

MOST_UNITS = 20_000


def nearness(W: Floats, pattern: Patterns) -> Mapping[str, NDArray[Any]]:
    """How far each prototype is from one pattern, and which is nearest."""
    squared = prototypes.distances(pattern.inputs, W)[0]
    return {
        "squared_distances": squared,
        "distances": np.sqrt(squared),
        "nearest": np.array(squared.argmin()),
    }


def k_means(inputs: Floats, W: Floats, steps: int) -> Floats:
    """Move each prototype to the mean of the patterns that it wins, until none moves (Lloyd)."""
    for _ in range(steps):
        sums = prototypes.totals(inputs, prototypes.nearest(inputs, W)[0][:, 0], len(W))
        wins, before = sums[:, -1:], W
        W = np.where(wins > 0, sums[:, :-1] / np.maximum(wins, 1), W).astype(np.float32)
        if np.array_equal(W, before):
            break
    return W


class Codebook[P: Params](Rule[P, Patterns]):
    """Row j of `W` is unit j's prototype. A unit's output is its distance from the pattern."""

    tasks = ("clustering",)
    removable = ("units",)

    @property
    def loss_name(self) -> str:
        return "squared_distance"

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        return {"W": ("units", "inputs")}

    def state_bytes(self, inputs: int, outputs: int, patterns: int) -> int:
        # W and its packed copies hold whole vectors of units. Each pattern has a winner.
        return 3 * 4 * (self.layers["units"] + 64) * inputs + 24 * patterns

    def predict(self, state: State, data: Patterns) -> Prediction:
        squared = prototypes.distances(data.inputs, state["W"])
        winners = squared.argmin(axis=1)
        outputs = np.sqrt(squared, out=squared)
        return Prediction(outputs, winners, {"distance": outputs[np.arange(len(data)), winners]})

    def workings(self, state: State, pattern: Patterns) -> Mapping[str, NDArray[Any]]:
        return nearness(state["W"], pattern)

    def loss(self, state: State, data: Patterns) -> float:
        return float(prototypes.nearest(data.inputs, state["W"])[1].mean(dtype=np.float64))

    def advice(self, data: Patterns) -> str:
        return "The squared distances are too large for float32. Scale the inputs."
