"""The perceptron's variants, which serve other weights than the ones that it is changing.

Each set of weights survives a run of patterns before an error changes it. `averaged` serves the
mean of the weights after every presentation. `pocket` (Gallant, 1990, with his ratchet) tries the
weights on all the patterns after a record run and at the end of each epoch, and serves the latest
of those that got the fewest wrong.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import Floats, State, algebra, primitive

from .single_layer import Layer, weigh

PLAIN, POCKET, AVERAGED = range(3)
_CODES = {"plain": PLAIN, "pocket": POCKET, "averaged": AVERAGED}
_LONGEST_RUN, _FEWEST_WRONG, _PRESENTED = range(3)


class Examples(NamedTuple):
    """The training patterns. A target means on if it reaches the `midpoint`."""

    inputs: Floats
    targets: Floats
    midpoint: float


class Keeper(NamedTuple):
    """`kept` holds the pocket, or the sums for the mean, with the biases as its last column."""

    variant: int
    one_class: bool
    kept: NDArray[np.float64]
    counts: NDArray[np.int64]


def start(variant: str, weights: State) -> State:
    """What the variant adds to the state."""
    if variant == "plain":
        return {}
    outputs, inputs = weights["W"].shape
    return {
        "W_current": weights["W"].copy(),
        "b_current": weights["b"].copy(),
        "kept": np.zeros((outputs, inputs + 1)),
        "counts": np.array([0, np.iinfo(np.int64).max, 0], np.int64),
    }


@contextmanager
def keeping(
    variant: str, state: State, first_epoch: int, one_class: bool
) -> Iterator[tuple[Layer, Keeper]]:
    """Lend the weights to train. On leaving, `W` and `b` are the ones to serve."""
    if variant == "plain":
        with algebra.working_copies(state["W"], state["b"]) as (W, b):
            yield Layer(W, b), Keeper(PLAIN, one_class, np.zeros((0, 0)), np.zeros(0, np.int64))
        return
    if first_epoch == 0:
        state |= start(variant, state)
    with algebra.working_copies(state["W_current"], state["b_current"]) as (W, b):
        yield Layer(W, b), Keeper(_CODES[variant], one_class, state["kept"], state["counts"])
    served = state["kept"] / (state["counts"][_PRESENTED] if variant == "averaged" else 1)
    state["W"][...], state["b"][...] = served[:, :-1], served[:, -1]


@primitive
def offer(keeper: Keeper, layer: Layer, examples: Examples, run: int) -> None:
    """Consider weights that are about to change, having survived `run` presentations."""
    if keeper.variant == AVERAGED:
        keeper.counts[_PRESENTED] += run
        _blend(keeper.kept, 1.0, float(run), layer)
    elif run > keeper.counts[_LONGEST_RUN]:
        keeper.counts[_LONGEST_RUN] = run
        _try_pocket(keeper, layer, examples)


@primitive
def close(keeper: Keeper, layer: Layer, examples: Examples, run: int) -> None:
    """Consider the weights that end an epoch."""
    if keeper.variant == AVERAGED:
        offer(keeper, layer, examples, run)
    else:
        _try_pocket(keeper, layer, examples)


@primitive(inline=True)
def _blend(kept: NDArray[np.float64], keep: float, share: float, layer: Layer) -> None:
    for j in range(len(kept)):
        for i in range(kept.shape[1] - 1):
            kept[j, i] = keep * kept[j, i] + share * layer.W[j, i]
        kept[j, -1] = keep * kept[j, -1] + share * layer.b[j]


@primitive
def _try_pocket(keeper: Keeper, layer: Layer, examples: Examples) -> None:
    inputs, targets, midpoint = examples
    wrong, sums = 0, np.empty_like(layer.b)
    for p in range(len(inputs)):
        weigh(sums, layer.W, inputs[p])
        winner, top, erred = 0, -np.inf, False
        for j in range(len(layer.W)):
            net = sums[j] + layer.b[j]
            erred |= (net >= 0) != (targets[p, j] >= midpoint)
            if net > top:
                winner, top = j, net
        wrong += targets[p, winner] < midpoint if keeper.one_class and len(layer.W) > 1 else erred
        if wrong > keeper.counts[_FEWEST_WRONG]:
            return
    keeper.counts[_FEWEST_WRONG] = wrong
    _blend(keeper.kept, 0.0, 1.0, layer)
