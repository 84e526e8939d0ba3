"""One layer of weights `W` and biases `b`, as the perceptron and the Widrow–Hoff rule have it."""

from typing import NamedTuple

import numpy as np

from hebblab.plugin import Floats, Patterns, State, algebra, kernel, primitive

from . import first_weights
from .first_weights import FirstWeightsParams

WEIGHTS = {"W": ("outputs", "inputs"), "b": ("outputs",)}


class Layer(NamedTuple):
    """Padded working copies of the two arrays."""

    W: Floats
    b: Floats


def zeros(data: Patterns) -> State:
    """A state whose weights and biases are all 0."""
    inputs, outputs = data.inputs.shape[1], data.targets.shape[1]
    return {"W": np.zeros((outputs, inputs), np.float32), "b": np.zeros(outputs, np.float32)}


def start(p: FirstWeightsParams, bias: bool, data: Patterns, rng: np.random.Generator) -> State:
    """The first weights and biases, which are 0 unless the settings say otherwise."""
    state = zeros(data)
    if p.init or p.init_range:
        state["W"], b = first_weights.drawn(p, rng, state["W"].shape, data.inputs)
        state["b"] += b * bias
    return state


def nets(state: State, inputs: Floats) -> Floats:
    """W x + b for each pattern, summed exactly as the perceptron sums it in training."""
    layer = Layer(algebra.padded(state["W"]), algebra.padded(state["b"]))
    result = np.empty((len(inputs), len(layer.W)), np.float32)
    _nets(layer, algebra.read_only(inputs), result)
    return result


@primitive(inline=True)
def weigh(sums: Floats, W: Floats, x: Floats) -> None:
    """sums = W x, for a `sums` as long as the padded biases."""
    if len(W) == 1:
        sums[0] = algebra.dot(W[0], x)
    else:
        algebra.matvec(sums, W, x)


@kernel
def _nets(layer: Layer, inputs: Floats, result: Floats) -> None:
    sums = np.empty_like(layer.b)
    for p in range(len(inputs)):
        weigh(sums, layer.W, inputs[p])
        for j in range(len(layer.W)):
            result[p, j] = sums[j] + layer.b[j]
