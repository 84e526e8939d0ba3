"""Runs on typed-in arrays, through the public spec, as a textbook's exercises are set."""

import numpy as np

import hebblab


def run(rule, inputs, targets=None, *, start=None, epochs=None, task=None, seed=0, **params):
    """`start` holds the initial weights."""
    data = {"inputs": np.array(inputs).tolist(), "task": task}
    if targets is not None:
        data["targets"] = np.array(targets).tolist()
    weights = {name: np.array(array).tolist() for name, array in (start or {}).items()}
    spec = {"rule": rule, "params": params, "data": data, "epochs": epochs, "seed": seed}
    return hebblab.train(spec | {"initial_weights": weights})


def on(rule, dataset, seed=0, **params):
    """A run with the default data options and length."""
    data = dataset if isinstance(dataset, dict) else {"dataset": dataset}
    return hebblab.train({"rule": rule, "params": params, "data": data, "seed": seed})


def pixels(lines):
    """A picture drawn with # and ., as ±1."""
    return [1 if mark == "#" else -1 for line in lines for mark in line]
