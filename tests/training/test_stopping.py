"""When runs end, and what they serve."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.specs import scripted, train

HELD_OUT = {"dataset": "moons", "validation": 0.2}


def epochs_in(result):
    return result.weights["W"][0, 0]


@given(st.integers(1, 300))
def test_a_target_loss_inside_a_long_call_stops_at_that_very_epoch(at):
    result = train(scripted(400, losses=[1] * (at - 1) + [0.5, 0]) | {"stop": {"loss": 0.5}})
    assert (result.stop_reason, result.epoch, epochs_in(result)) == ("loss", at, at)
    assert len(result.metrics["train_loss"]) == at


@given(st.integers(1, 300))
def test_a_weight_that_overflows_is_found_at_its_epoch_though_the_loss_hides_it(at):
    result = train(scripted(400, overflow_at=at))
    assert (result.status, result.epoch) == ("diverged", at)


@pytest.mark.parametrize(
    ("losses", "status", "epoch"),
    [
        ([0.5, 1e6, 1], "succeeded", 9),
        ([0.5, 1, 1.1e6, 1], "diverged", 3),
        ([1e7, 1e12], "succeeded", 9),
        ([1e7, 1e12, 2e13], "diverged", 3),
        ([1, "nan", 1], "diverged", 2),
        ([1, "inf", 1], "diverged", 2),
    ],
)
def test_divergence_is_measured_against_the_starting_loss(losses, status, epoch):
    result = train(scripted(9, losses=losses))
    assert (result.status, result.epoch) == (status, epoch)


def test_divergence_keeps_its_history_and_gives_advice():
    data = {"inputs": [[1000], [2000]], "targets": [1, 2], "task": "regression"}
    result = train({"rule": "widrow_hoff", "params": {"learning_rate": 0.1}, "data": data})
    assert result.status == "diverged"
    assert len(result.metrics["train_loss"]) == result.epoch
    assert f"epoch {result.epoch}" in result.notices[-1]
    assert "scal" in result.notices[-1].lower()
    assert "rate" in result.notices[-1]


@pytest.mark.parametrize(("patience", "reason"), [(10, "epochs"), (2, "patience")])
def test_early_stopping_serves_the_best_epoch_however_the_run_ends(patience, reason):
    spec = scripted(4, validation_losses=[0.8, 0.2, 0.5, 0.6]) | {"data": HELD_OUT}
    result = train(spec | {"stop": {"patience": patience}})
    assert (result.stop_reason, result.epoch, result.best_epoch) == (reason, 4, 2)
    two_epochs = train(spec | {"epochs": 2})
    np.testing.assert_array_equal(result.weights["W"], two_epochs.weights["W"])
    assert result.summary == two_epochs.summary


def test_early_stopping_keeps_the_best_weights_of_a_run_that_diverges():
    spec = scripted(4, validation_losses=[0.8, 0.2, 0.5], losses=[1, 1, "nan"])
    result = train(spec | {"data": HELD_OUT, "stop": {"patience": 5}})
    assert (result.status, epochs_in(result)) == ("diverged", 2)
    assert math.isfinite(result.summary["test_accuracy"])
    assert len(result.predict([[0, 0]])["predictions"]) == 1


def test_without_early_stopping_the_last_epoch_is_served():
    result = train(scripted(4, validation_losses=[0.8, 0.2, 0.5, 0.6]) | {"data": HELD_OUT})
    assert (epochs_in(result), result.best_epoch) == (4, None)
    assert list(result.metrics["validation_loss"]) == [0.8, 0.2, 0.5, 0.6]
    assert not any(name.startswith("test") for name in result.metrics)


def test_a_target_accuracy_stops_at_the_first_epoch_that_reaches_it():
    spec = {"rule": "mlp", "data": {"dataset": "wine"}, "seed": 2, "stop": {"accuracy": 1}}
    result = train(spec)
    assert result.stop_reason == "accuracy"
    assert list(result.metrics["train_accuracy"] == 1) == [False] * (result.epoch - 1) + [True]


def test_a_time_limit_ends_a_run_as_a_success():
    result = train(scripted(10**6, seconds=0.01) | {"stop": {"seconds": 0.05}})
    assert (result.status, result.stop_reason) == ("succeeded", "seconds")
    assert result.epoch <= 5


def test_no_epochs_scores_a_network_that_is_typed_in():
    weights = {"W": [1, 1], "b": -1.5}
    spec = {"rule": "perceptron", "data": {"dataset": "and"}, "epochs": 0}
    result = train(spec | {"initial_weights": weights})
    assert (result.epoch, result.summary["train_accuracy"]) == (0, 1)
    assert result.weights["W"].tolist() == [[1, 1]]
