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


@peer("hebb", "numpy", by_hand=True)
def hebb_numpy(w):
    def run():
        W = w.T.T @ w.X
        np.mean((w.X @ W.T).argmax(1) != w.y)
        return W

    return run


@peer("oja", "numpy", by_hand=True, slow=True)
def oja_numpy(w):
    lower = np.tri(len(w.start), dtype=F32)

    def run():
        W = w.start.copy()
        for _ in range(w.epochs):
            for x in w.X:
                y = W @ x
                W += (w.lr * y)[:, None] * (x - (lower * y) @ W)
        return W

    return run


@peer("bam", "numpy", by_hand=True)
def bam_numpy(w):
    """All cues at once, dropping each when it settles. Adding half a state keeps it at a tie."""
    W = w.Y.T @ w.X

    def run():
        x, live = w.cues, np.arange(len(w.cues))
        y = np.zeros((len(x), len(W)), F32)
        while len(live):
            y[live] = new_y = np.sign(x @ W.T + y[live] / 2)
            new_x = np.sign(new_y @ W + x / 2)
            moved = (new_x != x).any(1)
            x, live = new_x[moved], live[moved]
        return y

    return run


@peer("madaline", "numpy", by_hand=True)
def madaline_numpy(w):
    def run():
        W, b = (array.copy() for array in w.start)
        for _ in range(w.epochs):
            for x, t in zip(w.X, w.t.tolist(), strict=True):
                n = W @ x + b
                agreed = n * t
                if (right := np.count_nonzero(agreed > 0)) <= len(b) // 2:
                    chosen = np.argsort(-agreed)[right : len(b) // 2 + 1]
                    change = w.lr * (t - n[chosen])
                    W[chosen] += change[:, None] * x
                    b[chosen] += change
        return W, b

    return run


@peer("lvq", "numpy", by_hand=True, slow=True)
def lvq_numpy(w):
    def run():
        W, classes = w.start.copy(), w.classes.tolist()
        halves = (W * W).sum(1) / 2
        for _ in range(w.epochs):
            for x, label in zip(w.X, w.y.tolist(), strict=True):
                j = (halves - W @ x).argmin()
                row = W[j]
                row += (w.lr if classes[j] == label else -w.lr) * (x - row)
                halves[j] = row @ row / 2
        return W

    return run


@peer("neural-gas", "numpy", by_hand=True)
def neural_gas_numpy(w):
    def run():
        W, rates = w.start.copy(), np.empty(len(w.start), F32)
        pulls = (w.lr * np.exp(-np.arange(len(W)) / w.sigma)).astype(F32)
        for x in w.X:
            gaps = x - W
            rates[np.einsum("ji,ji->j", gaps, gaps).argsort()] = pulls
            gaps *= rates[:, None]
            W += gaps
        return W

    return run
