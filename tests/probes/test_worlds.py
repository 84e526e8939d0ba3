"""Lesions and noise in a world, against runs that are given the damaged weights."""

import numpy as np
import pytest

import hebblab
from hebblab.errors import BadInput

POLE = {"world": "pole", "settings": {"steps": 60}, "episodes": 3}


def evolved(data, **more):
    return hebblab.train({"rule": "evolution", "data": data, "epochs": 3, "seed": 2, **more})


def reward(run, **changed):
    weights = {name: array.tolist() for name, array in (run.weights | changed).items()}
    return hebblab.train(run.spec | {"epochs": 0, "initial_weights": weights}).summary[
        "test_reward"
    ]


def test_a_unit_that_is_removed_is_heard_by_no_other_and_moves_nothing():
    run = evolved({"world": "rhythm"}, params={"units": 3})
    W, scores = (
        run.weights["W"],
        [row["score"] for row in run.probe("lesion", units="each").table()],
    )
    assert scores[0] == reward(run, W=W * [0, 1, 1]) != run.summary["test_reward"]
    assert scores[2] == reward(run, gain=np.zeros(1))
    weakest = np.square(W).sum(axis=0).argmin()
    assert run.probe("lesion", order="weakest").table()[1]["score"] == scores[weakest]
    assert run.probe("noise", levels=[0])["settings"]["arrays"] == ["W", "W_in"]
    assert "never vary" in run.probe("noise", of="inputs", levels=[1], repeats=1)["notices"][0]


def test_observations_can_be_lost_or_drowned():
    run = evolved(POLE, epochs=20)
    blind = run.probe("lesion", layer="inputs", units=[2, 3]).table()[1]["score"]
    assert blind == reward(run, W_in=run.weights["W_in"] * [1, 1, 0, 0])
    clean, drowned = run.probe("noise", of="inputs", levels=[0, 1000], repeats=3).table()
    assert max(blind, drowned["score"]) < clean["score"] == run.summary["test_reward"]
    assert {one["name"] for one in run.probes() if not one["lacks"]} == {"lesion", "noise"}


def test_switches_take_no_noise():
    run = hebblab.train({"rule": "unorganised", "data": {"dataset": "xor"}, "epochs": 1})
    with pytest.raises(BadInput, match="weights are switches"):
        run.probe("noise", of="weights")
