"""Training the rules that need no teacher on arrays, through the public spec or straight."""

import json

import numpy as np

import hebblab
from hebblab.plugin import Epochs, Patterns, Problem
from hebblab.registry import installed


def train(rule, inputs, *, epochs=None, seed=0, start=None, from_run=None, **params):
    """`inputs` is an array, or the name of a built-in dataset. `start` is the initial W."""
    data = {"dataset": inputs} if isinstance(inputs, str) else {"inputs": np.array(inputs).tolist()}
    spec = {"rule": rule, "params": params, "data": data, "epochs": epochs, "seed": seed}
    if start is not None:
        spec["initial_weights"] = {"W": np.array(start).tolist()}
    return hebblab.train(spec, from_run=from_run)


def built(rule, **params):
    kind = installed()[rule].rule
    return kind(kind.Params(**params), Problem(kind.tasks[0], "none"))


def patterns(inputs):
    return Patterns(np.array(inputs, np.float32), np.empty((len(inputs), 0), np.float32))


def in_calls(rule, inputs, counts, **params):
    """The bytes of the state and of the losses, after calls of these numbers of epochs."""
    data = patterns(inputs)
    state, first, losses = built(rule, **params).start(data, np.random.default_rng(3)), 0, b""
    for count in counts:
        report = built(rule, **params).train(state, data, Epochs(first, count, sum(counts), 7))
        first, losses = first + count, losses + report.metrics["train_loss"].tobytes()
    return {name: array.tobytes() for name, array in state.items()}, losses


def example(shared, name):
    entry = json.loads((shared / "worked-examples.json").read_text())["examples"][name]
    return entry["given"], entry["expected"]


def cloud(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns)).astype(np.float32)
