"""Padded arrays: float32 rows that start on a cache line and end on a whole vector."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.kernels.vectors import LANES

Floats = NDArray[np.float32]


def width(count: int) -> int:
    """The length of a padded row that holds `count` numbers."""
    return -(-count // LANES) * LANES


def padded_zeros(*shape: int) -> Floats:
    """Zeros, with the last axis padded."""
    shape = (*shape[:-1], width(shape[-1]))
    room = np.zeros(prod(shape) + 16, np.float32)
    start = -room.ctypes.data % 64 // 4
    return room[start : start + prod(shape)].reshape(shape)


def padded(array: NDArray[Any]) -> Floats:
    """A copy whose rows are padded with zeros."""
    copy = padded_zeros(*array.shape)
    copy[..., : array.shape[-1]] = array
    return copy


@contextmanager
def working_copies(*arrays: Floats) -> Iterator[tuple[Floats, ...]]:
    """Padded copies for a kernel to change. They are written back on leaving."""
    copies = tuple(padded(array) for array in arrays)
    yield copies
    for array, copy in zip(arrays, copies, strict=True):
        array[...] = copy[..., : array.shape[-1]]


def read_only[A: NDArray[Any]](array: A) -> A:
    """A read-only view. Numba would compile a kernel once for writable data and once for this."""
    view = array.view()
    view.flags.writeable = False
    return view
