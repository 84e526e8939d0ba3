"""The workloads: seeded data, start weights and settings, and a way to score a result.

Each takes `part`, the share of the work to do, since a slow peer is timed on only its `short` part.
"""

from functools import partial
from itertools import pairwise
from types import SimpleNamespace as Workload

import numpy as np

F32 = np.float32


def blobs(n, dim, classes, spread):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=n)
    centres = rng.normal(size=(classes, dim)) * spread
    return (centres[y] + rng.normal(size=(n, dim))).astype(F32), y


def digits_like(n):
    """784 pixels in [0, 1], about 80% zero, with a rarely inked border; 10 overlapping classes."""
    rng = np.random.default_rng(0)
    y = rng.integers(10, size=n)
    r, c = np.mgrid[:28, :28] - 13.5
    ink = 0.6 * np.exp(-(((r * r + c * c) / 85) ** 2)).ravel()
    chance = ink * rng.uniform(0.7, 1.3, (10, 784))
    return ((rng.random((n, 784)) < chance[y]) * rng.uniform(0.4, 1, (n, 784))).astype(F32), y


def uniform(rng, *shape, limit):
    return rng.uniform(-limit, limit, shape).astype(F32)


def mlp_start(sizes):
    """[W1 (in, hidden), b1, W2 (hidden, out), b2]."""
    rng = np.random.default_rng(1)
    start = []
    for a, b in pairwise(sizes):
        start += [uniform(rng, a, b, limit=a**-0.5), uniform(rng, b, limit=a**-0.5)]
    return start


def logistic(z):
    return 0.5 + 0.5 * np.tanh(z / 2)


def cross_entropy(logits, y):
    logits = logits - logits.max(1, keepdims=True)
    return np.mean(np.log(np.exp(logits).sum(1)) - logits[np.arange(len(y)), y])


def shorten(epochs, rows, part):
    """Epochs and rows that make up `part` of the work."""
    if epochs * part >= 1:
        return round(epochs * part), rows
    return 1, round(rows * epochs * part)


def perceptron(big, shape=(208, 60), part=1.0):
    """One-versus-rest Rosenblatt rule, rate 1. Result: (W (outputs, in), b). Score: accuracy."""
    X, y = digits_like(20_000) if big else blobs(*shape, 2, 0.08)
    T = (2 * np.eye(10, dtype=F32)[y] - 1) if big else (2 * y[:, None] - 1).astype(F32)

    def score(result):
        out = X @ np.asarray(result[0]).T + np.asarray(result[1])
        return np.mean((out.argmax(1) if big else out[:, 0] > 0) == y)

    # One rounding that differs changes every later update, and the last weights wander.
    return Workload(
        family="perceptron", X=X, y=y, T=T, epochs=3 if big else 1000, score=score, tolerance=0.1
    )


