"""Each rule written by hand in JAX, and compiled with four sets of options."""

import numpy as np

from ..workloads import F32
from .entries import peer

# XLA runs a loop's body as a list of separate kernels unless the loop is "small", when it compiles
# the whole loop into one function. Our XLA_FLAGS make every loop small; SPLIT turns that off.
FAST = {"xla_cpu_prefer_vector_width": 512, "xla_cpu_enable_fast_math": True}
SPLIT = {"xla_disable_hlo_passes": "small-while-loop-hoisting"}
JAX_SETTINGS = {
    "jax-split": SPLIT,
    "jax-split-fast": SPLIT | FAST,
    "jax-fused": {},
    "jax-fused-fast": FAST,
}


def jax_peer(family):
    def register(prepare):
        for name, options in JAX_SETTINGS.items():
            peer(family, name, by_hand=True, options=options)(prepare)
        return prepare

    return register


def jax_training(step, state, rows, epochs, options, result=lambda state: state):
    """One jitted call that scans `state = step(state, *row)` over all rows and epochs."""
    import jax

    def train(state, rows):
        def epoch(_, s):
            return jax.lax.scan(lambda s, row: (step(s, *row), None), s, rows)[0]

        return result(jax.lax.fori_loop(0, epochs, epoch, state))

    train = jax.jit(train, compiler_options=options)
    state, rows = jax.device_put((state, rows))
    return lambda: jax.block_until_ready(train(state, rows))


@jax_peer("perceptron")
def perceptron_jax(w, options):
    import jax.numpy as jnp

    def step(state, x, t):
        W, b = state
        change = jnp.where(t * (W @ x + b) <= 0, t, 0)
        return W + change[:, None] * x, b + change

    outputs = w.T.shape[1]
    state = np.zeros((outputs, w.X.shape[1]), F32), np.zeros(outputs, F32)
    return jax_training(step, state, (w.X, w.T), w.epochs, options)


@jax_peer("lms")
def lms_jax(w, options):
    def step(v, x, y):
        return v + w.lr * (y - v @ x) * x

    return jax_training(step, np.zeros(w.X.shape[1], F32), (w.X, w.y), w.epochs, options)


@jax_peer("backprop")
def backprop_jax(w, options):
    """Weights are held as (to, from): up to 2.5 times faster here than (from, to)."""
    from jax.nn import sigmoid

    def step(state, x, t):
        (W1, b1, W2, b2), speeds = state
        h = sigmoid(W1 @ x + b1)
        out = sigmoid(W2 @ h + b2)
        d2 = w.lr * (t - out) * out * (1 - out)
        d1 = (d2 @ W2) * h * (1 - h)
        speeds = [
            w.momentum * v + g
            for v, g in zip(speeds, (d1[:, None] * x, d1, d2[:, None] * h, d2), strict=True)
        ]
        return [p + v for p, v in zip(state[0], speeds, strict=True)], speeds

    state = [p.T.copy() for p in w.start], [np.zeros_like(p.T) for p in w.start]
    return jax_training(step, state, (w.X, w.T), w.epochs, options, lambda s: [p.T for p in s[0]])


@jax_peer("minibatch")
def minibatch_jax(w, options):
    import jax
    import jax.numpy as jnp

    def step(state, x, target):
        params, first, second, t = state
        W1, b1, W2, b2 = params
        h = jnp.maximum(W1 @ x.T + b1[:, None], 0)
        d2 = (jax.nn.softmax(W2 @ h + b2[:, None], axis=0) - target) / w.batch
        d1 = jnp.where(h > 0, W2.T @ d2, 0)
        grads = [d1 @ x, d1.sum(1), d2 @ h.T, d2.sum(1)]
        if w.solver == "sgd":
            first = [w.momentum * v - w.lr * g for v, g in zip(first, grads, strict=True)]
            return [p + v for p, v in zip(params, first, strict=True)], first, second, t
        first = [0.9 * m + 0.1 * g for m, g in zip(first, grads, strict=True)]
        second = [0.999 * v + 0.001 * g * g for v, g in zip(second, grads, strict=True)]
        rate = w.lr * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
        return (
            [
                p - rate * m / (jnp.sqrt(v) + 1e-8)
                for p, m, v in zip(params, first, second, strict=True)
            ],
            first,
            second,
            t + 1,
        )

    start, zeros = [p.T.copy() for p in w.start], [np.zeros_like(p.T) for p in w.start]
    targets = np.eye(10, dtype=F32)[w.y].reshape(-1, w.batch, 10).transpose(0, 2, 1).copy()
    rows = w.X.reshape(-1, w.batch, w.X.shape[1]), targets
    return jax_training(
        step, (start, zeros, zeros, F32(1)), rows, w.epochs, options, lambda s: [p.T for p in s[0]]
    )


