"""The stages of a convolutional network, and where their weights and maps lie in packed arrays.

A stage weighs each window of the map below it, and pools the results into the next map. A dense
layer is a stage whose one window is the whole map, so the kernels know only one kind.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import Floats, State, activations, algebra, primitive

Shape = tuple[int, int, int]

_CHUNK = 32
_CHUNK_NETS = 2**20
"""A chunk of patterns goes through the network together, if it has no more net inputs than this."""
_GROUP_WINDOWS = 128
"""Small maps are weighed several at a time, to have about this many windows in each product."""


class Stage(NamedTuple):
    """Its input map has `rows`, `columns` and `channels`, counting a border of zeros."""

    rows: int
    columns: int
    channels: int
    border: int
    """The rows, and columns, of zeros. Half of them, rounded down, come first."""
    tall: int
    wide: int
    """The rows and columns of a window."""
    units: int
    pool: int

    @classmethod
    def convolution(cls, below: Shape, filters: int, size: int, border: int, pool: int) -> Stage:
        rows, columns, channels = below
        return cls(rows + border, columns + border, channels, border, size, size, filters, pool)

    @classmethod
    def dense(cls, below: Shape, units: int) -> Stage:
        return cls(*below, 0, below[0], below[1], units, 1)

    @property
    def window(self) -> int:
        """The inputs of each unit."""
        return self.tall * self.wide * self.channels

    @property
    def places(self) -> tuple[int, int]:
        """The rows and columns of windows."""
        return self.rows - self.tall + 1, self.columns - self.wide + 1

    @property
    def pooled(self) -> Shape:
        """The shape of the map that it makes."""
        down, across = self.places
        return -(-down // self.pool), -(-across // self.pool), self.units


class Placed(NamedTuple):
    """A stage as kernels read it, with where its parts start in a network's arrays."""

    rows: int
    columns: int
    channels: int
    border: int
    tall: int
    wide: int
    units: int
    pool: int
    down: int
    across: int
    window: int
    width: int
    """The padded number of units."""
    group: int
    matrix: int
    biases: int
    maps: int
    nets: int


class Network(NamedTuple):
    """Packed weights, and room for a chunk of patterns."""

    weights: Floats
    """Each stage's matrix, with a row for each input of a window, and then each one's biases."""
    table: NDArray[np.int64]
    chunk: int
    mean: bool
    hidden: activations.Transfer
    output: activations.Transfer
    maps: Floats
    """Each stage's input maps, unpadded."""
    errors: Floats
    """−∂loss/∂maps."""
    nets: Floats
    windows: Floats
    """A padded row for each window of a group of maps."""
    deltas: Floats
    outputs: Floats


class Layout:
    """The places of these stages' weights and activities."""

    def __init__(self, stages: Sequence[Stage]) -> None:
        self.stages = stages
        widths = np.array([algebra.width(stage.units) for stage in stages], object)
        places = np.array([prod(stage.places) for stage in stages], object)
        windows = np.array([stage.window for stage in stages], object)
        self.chunk = min(_CHUNK, max(1, _CHUNK_NETS // sum(places * widths)))
        groups = np.clip(_GROUP_WINDOWS // places, 1, self.chunk)
        *matrices, first_bias = accumulate(windows * widths, initial=0)
        *biases, self.size = accumulate(widths, initial=first_bias)
        *maps, all_maps = accumulate((self.chunk * prod(s[:3]) for s in stages), initial=0)
        *nets, all_nets = accumulate(self.chunk * places * widths, initial=0)
        rest = zip(windows, widths, groups, matrices, biases, maps, nets, strict=True)
        self._rows = [Placed(*s, *s.places, *more) for s, more in zip(stages, rest, strict=True)]
        most_windows = max(groups * places * [*map(algebra.width, windows)])
        most_deltas, outputs = max(groups * places * widths), self.chunk * widths[-1]
        self.rooms = all_maps, all_maps, all_nets, most_windows, most_deltas, outputs

    def network(
        self, state: State, mean: bool, hidden: activations.Transfer, output: activations.Transfer
    ) -> Network:
        """The network with a packed copy of the state's weights."""
        # Whole vectors are copied, so each array needs one to spare.
        rooms = (algebra.padded_zeros(size + algebra.vectors.LANES) for size in self.rooms)
        table = np.array(self._rows, np.int64)
        return Network(self.pack(state), table, self.chunk, mean, hidden, output, *rooms)

    def received(self, net: Network, k: int, patterns: int) -> Floats:
        """A copy of stage k's input maps for the last chunk, each as a row, with no border."""
        s, (rows, columns, _) = self._rows[k], self.stages[k - 1].pooled
        shape, edge = (patterns, s.rows, s.columns, s.channels), s.border // 2
        maps = net.maps[s.maps :][: prod(shape)].reshape(shape)
        return maps[:, edge : edge + rows, edge : edge + columns].reshape(patterns, -1).copy()

    def pack(self, state: State, suffix: str = "") -> Floats:
        """Pack the arrays `W1`, `b1`, …, each with a suffix to its name."""
        packed = algebra.padded_zeros(self.size)
        for name, part in self._parts(packed):
            part[...] = state[name + suffix].reshape(part.shape)
        return packed

    def unpack(self, packed: Floats, state: State, suffix: str = "") -> None:
        """Write packed numbers back into the state."""
        for name, part in self._parts(packed):
            state[name + suffix][...] = part.reshape(state[name + suffix].shape)

    def _parts(self, packed: Floats) -> Iterator[tuple[str, Floats]]:
        for k, s in enumerate(self._rows, 1):
            matrix = packed[s.matrix :][: s.window * s.width].reshape(s.window, s.width)
            yield f"W{k}", matrix[:, : s.units].T
            yield f"b{k}", packed[s.biases :][: s.units]


@primitive
def placed(table: NDArray[np.int64], k: int) -> Placed:
    """Stage k, counting from 0."""
    t = algebra.window(table, (k, 0), (table.shape[1],))
    return Placed(
        t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7], t[8], t[9], t[10], t[11], t[12], t[13],
        t[14], t[15], t[16],
    )  # fmt: skip
