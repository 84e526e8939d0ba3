"""Specs that many tests submit."""

import numpy as np

import hebblab
from support.labs import PLUGINS
from support.servers import until

TINY = {"inputs": [[0, 1, 2], [1, 0, 3], [2, 2, 0]], "targets": ["a", "b", "b"]}


def scripted(epochs=4, **params):
    return {"rule": "scripted", "params": params, "data": TINY, "epochs": epochs, "seed": 1}


def train(spec, **options):
    return hebblab.train(spec, plugins_dir=PLUGINS, **options)


def saved(run, epoch=1):
    """Wait until a run on a server has stored this epoch."""
    until(lambda: run.refresh().epoch >= epoch)
    return run


def running(run):
    until(lambda: run.refresh().status == "running")
    return run


def assert_as_if_undisturbed(run):
    """The run has the weights and metrics, bit for bit, that its spec gives with no server."""
    assert run.wait(120).status == "succeeded", run.error
    quick = {"seconds": 0} if run.rule == "scripted" else {}
    alone = train(run.spec | {"params": run.spec["params"] | quick})
    weights, metrics = run.weights(), run.metrics()
    assert {name: w.tobytes() for name, w in weights.items()} == {
        name: w.tobytes() for name, w in alone.weights.items()
    }
    assert metrics.pop("epoch") == list(range(1, alone.epoch + 1))
    np.testing.assert_equal(metrics, {name: v.tolist() for name, v in alone.metrics.items()})
    np.testing.assert_equal(run.summary, alone.summary)
