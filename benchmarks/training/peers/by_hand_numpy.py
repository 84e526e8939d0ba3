"""Rules written by hand in vectorised NumPy, where that beats JAX."""

import numpy as np

from ..workloads import F32
from .entries import peer


@peer("hopfield", "numpy", by_hand=True)
def hopfield_numpy(w):
    """All cues at once, units in index order, int16 local fields updated only on a flip."""
    twice = (2 * w.W).astype(np.int16)
    assert np.abs(w.cues.astype(F32) @ w.W).max() < 2**14, "int16 fields need headroom"

    def run():
        on = w.cues > 0
        H = (w.cues.astype(F32) @ w.W).astype(np.int16)
        while len(unstable := np.flatnonzero(((H >= 0) != on).any(0))):
            for i in unstable:
                now = H[:, i] >= 0
                H[np.flatnonzero(now > on[:, i])] += twice[i]
                H[np.flatnonzero(now < on[:, i])] -= twice[i]
                on[:, i] = now
        return np.where(on, 1, -1)

    return run


@peer("som-batch", "numpy", by_hand=True)
def som_batch_numpy(w):
    """Sum the rows per winner first, then smooth the sums over the map."""
    from scipy.sparse import csc_matrix

    n, line = len(w.X), np.arange(w.side, dtype=F32)

    def run():
        W = w.start
        X1 = np.hstack([w.X, np.ones((n, 1), F32)])
        for epoch in range(w.epochs):
            probe = np.vstack([W.T, -0.5 * (W * W).sum(1)])
            best = np.concatenate([(X1[i : i + 250] @ probe).argmax(1) for i in range(0, n, 250)])
            sums = csc_matrix((np.ones(n, F32), best, np.arange(n + 1)), (len(W), n)) @ X1
            g = np.exp(
                -((line[:, None] - line) ** 2) / (2 * (w.sigma / (1 + 2 * epoch / w.epochs)) ** 2)
            )
            sums = (g @ (g @ sums.reshape(w.side, -1)).reshape(w.side, w.side, -1)).reshape(
                len(W), -1
            )
            W = sums[:, :-1] / sums[:, -1:]
        return W

    return run
