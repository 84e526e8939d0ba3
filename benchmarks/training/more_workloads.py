"""The workloads for the rules beyond the core seven, in the form of those in `workloads`."""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from .workloads import F32, Workload, blobs, codebook, digits_like, shorten, uniform


def hebb(part=1.0):
    """Store 20,000 digits, and count those then wrong. Result: W. Score: its length."""
    X, y = digits_like(20_000)
    return Workload(
        family="hebb", X=X, y=y, T=2 * np.eye(10, dtype=F32)[y] - 1, score=np.linalg.norm
    )


def oja(part=1.0):
    """Sanger's rule for 8 components, a pattern at a time. Result: W. Score: squared error."""
    X, start = codebook("oja", 8, 1).X, uniform(np.random.default_rng(1), 8, 64, limit=0.2)

    def score(W):
        return np.mean((X - X @ W.T @ W) ** 2)

    return Workload(
        family="oja", X=X, start=start, lr=0.001, epochs=round(5 * part), short=0.2, score=score
    )


def bam(part=1.0):
    """Recall from 1,000 cues, 400 to 200 units (storage untimed). Score: mean overlap."""
    rng = np.random.default_rng(0)
    X, Y = (rng.choice(np.array([-1, 1], F32), (20, units)) for units in (400, 200))
    which = np.arange(1000) % 20
    cues = X[which] * np.where(rng.random((1000, 400)) < 0.2, F32(-1), F32(1))
    return Workload(family="bam", X=X, Y=Y, cues=cues, score=lambda y: np.mean(y * Y[which]))


def madaline(part=1.0):
    """Rule I for a majority of 9 Adalines. Result: (W, b). Score: accuracy."""
    X, y = blobs(5000, 32, 2, 0.3)
    rng, t = np.random.default_rng(1), (2 * y - 1).astype(F32)
    start = uniform(rng, 9, 32, limit=0.2), uniform(rng, 9, limit=0.2)

    def score(result):
        return np.mean(np.sign(X @ result[0].T + result[1]).sum(1) * t > 0)

    return Workload(family="madaline", X=X, t=t, start=start, lr=0.002, epochs=5, score=score)


def rbf(part=1.0):
    """Ten steps of k-means for 200 centres, then ridge regression. Result: (centres, W, b)."""
    X = codebook("rbf", 1, 1, 16).X
    y = np.sin(2 * X[:, :2]).prod(axis=1, keepdims=True)

    def score(result):
        centres, W, b = result
        return np.mean((np.exp(-cdist(X, centres, "sqeuclidean") / 2) @ W.T + b - y) ** 2)

    return Workload(family="rbf", X=X, y=y, start=X[:200], steps=10, ridge=0.01, score=score)


def lvq(part=1.0):
    """LVQ1 with 60 prototypes in 10 classes. Result: W. Score: accuracy."""
    X, y = blobs(10_000, 64, 10, 0.4)
    classes = np.arange(60) // 6
    start = np.vstack([X[y == label][:6] for label in range(10)])
    return Workload(
        family="lvq",
        X=X,
        y=y,
        start=start,
        classes=classes,
        lr=0.03,
        epochs=shorten(5, len(X), part)[0],
        short=0.2,
        score=lambda W: np.mean(classes[cdist(X, W).argmin(1)] == y),
    )


def resonance(family, vigilance, part=1.0):
    """One pass of fast learning. Result: a row of weights for each category. Score: their sum.

    Inputs are multiples of 1/256, which both precisions hold exactly. ART1's are complement coded,
    so that a match means the same whether it is measured against the ones or the length.
    """
    X, y = blobs(5000, 16, 10, 1.0)
    X = np.round(256 * (X - X.min(0)) / np.ptp(X, axis=0)) / 256
    if family == "art1":
        bits = blobs(2000, 32, 10, 2.0)[0] > 0
        X, y = np.hstack([bits, ~bits]), None
    return Workload(
        family=family, X=X.astype(F32), y=y, vigilance=vigilance, score=np.sum, tolerance=1e-6
    )


def cnn(side, part=1.0):
    """16 and 32 filters of 3 × 3, each pooled, and 64 ReLU units; Adam on batches of 32.

    Result: the mean cross-entropy of the last epoch, which is also the score.
    """
    X, y = digits_like(1024) if side == 28 else blobs(1792, side * side, 10, 0.5)
    rng, start = np.random.default_rng(1), {}
    shapes = (16, 3, 3, 1), (32, 3, 3, 16), (64, 32 * (side // 4) ** 2), (10, 64)
    for k, shape in enumerate(shapes, 1):
        start[f"W{k}"] = uniform(rng, *shape, limit=(3 / np.prod(shape[1:])) ** 0.5)
        start[f"b{k}"] = uniform(rng, shape[0], limit=0.01)
    return Workload(family="cnn", X=X, y=y, side=side, start=start, lr=1e-3, epochs=2, score=float)


MORE_WORKLOADS = {
    "hebb": hebb,
    "oja": oja,
    "bam": bam,
    "madaline": madaline,
    "rbf": rbf,
    "lvq": lvq,
    "neural-gas": partial(codebook, "neural-gas", 64, 1),
    "art1": partial(resonance, "art1", 0.7),
    "fuzzy-art": partial(resonance, "fuzzy-art", 0.76),
    "artmap": partial(resonance, "artmap", 0.6),
    "cnn-8x8": partial(cnn, 8),
    "cnn-28x28": partial(cnn, 28),
}
