"""Unorganised machines, against plain Boolean logic."""

from itertools import product

import numpy as np
import pytest

import hebblab


def train(data, **more):
    return hebblab.train({"rule": "unorganised", "data": data, "seed": 0, **more})


@pytest.mark.parametrize("ticks", [1, 4, 5])
def test_a_typed_machine_with_loops_runs_as_nand_gates(ticks):
    rng = np.random.default_rng(ticks)
    x, targets = rng.integers(2, size=(70, 5)), 2 * rng.integers(2, size=(70, 3)) - 1
    shapes = {"W_in": (7, 5), "W": (7, 7), "W_out": (3, 7)}
    on = {name: rng.random(shape) < 0.25 for name, shape in shapes.items()}
    expected = []
    for row in x:
        units = np.zeros(7, bool)
        for _ in range(ticks):
            heard = [[*row[a], *units[b]] for a, b in zip(on["W_in"], on["W"], strict=True)]
            units = np.array([not all(signals) for signals in heard])
        expected.append([-1 if all(units[c]) else 1 for c in on["W_out"]])
    run = train(
        {"inputs": x.tolist(), "targets": targets.tolist()},
        params={"units": 7, "ticks": ticks},
        epochs=0,
        initial_weights={name: array.astype(int).tolist() for name, array in on.items()},
    )
    assert run.predict(x)["predictions"] == expected


def test_it_finds_a_full_adder_within_its_fan_in():
    rows = [*map(list, product([0, 1], repeat=3))]
    sums = [[sum(row) // 2, sum(row) % 2] for row in rows]
    run = train({"inputs": rows, "targets": sums})
    assert (run.stop_reason, run.predict(rows)["predictions"]) == ("settled", sums)
    assert (np.diff(run.metrics["train_loss"]) <= 0).all()
    W_in, W, W_out = run.weights.values()
    assert max(*np.hstack([W_in, W]).sum(axis=1), *W_out.sum(axis=1)) <= 2


def test_the_loss_counts_wrong_bits():
    rng = np.random.default_rng(0)
    x, targets = rng.integers(2, size=(130, 9)), rng.integers(2, size=(130, 2))
    run = train({"inputs": x.tolist(), "targets": targets.tolist()}, epochs=2)
    wrong = (run.predict(x)["predictions"] != targets).sum()
    assert run.summary["train_loss"] == wrong / 130
