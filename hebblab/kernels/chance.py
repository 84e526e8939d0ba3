"""Randomness that depends only on a run's seed, a purpose and an epoch."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from hebblab.kernels.compiling import kernel, primitive


class Purpose(IntEnum):
    """Each purpose has its own stream, so that drawing more for one never shifts another."""

    SPLIT = 0
    WEIGHTS = 1
    ORDER = 2
    NOISE = 3
    INPUT_NOISE = 4


_STRIDE = np.uint64(0x9E3779B97F4A7C15)


def generator(seed: int, purpose: Purpose, epoch: int = 0) -> np.random.Generator:
    """A NumPy generator for one purpose in one epoch."""
    return np.random.default_rng([int(purpose), epoch, seed])


@primitive
def _scramble(z: np.uint64) -> np.uint64:
    """SplitMix64's output function (Steele, Lea and Flood, 2014)."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@primitive
def stream(seed: int, purpose: Purpose, epoch: int) -> np.uint64:
    """The key of the numbers that a kernel may `draw` for one purpose in one epoch."""
    key = _scramble(np.uint64(seed) + _STRIDE) + np.uint64(purpose.value)
    return _scramble(_scramble(key) + np.uint64(epoch) * _STRIDE)


@primitive
def draw(key: np.uint64, position: int) -> np.uint64:
    """The 64 random bits at a position in a stream."""
    return _scramble(key + np.uint64(position) * _STRIDE)


@kernel
def permute(order: NDArray[np.int32], seed: int, epoch: int) -> None:
    """Fill `order` with this epoch's permutation of 0, 1, 2, …"""
    key = stream(seed, Purpose.ORDER, epoch)
    for i in range(len(order)):
        j = ((draw(key, i) >> np.uint64(32)) * np.uint64(i + 1)) >> np.uint64(32)
        order[i] = order[j]
        order[j] = i
