"""One layer of weights `W` and biases `b`, as the perceptron and the Widrow–Hoff rule have it."""

from typing import NamedTuple

import numpy as np

from hebblab.plugin import Floats, Patterns, State, algebra, kernel

WEIGHTS = {"W": ("outputs", "inputs"), "b": ("outputs",)}


class Layer(NamedTuple):
    """Padded working copies of the two arrays."""

    W: Floats
    b: Floats


def zeros(data: Patterns) -> State:
    """A state whose weights and biases are all 0."""
    inputs, outputs = data.inputs.shape[1], data.targets.shape[1]
    return {"W": np.zeros((outputs, inputs), np.float32), "b": np.zeros(outputs, np.float32)}


def nets(state: State, inputs: Floats) -> Floats:
    """W x + b for each pattern, summed exactly as in training."""
    layer = Layer(algebra.padded(state["W"]), algebra.padded(state["b"]))
    result = np.empty((len(inputs), len(layer.W)), np.float32)
    _nets(layer, algebra.read_only(inputs), result)
    return result


@kernel
def _nets(layer: Layer, inputs: Floats, result: Floats) -> None:
    for p in range(len(inputs)):
        for j in range(len(layer.W)):
            result[p, j] = algebra.dot(layer.W[j], inputs[p]) + layer.b[j]
