"""Finding held-out rows that are identical to training rows, and so flatter the scores."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hebblab.data.columns import Column, Indices, Numbers
from hebblab.data.dataset import Dataset

_ODD = np.uint64(0x9E3779B97F4A7C15)


def count_twins(
    names: tuple[str, ...], trained: Dataset, train: Indices, other: Dataset, rows: Indices
) -> int:
    """How many of these rows of `other` equal a training row in all the named columns."""

    def kinds() -> tuple[NDArray[np.uint64], Indices]:
        return np.unique(_prints([trained.named[name] for name in names]), return_inverse=True)

    prints, kind = trained.remembered(("kinds", names), kinds)

    def matched() -> Indices:
        theirs = _prints([other.named[name] for name in names])
        places = np.searchsorted(prints, theirs).clip(max=len(prints) - 1)
        return np.where(prints[places] == theirs, places, len(prints))

    if other is trained and len(prints) == trained.rows:
        return 0
    theirs = kind if other is trained else other.remembered((trained.hash, names), matched)
    seen = np.zeros(len(prints) + 1, bool)
    seen[kind[train]] = True
    return int(np.count_nonzero(seen[theirs[rows]]))


def _prints(columns: Sequence[Column]) -> NDArray[np.uint64]:
    """A 64-bit hash of each row, which holds within this process."""
    prints = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        if isinstance(column, Numbers):
            words = np.where(column.absent(), np.nan, column.values + 0.0).view(np.uint64)
        else:
            hashes = np.array([*map(hash, column.categories.labels), 0], np.int64)
            words = hashes.view(np.uint64)[column.categories.codes]
        prints ^= words
        for shift in (32, 29):
            prints ^= prints >> np.uint64(shift)
            prints *= _ODD
    return prints
