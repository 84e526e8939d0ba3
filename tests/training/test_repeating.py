"""The same spec gives the same bits, whether or not the run is interrupted."""

import numpy as np
import pytest

from hebblab.registry import installed
from hebblab.training import loop
from hebblab.training.checkpoint import Checkpoint
from hebblab.training.plan import plan_run
from hebblab.training.run import Training
from hebblab.training.spec import RunSpec
from support.labs import PLUGINS
from support.specs import train

SPECS = [
    {"rule": "perceptron", "data": {"dataset": "iris"}},
    {"rule": "widrow_hoff", "data": {"dataset": "diabetes"}},
    {
        "rule": "mlp",
        "params": {"momentum": 0.9, "schedule": "linear", "weight_decay": 0.001},
        "data": {"dataset": "wine"},
    },
    {"rule": "mlp", "data": {"dataset": "wine", "validation": 0.2}, "stop": {"patience": 20}},
    {"rule": "elman", "data": {"sequences": [list("abcab"), list("cba")]}},
    {"rule": "competitive", "data": {"dataset": "clouds"}},
    {"rule": "som", "data": {"dataset": "iris"}},
    {"rule": "leader", "data": {"dataset": "iris"}},
]
each_spec = pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec["rule"])


def started(spec):
    return Training(plan_run(RunSpec.model_validate(spec), installed(PLUGINS), installed().dataset))


def assert_same(weights, metrics, result):
    assert [w.tobytes() for w in weights.values()] == [w.tobytes() for w in result.weights.values()]
    np.testing.assert_equal(metrics, result.metrics)


@each_spec
def test_a_resolved_spec_gives_the_same_run_again(spec):
    first = train(spec | {"epochs": 10})
    again = train(first.spec)
    assert again.spec == first.spec
    assert again.summary == first.summary
    assert_same(first.weights, first.metrics, again)


@each_spec
def test_a_run_interrupted_after_four_epochs_ends_as_an_unbroken_one(spec, monkeypatch):
    spec = spec | {"epochs": 10, "seed": 5}
    unbroken = train(spec)
    with monkeypatch.context() as patch:
        patch.setattr(loop, "CALL_SECONDS", 0)
        first = started(spec)
        stretches = [first.loop.advance() for _ in range(4)]
    second = started(spec)
    second.resume(Checkpoint.from_bytes(first.checkpoint().to_bytes()))
    while not second.ended:
        stretches.append(second.loop.advance())
    assert_same(second.checkpoint(final=True).weights, loop.joined(stretches), unbroken)
    assert second.results()["summary"] == unbroken.summary


@pytest.mark.parametrize(
    ("change", "epoch", "notice"),
    [({"source_hash": "other"}, 0, "started again"), ({"cpu": "abacus"}, 1, "bit for bit")],
)
def test_a_checkpoint_from_elsewhere_is_not_passed_off_as_our_own(change, epoch, notice):
    first, second = started(SPECS[0] | {"seed": 1}), started(SPECS[0] | {"seed": 1})
    first.loop.advance()
    saved = first.checkpoint()
    second.resume(Checkpoint(saved.header.model_copy(update=change), saved.state, saved.best))
    assert second.loop.progress.epoch == epoch
    assert notice in second.standing()["notices"][-1]


def test_a_seed_means_the_same_split_for_every_rule():
    def split(rule, seed):
        spec = {"rule": rule, "data": {"dataset": "iris"}, "seed": seed, "epochs": 1}
        return train(spec).provenance["split_hash"]

    assert split("mlp", 7) == split("perceptron", 7) != split("mlp", 8)


def test_continuing_keeps_the_weights_settings_and_split():
    spec = {"rule": "mlp", "data": {"dataset": "iris"}}
    first = train(spec | {"params": {"hidden": [3, 5]}, "seed": 1})
    second = train(spec | {"seed": 2, "epochs": 0}, from_run=first)
    np.testing.assert_equal(second.weights, first.weights)
    assert second.provenance["split_hash"] == first.provenance["split_hash"]
    assert second.summary["test_accuracy"] == first.summary["test_accuracy"]
