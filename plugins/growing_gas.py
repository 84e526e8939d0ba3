"""The growing neural gas: units joined by edges that age, and added where the error is largest."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import Floats, State, algebra, chance, kernel, primitive, prototypes, schedules

from .descent import Course

vectors = algebra.vectors
LANES = vectors.LANES


class Growth(NamedTuple):
    """The settings, as the kernel takes them."""

    most: int
    insert_every: int
    neighbour_share: float
    max_age: int
    error_decay: float


class Gas(NamedTuple):
    """Padded arrays with room for the most units. Those not in use have prototypes of NaN."""

    W: Floats
    edges: Floats
    errors: Floats


def start(W: Floats, most: int) -> State:
    """A state of units without edges or errors."""
    edges = np.zeros((len(W), len(W)), np.float32)
    return {"W": W, "edges": edges, "errors": np.zeros(most, np.float32)}


def train(
    state: State,
    inputs: Floats,
    order: algebra.Places,
    course: Course,
    losses: NDArray[np.float64],
    how: Growth,
) -> NDArray[np.float64]:
    """Train an epoch for each of `losses`, and give the number of units after each."""
    units, counts = len(state["W"]), np.empty(len(losses))
    W = np.full((how.most, inputs.shape[1]), np.nan, np.float32)
    W[:units] = state["W"]
    edges = algebra.padded_zeros(how.most, how.most)
    edges[:units, :units] = np.maximum(state["edges"], state["edges"].T).clip(0)
    np.fill_diagonal(edges, 0)
    gas = Gas(prototypes.pack(W), edges, algebra.padded(state["errors"]))
    squared, rates = algebra.padded_zeros(2, how.most)
    _train(gas, units, inputs, order, course, how, squared, rates, losses, counts)
    prototypes.unpack(gas.W, W)
    units = int(counts[-1])
    state["W"], state["edges"] = W[:units].copy(), edges[:units, :units].copy()
    state["errors"][:] = gas.errors[: how.most]
    return counts


@primitive(inline=True)
def _join(edges: Floats, a: int, b: int, value: float) -> None:
    edges[a, b] = edges[b, a] = value


@primitive
def _drop_lonely(gas: Gas, units: int) -> int:
    """Remove the units that have no edge. The last unit takes the place of each."""
    W, edges, errors = gas
    for unit in range(units - 1, -1, -1):
        if units <= 2 or algebra.dot(edges[unit], edges[unit]) > 0:
            continue
        units -= 1
        for i in range(W.shape[1]):
            W[unit // LANES, i, unit % LANES] = W[units // LANES, i, units % LANES]
            W[units // LANES, i, units % LANES] = np.nan
        for other in range(units):
            _join(edges, unit, other, edges[units, other])
            _join(edges, units, other, 0.0)
        errors[unit], errors[units] = errors[units], 0.0
    return units


@primitive
def _insert(gas: Gas, new: int) -> None:
    """Put a unit between the one with the largest error and its worst neighbour."""
    W, edges, errors = gas
    q, f = 0, -1
    for unit in range(new):
        q = unit if errors[unit] > errors[q] else q
    for unit in range(new):
        if edges[q, unit] > 0 and (f < 0 or errors[unit] > errors[f]):
            f = unit
    f = q if f < 0 else f
    for i in range(W.shape[1]):
        ends = W[q // LANES, i, q % LANES] + W[f // LANES, i, f % LANES]
        W[new // LANES, i, new % LANES] = ends / 2
    _join(edges, q, f, 0.0)
    _join(edges, q, new, 1.0)
    _join(edges, f, new, 1.0)
    errors[q] /= 2
    errors[f] /= 2
    errors[new] = errors[q]


@kernel
def _train(
    gas: Gas,
    units: int,
    inputs: Floats,
    order: algebra.Places,
    course: Course,
    how: Growth,
    all_squared: Floats,
    rates: Floats,
    losses: NDArray[np.float64],
    counts: NDArray[np.float64],
) -> None:
    _, edges, errors = gas
    count, steps = len(order), course.horizon * len(order)
    for epoch in range(len(losses)):
        if course.shuffle:
            chance.permute(order, course.seed, course.first + epoch)
        measured = -1
        for step in range(count):
            algebra.prefetch(inputs, inputs, order, step)
            x, coming = inputs[order[step]], inputs[order[min(step + 1, count - 1)]]
            blocks, now = (units + LANES - 1) // LANES, (course.first + epoch) * count + step
            W = algebra.window(gas.W, 0, (blocks, len(x), LANES))
            squared = algebra.window(all_squared, 0, (blocks * LANES,))
            if measured != step:
                prototypes.measure(W, x, squared)
            winner = prototypes.least(squared)
            losses[epoch] += squared[winner]
            errors[winner] += squared[winner]
            squared[winner] = np.nan
            second = prototypes.least(squared)

            rate = course.rate * schedules.factor(course.schedule, now, steps, course.decay_to)
            for at in range(0, len(squared), LANES):
                pull = vectors.where(
                    vectors.load(edges, (winner, at)) > 0.0, rate * how.neighbour_share, 0.0
                )
                vectors.store(rates, at, vectors.where(vectors.lanes() == winner - at, rate, pull))
            prototypes.pull(W, rates, x, coming, squared)

            dropped, measured = False, step + 1
            for other in range(units):
                age = edges[winner, other]
                if age > how.max_age and other != second:
                    _join(edges, winner, other, 0.0)
                    dropped = True
                elif age:
                    _join(edges, winner, other, age + 1.0)
            _join(edges, winner, second, 1.0 if second != winner else 0.0)
            if dropped:
                units, measured = _drop_lonely(gas, units), -1
            if units < how.most and (now + 1) % how.insert_every == 0:
                _insert(gas, units)
                units, measured = units + 1, -1
            for at in range(0, units, LANES):
                left = how.error_decay * vectors.load(errors, at)
                vectors.store(errors, at, vectors.where(left < 1e-36, 0.0, left))  # no denormals
        losses[epoch], counts[epoch] = losses[epoch] / count, units
