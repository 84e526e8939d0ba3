"""Cutting a trained network's weakest units and weights, for as long as its score holds."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.plugin import AnyRule, State
from hebblab.validation import Input

_MOST_REFUSALS = 20


class Prune(Input):
    """What to cut when training has ended. What is cut is set to 0."""

    units: bool = True
    """Cut hidden units, those with the smallest outgoing weights first."""
    weights: bool = True
    """Then cut single weights, the smallest first. Biases are spared."""
    tolerance: float = Field(default=0.01, ge=0, le=1)
    """How far the accuracy or R² may drop: on validation data if any, else on the training data."""


def pruned(
    rule: AnyRule, state: State, how: Prune, score: Callable[[State], float]
) -> tuple[State, dict[str, float]]:
    """The state after pruning, and counts of the units and weights that were cut and are left."""
    floor, counts = score(state) - how.tolerance - 1e-12, {}

    def holds(trial: State) -> bool:
        return score(trial) >= floor

    matrices = rule.connections
    before = sum(np.count_nonzero(state[name]) for name in matrices)
    for layer in rule.removable if how.units else ():
        strengths = outgoing(rule, state, layer)
        state, cut = _cut(state, strengths, partial(_without_units, rule, layer), holds)
        counts[f"{layer}_units_left"] = float(np.count_nonzero(strengths) - cut)
    if how.weights:
        sizes = np.concatenate([np.abs(state[name]).ravel() for name in matrices])
        state, _ = _cut(state, sizes, partial(without_weights, matrices), holds)
    left = sum(np.count_nonzero(state[name]) for name in matrices)
    return state, counts | {"weights_pruned": float(before - left), "weights_left": float(left)}


def _cut(
    state: State,
    strengths: NDArray[np.floating],
    without: Callable[[State, NDArray[np.intp]], State],
    holds: Callable[[State], bool],
) -> tuple[State, int]:
    """Cut the weakest in batches, which halve on a drop. One that is needed is passed over."""
    queue = np.argsort(strengths, kind="stable")[np.count_nonzero(strengths == 0) :]
    batch, cut, refusals = len(queue) // 4 + 1, 0, 0
    while len(queue) and refusals < _MOST_REFUSALS:
        chosen = queue[:batch]
        if holds(trial := without(state, chosen)):
            state, queue, cut, batch = trial, queue[batch:], cut + len(chosen), batch * 3 // 2 + 1
        elif len(chosen) > 1:
            batch = len(chosen) // 2
        else:
            queue, refusals = queue[1:], refusals + 1
    return state, cut


def outgoing(rule: AnyRule, state: State, layer: str) -> NDArray[np.floating]:
    """The sum of the squares of each unit's outgoing weights or, failing those, its incoming."""
    own = {name: rule.weights[name] for name in rule.connections if layer in rule.weights[name]}
    sending = {name: axes.index(layer, 1) for name, axes in own.items() if layer in axes[1:]}
    axes = sending or dict.fromkeys(own, 0)
    rows = [np.moveaxis(state[name], axis, 0) for name, axis in axes.items()]
    return np.square(np.hstack([row.reshape(len(row), -1) for row in rows]), dtype=float).sum(1)


def _without_units(rule: AnyRule, layer: str, state: State, units: NDArray[np.intp]) -> State:
    return rule.without(state, layer, units)


def without_weights(matrices: Sequence[str], state: State, places: NDArray[np.intp]) -> State:
    """The state with a 0 at these places of the matrices, which are counted end to end."""
    trial, first = dict(state), 0
    for name in matrices:
        trial[name] = array = state[name].copy()
        array.flat[places[(first <= places) & (places < first + array.size)] - first] = 0
        first += array.size
    return trial
