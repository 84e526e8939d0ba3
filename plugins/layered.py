"""A layered network as kernels hold it, and its forward pass. It knows no learning rule.

The state's `W1`, `b1`, `W2`, … are packed into one padded array: every matrix, transposed, and then
every layer's biases. Whatever a rule keeps for each weight is packed in the same way.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import Floats, State, activations, algebra, kernel, primitive

CHUNK = 128
"""The most patterns that go through the network together."""

_UNITS, _WIDTH, _MATRIX, _START = range(4)


class Network(NamedTuple):
    """Layer 0 is the inputs, and layer `depth` the outputs."""

    weights: Floats
    table: NDArray[np.int64]
    """For each layer: its units, their padded width, where its matrix and its units start."""
    depth: int
    first_bias: int
    hidden: activations.Transfer
    output: activations.Transfer


class Activity(NamedTuple):
    """Padded rows for some patterns: of one layer, or of all of them end to end."""

    nets: Floats
    outputs: Floats
    deltas: Floats


class Layout:
    """Where the weights and the units of a network of these sizes lie in packed arrays."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self._rows = [[units, algebra.width(units), 0, 0] for units in sizes]
        self.first_bias = self._units = 0
        for below, row in zip(sizes, self._rows[1:], strict=False):
            row[_MATRIX], row[_START] = self.first_bias, self._units
            self.first_bias += below * row[_WIDTH]
            self._units += row[_WIDTH]
        self._rows[0][_START] = self._units  # inputs come last, so that deltas line up with biases
        self.size = self.first_bias + self._units

    def network(
        self, state: State, hidden: activations.Transfer, output: activations.Transfer
    ) -> Network:
        """The network with a packed copy of the state's weights."""
        table = np.array(self._rows, np.int64)
        return Network(self.pack(state), table, len(table) - 1, self.first_bias, hidden, output)

    def activity(self, patterns: int) -> Activity:
        """Room for this many patterns."""
        units, inputs = patterns * self._units, patterns * self._rows[0][_WIDTH]
        return Activity(*(algebra.padded_zeros(size) for size in (units, units + inputs, units)))

    def units(self, k: int) -> slice:
        """Where layer k's units lie in the activity of one pattern."""
        return slice(self._rows[k][_START], self._rows[k][_START] + self._rows[k][_UNITS])

    def pack(self, state: State, suffix: str = "") -> Floats:
        """Pack the arrays `W1`, `b1`, …, each with a suffix to its name."""
        packed = algebra.padded_zeros(self.size)
        for name, part in self._parts(packed):
            part[...] = state[name + suffix]
        return packed

    def unpack(self, packed: Floats, state: State, suffix: str = "") -> None:
        """Write packed numbers back into the state."""
        for name, part in self._parts(packed):
            state[name + suffix][...] = part

    def places(self) -> NDArray[np.int64]:
        """Where the numbers of `W1`, `b1`, `W2`, …, laid end to end, lie in a packed array."""
        return np.concatenate([part.ravel() for _, part in self._parts(np.arange(self.size))])

    def _parts(self, packed: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
        for k, (units, width, matrix, start) in enumerate(self._rows[1:], 1):
            below = self._rows[k - 1][_UNITS]
            yield f"W{k}", packed[matrix : matrix + below * width].reshape(below, -1)[:, :units].T
            yield f"b{k}", packed[self.first_bias + start :][:units]


def outputs_of(k: int, state: State, inputs: Floats, f: activations.Transfer) -> Floats:
    """The outputs of hidden layer k, with a row for each pattern."""
    for at in range(1, k + 1):
        inputs = activations.evaluate(f, inputs @ state[f"W{at}"].T + state[f"b{at}"])
    return inputs


@primitive(inline=True)
def units(net: Network, k: int) -> int:
    """The number of units in layer k."""
    return net.table[k, _UNITS]  # type: ignore[no-any-return]


@primitive(inline=True)
def layer(net: Network, packed: Floats, k: int) -> tuple[Floats, Floats]:
    """Layer k's matrix, with a row for each sending unit, and its biases."""
    width = net.table[k, _WIDTH]
    return (
        algebra.window(packed, net.table[k, _MATRIX], (net.table[k - 1, _UNITS], width)),
        algebra.window(packed, net.first_bias + net.table[k, _START], (width,)),
    )


@primitive(inline=True)
def halves(net: Network, packed: Floats) -> tuple[Floats, Floats]:
    """All the matrices, and all the biases."""
    split = net.first_bias
    return algebra.window(packed, 0, (split,)), algebra.window(
        packed, split, (len(packed) - split,)
    )


@primitive(inline=True)
def rows(net: Network, activity: Activity, k: int, patterns: int) -> Activity:
    """Layer k's activity, with a row for each pattern. The inputs have only `outputs`."""
    at, shape = patterns * net.table[k, _START], (patterns, net.table[k, _WIDTH])
    return Activity(
        algebra.window(activity.nets, at, shape),
        algebra.window(activity.outputs, at, shape),
        algebra.window(activity.deltas, at, shape),
    )


@primitive
def forward(net: Network, activity: Activity, patterns: int, first_done: bool) -> None:
    """Pass a chunk of patterns up from layer 0, or from layer 1's net inputs if they are done."""
    for k in range(1, net.depth + 1):
        here = rows(net, activity, k, patterns)
        if k > 1 or not first_done:
            W, b = layer(net, net.weights, k)
            for p in range(patterns):
                algebra.copy(here.nets[p], b)
            below = rows(net, activity, k - 1, patterns).outputs
            algebra.matmul(here.nets, 1.0, below, W, len(W), False, False)
        f = net.output if k == net.depth else net.hidden
        activations.apply_to_layer(f, here.nets, here.outputs, units(net, k))


@kernel
def respond(
    net: Network,
    activity: Activity,
    inputs: Floats,
    targets: Floats,
    loss: activations.Loss,
    outputs: Floats,
    winners: algebra.Places,
) -> float:
    """Sum the loss over the `targets`, and fill in `outputs` and `winners`. Any may be empty."""
    total = 0.0
    for first in range(0, len(inputs), CHUNK):
        patterns = min(CHUNK, len(inputs) - first)
        bottom, top = rows(net, activity, 0, patterns), rows(net, activity, net.depth, patterns)
        for p in range(patterns):
            algebra.copy(bottom.outputs[p], inputs[first + p])
        forward(net, activity, patterns, patterns < 0)
        for p in range(patterns):
            n, a = top.nets[p], top.outputs[p]
            if len(targets):
                total += activations.judge(
                    net.output, loss, n, a, targets[first + p], top.deltas[p]
                )
            if len(outputs):
                winners[first + p] = activations.report(net.output, n, a, outputs[first + p])
    return total
