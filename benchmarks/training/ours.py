"""hebblab on each family of workloads, timed as a run's `train_seconds` is."""

from time import perf_counter

import numpy as np

from hebblab.plugin import Patterns, Problem, Sequences
from hebblab.registry import installed
from hebblab.training.loop import Loop

from .workloads import F32


def prepare(workload, shuffle):
    """A function that does the workload, and returns the result and the seconds that count."""
    return FAMILIES[workload.family](workload, shuffle)


def built(name, problem, params):
    kind = installed()[name].rule
    return kind(kind.Params(**params), problem)


def trained(rule, data, epochs, start):
    given = {name: np.ascontiguousarray(array, F32) for name, array in start.items()}
    loop = Loop(rule, data, epochs=epochs, seed=0, given=given)
    while not loop.progress.stop_reason:
        loop.advance()
    return loop


def training(rule, data, epochs, start, result):
    def run():
        loop = trained(rule, data, epochs, start)
        return result(loop.state), loop.progress.seconds

    return run


def unlabelled(inputs):
    return Patterns(inputs.astype(F32), np.empty((len(inputs), 0), F32))


def perceptron(w, shuffle):
    params = {"learning_rate": 1, "shuffle": shuffle}
    rule = built("perceptron", Problem("classification", "units", (-1.0, 1.0)), params)
    outputs = w.T.shape[1]
    start = {"W": np.zeros((outputs, w.X.shape[1])), "b": np.zeros(outputs)}
    return training(rule, Patterns(w.X, w.T), w.epochs, start, lambda s: (s["W"], s["b"]))


def lms(w, shuffle):
    params = {"learning_rate": w.lr, "schedule": "constant", "batch_size": 1, "bias": False}
    rule = built("widrow_hoff", Problem("regression", "values"), params | {"shuffle": shuffle})
    data, start = Patterns(w.X, w.y.reshape(-1, 1)), {"W": np.zeros((1, w.X.shape[1]))}
    return training(rule, data, w.epochs, start, lambda state: state["W"][0])


def mlp(w, targets, **params):
    params |= {"hidden": [len(w.start[1])], "learning_rate": w.lr, "schedule": "constant"}
    kind = "classes" if targets.shape[1] > 1 else "units"
    rule = built("mlp", Problem("classification", kind), params)
    start = dict(zip(["W1", "b1", "W2", "b2"], (array.T for array in w.start), strict=True))
    return training(
        rule, Patterns(w.X, targets), w.epochs, start, lambda s: [s[n].T for n in start]
    )


def backprop(w, shuffle):
    units = {"activation": "logistic", "output_activation": "logistic", "loss": "squared"}
    return mlp(w, w.T, optimizer="sgd", momentum=w.momentum, batch_size=1, shuffle=shuffle, **units)


def minibatch(w, shuffle):
    params = {"activation": "relu", "output_activation": "softmax", "loss": "cross_entropy"}
    if w.solver == "sgd":
        params["momentum"] = w.momentum
    targets = np.eye(10, dtype=F32)[w.y]
    return mlp(w, targets, optimizer=w.solver, batch_size=w.batch, shuffle=shuffle, **params)


def elman(w, shuffle):
    params = {"hidden": 150, "bptt": w.window, "learning_rate": w.lr, "schedule": "constant"}
    params |= {"activation": "tanh", "output_activation": "softmax", "loss": "cross_entropy"}
    rule = built("elman", Problem("sequence", "classes"), params)
    data = Sequences(w.x.astype(np.int32), w.y.astype(np.int32), np.array([0, len(w.x)]), (31, 31))
    names = ["W_in", "W_context", "b_hidden", "W_out", "b_out"]
    start = dict(zip(names, (array.T for array in w.start), strict=True))
    return training(rule, data, 1, start, lambda state: [state[name].T for name in names])


def hopfield(w, shuffle):
    rule = built("hopfield", Problem("memory", "none"), {})
    return recalling(rule, unlabelled(w.patterns), w.cues)


def recalling(rule, stored, cues):
    state, cues = trained(rule, stored, 1, {}).state, unlabelled(cues)

    def run():
        begin = perf_counter()
        return rule.predict(state, cues).outputs, perf_counter() - begin

    return run