@jax_peer("elman")
def elman_jax(w, options):
    import jax
    import jax.numpy as jnp

    def one_step(state, x, y):
        (Wx, Wh, bh, Wo, bo), context = state
        h = jnp.tanh(Wx[x] + Wh @ context + bh)
        do = w.lr * (jax.nn.one_hot(y, 31) - jax.nn.softmax(Wo @ h + bo))
        dh = (do @ Wo) * (1 - h * h)
        return [
            Wx.at[x].add(dh),
            Wh + dh[:, None] * context,
            bh + dh,
            Wo + do[:, None] * h,
            bo + do,
        ], h

    def one_window(state, x, y):
        (Wx, Wh, bh, Wo, bo), context = state

        def forward(h, drive):
            h = jnp.tanh(drive + Wh @ h)
            return h, h

        def backward(later, row):
            delta = (row[0] + later @ Wh) * (1 - row[1] ** 2)
            return delta, delta

        last, H = jax.lax.scan(forward, context, Wx[x] + bh)
        do = w.lr * (jax.nn.one_hot(y, 31) - jax.nn.softmax(H @ Wo.T + bo))
        dh = jax.lax.scan(backward, jnp.zeros_like(context), (do @ Wo, H), reverse=True)[1]
        before = jnp.vstack([context, H[:-1]])
        return [
            Wx.at[x].add(dh),
            Wh + dh.T @ before,
            bh + dh.sum(0),
            Wo + do.T @ H,
            bo + do.sum(0),
        ], last

    step, shape = (one_step, (-1,)) if w.window == 1 else (one_window, (-1, w.window))
    rows = w.x.reshape(shape), w.y.reshape(shape)

    def flip(p):
        return [p[0], p[1].T, p[2], p[3].T, p[4]]  # Wh and Wo are held as (to, from)

    return jax_training(
        step, (flip(w.start), np.zeros(150, F32)), rows, 1, options, lambda s: flip(s[0])
    )


@jax_peer("som-online")
def som_online_jax(w, options):
    """Distances come from one product and squared norms that are kept up to date."""
    import jax.numpy as jnp

    row, col = np.divmod(np.arange(w.side**2, dtype=F32), w.side)

    def step(state, x, decay):
        W, norms = state
        distance = norms - 2 * (x @ W) + x @ x
        best = distance.argmin()
        apart = (row - best // w.side) ** 2 + (col - best % w.side) ** 2
        g = w.lr * decay * jnp.exp(-apart / (2 * (w.sigma * decay) ** 2))
        return W + g * (x[:, None] - W), (1 - g) * norms + g * (x @ x) - g * (1 - g) * distance

    decay = (1 / (1 + 2 * np.arange(len(w.X)) / len(w.X))).astype(F32)
    state = w.start.T.copy(), (w.start**2).sum(1)
    return jax_training(step, state, (w.X, decay), 1, options, lambda s: s[0].T)


@jax_peer("competitive")
def competitive_jax(w, options):
    """A masked update of every unit: faster under XLA than argmin and a one-row update."""
    import jax.numpy as jnp

    def step(W, x):
        distance = jnp.ones(len(x), F32) @ (x[:, None] - W) ** 2
        return W + jnp.where(distance == distance.min(), w.lr, 0) * (x[:, None] - W)

    return jax_training(step, w.start.T.copy(), (w.X,), w.epochs, options, lambda W: W.T)