def lms(inputs=32, part=1.0):
    """Widrow-Hoff without a bias. Result: w. Score: mean squared error."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100_000, inputs)).astype(F32)
    y = (X @ rng.normal(size=inputs) + 0.1 * rng.normal(size=len(X))).astype(F32)

    def score(w):
        return np.mean((X @ np.asarray(w) - y) ** 2)

    return Workload(
        family="lms", X=X, y=y, lr=0.002, epochs=round(5 * part), short=0.2, score=score
    )


def backprop(kind, sizes=(60, 12, 2), part=1.0):
    """Per-pattern backprop: logistic units, half squared error, momentum 0.9. Score: MSE."""
    if kind == "xor":
        X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], F32), np.array([0, 1, 1, 0])
        T, hidden, epochs, lr, short = y[:, None].astype(F32), 4, 50_000, 0.5, 0.01
    elif kind == "sonar":
        X, y = blobs(208, sizes[0], sizes[2], 0.15)
        T, hidden, epochs, lr, short = np.eye(sizes[2], dtype=F32)[y], sizes[1], 300, 0.05, 1 / 30
    else:
        X, y = digits_like(5000)
        T, hidden, epochs, lr, short = np.eye(10, dtype=F32)[y], 64, 2, 0.05, 0.2
    epochs, rows = shorten(epochs, len(X), part)
    X, T = X[:rows], T[:rows]

    def score(params):
        W1, b1, W2, b2 = (np.asarray(p, float) for p in params)
        return np.mean((logistic(logistic(X @ W1 + b1) @ W2 + b2) - T) ** 2)

    return Workload(
        family="backprop",
        X=X,
        T=T,
        epochs=epochs,
        lr=lr,
        momentum=0.9,
        start=mlp_start((X.shape[1], hidden, T.shape[1])),
        short=short,
        score=score,
    )


def minibatch(big, solver, sizes=(64, 32, 32), part=1.0):
    """ReLU, softmax, mean cross-entropy; Adam or SGD with momentum 0.9. Score: cross-entropy."""
    X, y = digits_like(12_800) if big else blobs(56 * sizes[2], sizes[0], 10, 0.25)
    hidden, batch, epochs = (256, 128, 2) if big else (*sizes[1:], 30)

    def score(params):
        W1, b1, W2, b2 = (np.asarray(p, float) for p in params)
        return cross_entropy(np.maximum(X @ W1 + b1, 0) @ W2 + b2, y)

    return Workload(
        family="minibatch",
        X=X,
        y=y,
        batch=batch,
        epochs=epochs,
        solver=solver,
        lr=1e-3 if solver == "adam" else 0.02 if big else 0.002,
        momentum=0.9,
        start=mlp_start((X.shape[1], hidden, 10)),
        score=score,
        flops=epochs * len(X) * hidden * (4 * X.shape[1] + 6 * 10) if big else None,
    )


def elman(window, part=1.0):
    """31-150-31, tanh, softmax, summed cross-entropy, one plain SGD update for each window.

    Result: [Wx (symbol, hidden), Wh (from, to), bh, Wo (hidden, symbol), bo]. Score: cross-entropy.
    """
    rng = np.random.default_rng(0)
    words = [rng.integers(31, size=rng.integers(3, 7)) for _ in range(20)]
    text = np.concatenate([words[i] for i in rng.integers(20, size=9000)])
    steps = round(27_000 * part) // window * window
    shapes = (31, 150), (150, 150), (150,), (150, 31), (31,)

    def score(params):
        Wx, Wh, bh, Wo, bo = (np.asarray(p, float) for p in params)
        states = np.zeros((2001, 150))
        for t in range(2000):
            states[t + 1] = np.tanh(Wx[text[t]] + states[t] @ Wh + bh)
        return cross_entropy(states[1:] @ Wo + bo, text[1:2001])

    return Workload(
        family="elman",
        x=text[:steps],
        y=text[1 : steps + 1],
        window=window,
        lr=0.01,
        start=[uniform(rng, *shape, limit=150**-0.5) for shape in shapes],
        short=0.1 if window == 1 else 0.32,
        score=score,
    )


def hopfield(units, count, part=1.0):
    """Asynchronous recall of 200 cues to a fixed point (storage untimed). Score: mean overlap."""
    rng = np.random.default_rng(0)
    patterns = rng.choice(np.array([-1, 1], np.int8), (count, units))
    wanted = patterns[np.arange(round(200 * part)) % count]
    cues = wanted.copy()
    for cue in cues:
        cue[rng.choice(units, units // 10, replace=False)] *= -1
    sums = patterns.T.astype(F32) @ patterns.astype(F32)
    np.fill_diagonal(sums, 0)
    return Workload(
        family="hopfield",
        patterns=patterns,
        W=sums,
        cues=cues,
        short=1.0 if units < 1000 else 0.05,
        score=lambda states: np.mean(np.asarray(states) * wanted),
    )


def codebook(family, units, epochs, dim=64, part=1.0):
    """SOM and competitive learning on 10,000 rows. Result: (units, dim). Score: quantisation error.

    The map is square and Gaussian. Its sigma, and the online rate, fall as v / (1 + 2 t / T).
    """
    rng = np.random.default_rng(0)
    sheet = np.tanh(rng.normal(size=(10_000, 4)) @ rng.normal(size=(4, dim)) / 2)
    X = (sheet + 0.1 * rng.normal(size=sheet.shape)).astype(F32)

    def score(W):
        W = np.asarray(W, float).reshape(units, dim)
        nearest = ((W * W).sum(1) - 2 * X @ W.T).argmin(1)
        return np.linalg.norm(X - W[nearest], axis=1).mean()

    return Workload(
        family=family,
        X=X,
        start=X[rng.choice(len(X), units, replace=False)],
        side=round(units**0.5),
        sigma=3.0,
        lr=0.05 if family == "competitive" else 0.5,
        epochs=shorten(epochs, len(X), part)[0],
        short=0.2,
        score=score,
    )


WORKLOADS = {
    "perceptron-208x60": partial(perceptron, False),
    "perceptron-20000x784": partial(perceptron, True),
    "lms": lms,
    "backprop-xor": partial(backprop, "xor"),
    "backprop-60-12-2": partial(backprop, "sonar"),
    "backprop-784-64-10": partial(backprop, "digits"),
    "minibatch-64-sgd": partial(minibatch, False, "sgd"),
    "minibatch-64-adam": partial(minibatch, False, "adam"),
    "minibatch-784-sgd": partial(minibatch, True, "sgd"),
    "minibatch-784-adam": partial(minibatch, True, "adam"),
    "elman-1": partial(elman, 1),
    "elman-16": partial(elman, 16),
    "hopfield-400": partial(hopfield, 400, 40),
    "hopfield-4096": partial(hopfield, 4096, 400),
    "som-online": partial(codebook, "som-online", 400, 1),
    "som-batch": partial(codebook, "som-batch", 400, 10),
    "competitive": partial(codebook, "competitive", 64, 5),
}

# Sizes that fill no vector register evenly. They run only when named.
ODD_WORKLOADS = {
    "odd-perceptron-331x19": partial(perceptron, False, (331, 19)),
    "odd-lms-7": partial(lms, 7),
    "odd-backprop-13-7-3": partial(backprop, "sonar", (13, 7, 3)),
    "odd-backprop-101-37-5": partial(backprop, "sonar", (101, 37, 5)),
    "odd-minibatch-45-19-by-13": partial(minibatch, False, "adam", (45, 19, 13)),
    "odd-hopfield-333": partial(hopfield, 333, 31),
    "odd-som-online-13x13x37": partial(codebook, "som-online", 169, 1, 37),
    "odd-som-online-7x7x3": partial(codebook, "som-online", 49, 1, 3),
    "odd-som-batch-13x13x37": partial(codebook, "som-batch", 169, 10, 37),
    "odd-competitive-21x37": partial(codebook, "competitive", 21, 5, 37),
    "odd-competitive-5x301": partial(codebook, "competitive", 5, 5, 301),
}