def codebook(name, w, **params):
    rule = built(name, Problem("clustering", "none"), params)
    return training(rule, unlabelled(w.X), w.epochs, {"W": w.start}, lambda state: state["W"])


def som(w, shuffle):
    mode = w.family.removeprefix("som-")
    steps = w.epochs * (len(w.X) if mode == "online" else 1)
    left = 1 / (1 + 2 * (steps - 1) / steps)
    shape = {"rows": w.side, "cols": w.side, "radius": w.sigma, "final_radius": w.sigma * left}
    rate = {"learning_rate": w.lr, "schedule": "inverse", "decay_to": left}
    return codebook("som", w, mode=mode, shuffle=shuffle, **shape, **rate)


def competitive(w, shuffle):
    params = {"units": len(w.start), "learning_rate": w.lr, "schedule": "constant"}
    return codebook("competitive", w, shuffle=shuffle, **params)


CLASSES = Problem("classification", "classes")


def labelled(w):
    return Patterns(w.X, np.eye(10, dtype=F32)[w.y])


def hebb(w, shuffle):
    rule = built("hebb", CLASSES, {"bias": False, "centre": False})
    return training(rule, Patterns(w.X, w.T), 1, {}, lambda state: state["W"])


def oja(w, shuffle):
    params = {"components": len(w.start), "learning_rate": w.lr, "centre": False}
    rule = built("oja", Problem("projection", "none"), params | {"shuffle": shuffle})
    return training(rule, unlabelled(w.X), w.epochs, {"W": w.start}, lambda state: state["W"])


def bam(w, shuffle):
    rule = built("bam", Problem("association", "units", (-1.0, 1.0)), {})
    return recalling(rule, Patterns(w.X, w.Y), w.cues)


def madaline(w, shuffle):
    params = {"hidden": len(w.start[1]), "learning_rate": w.lr, "shuffle": shuffle}
    rule, start = built("madaline", CLASSES, params), dict(zip("Wb", w.start, strict=True))
    data = Patterns(w.X, w.t.reshape(-1, 1))
    return training(rule, data, w.epochs, start, lambda state: (state["W"], state["b"]))


def rbf(w, shuffle):
    params = {"hidden": len(w.start), "width": 1, "ridge": w.ridge, "clustering_steps": w.steps}
    rule, data = built("rbf", Problem("regression", "values"), params), Patterns(w.X, w.y)
    return training(rule, data, 1, {"centres": w.start}, lambda s: (s["centres"], s["W"], s["b"]))


def lvq(w, shuffle):
    rule = built("lvq", CLASSES, {"units": len(w.start), "learning_rate": w.lr, "shuffle": shuffle})
    return training(rule, labelled(w), w.epochs, {"W": w.start}, lambda state: state["W"])


def neural_gas(w, shuffle):
    params = {"units": len(w.start), "learning_rate": w.lr, "shuffle": shuffle}
    return codebook("neural_gas", w, reach=w.sigma, final_reach=w.sigma, **params)


def resonance(w, shuffle):
    name, taught = w.family.replace("-", "_"), w.family == "artmap"
    problem = CLASSES if taught else Problem("clustering", "none")
    rule = built(name, problem, {"vigilance": w.vigilance, "shuffle": shuffle})
    data, weights = labelled(w) if taught else unlabelled(w.X), "W_down" if name == "art1" else "W"
    return training(rule, data, 1, {}, lambda state: state[weights])


def cnn(w, shuffle):
    params = {"shape": [w.side] * 2, "batch_size": 32, "learning_rate": w.lr, "shuffle": shuffle}
    rule, data = built("cnn", CLASSES, params), labelled(w)

    def run():
        progress = trained(rule, data, w.epochs, w.start).progress
        return progress.served_metrics["train_loss"], progress.seconds

    return run


FAMILIES = {
    "perceptron": perceptron,
    "lms": lms,
    "backprop": backprop,
    "minibatch": minibatch,
    "elman": elman,
    "hopfield": hopfield,
    "som-online": som,
    "som-batch": som,
    "competitive": competitive,
    "hebb": hebb,
    "oja": oja,
    "bam": bam,
    "madaline": madaline,
    "rbf": rbf,
    "lvq": lvq,
    "neural-gas": neural_gas,
    "art1": resonance,
    "fuzzy-art": resonance,
    "artmap": resonance,
    "cnn": cnn,
}
