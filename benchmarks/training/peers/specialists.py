"""Libraries for one network each: padasip, two for Hopfield nets, MiniSom and XPySom."""

import numpy as np

from ..workloads import F32
from .entries import peer


@peer("lms", "padasip", slow=True)
def lms_padasip(w):
    from padasip.filters import FilterLMS

    X, y = w.X.astype(float), w.y.astype(float)

    def run():
        model = FilterLMS(X.shape[1], mu=w.lr, w="zeros")
        for _ in range(w.epochs):
            model.run(y, X)
        return model.w

    return run


@peer("hopfield", "hopfieldnetwork", slow=True)
def hopfield_hopfieldnetwork(w):
    from hopfieldnetwork import HopfieldNetwork

    net = HopfieldNetwork(len(w.W))
    net.w = w.W

    def recall(cue):
        net.set_initial_neurons_state(cue.astype(F32))
        net.update_neurons(0, "async", run_max=True)
        return net.S

    return lambda: [recall(cue) for cue in w.cues]


@peer("hopfield", "neurodynex3", slow=True)
def hopfield_neurodynex(w):
    from neurodynex3.hopfield_network.network import HopfieldNetwork

    net = HopfieldNetwork(len(w.W))
    net.weights = w.W.T  # symmetric; it reads columns
    net.set_dynamics_sign_async()

    def recall(cue):
        net.set_state_from_pattern(cue.astype(F32))
        while True:
            before = net.state
            net.iterate()
            if np.array_equal(before, net.state):
                return before

    return lambda: [recall(cue) for cue in w.cues]


def minisom_from_start(w, **settings):
    from minisom import MiniSom

    som = MiniSom(w.side, w.side, w.X.shape[1], sigma=w.sigma, **settings)
    som._weights = w.start.reshape(w.side, w.side, -1).copy()
    return som


@peer("som-online", "minisom-f32", dtype=F32)
@peer("som-online", "minisom-f64", dtype=float)
def som_online_minisom(w, dtype):
    X = w.X.astype(dtype)

    def run():
        som = minisom_from_start(w, learning_rate=w.lr)
        som._weights = som._weights.astype(dtype)
        som.train(X, len(X))
        return som.get_weights()

    return run


@peer("som-batch", "minisom", slow=True)
def som_batch_minisom(w):
    def run():
        som = minisom_from_start(w, learning_rate=1.0)
        som._learning_rate_decay_function = lambda rate, t, total: rate
        som.train_batch_offline(w.X, w.epochs)
        return som.get_weights()

    return run


@peer("som-batch", "xpysom")
def som_batch_xpysom(w):
    from xpysom import XPySom

    def run():
        som = XPySom(
            w.side,
            w.side,
            w.X.shape[1],
            sigma=w.sigma,
            std_coeff=1.0,
            decay_function="asymptotic",
            n_parallel=500,
            xp=np,
        )
        som._weights = w.start.reshape(w.side, w.side, -1).copy()
        som.train(w.X, w.epochs)
        return som._weights

    return run
