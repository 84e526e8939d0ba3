"""The actor and the critic, against their equations written out."""

import numpy as np
import pytest

import hebblab
from hebblab.plugin import Epoch, Params, Problem, Sizes, World
from hebblab.registry import installed


class Corridor(World):
    """It passes through fixed places, whatever is done, and keeps the actions."""

    observations, actions = ["a", "b"], ["p", "q", "r"]
    places = ((0, 0), (2, 0), (0, 5), (2, 0), (1, -7), (0, 0))
    steps = 9

    def reset(self, rng):
        self.done = []
        return np.float32(self.places[0])

    def step(self, action):
        self.done.append(action)
        at = len(self.done)
        return np.float32(self.places[at]), 0.5 * at, at == 5


@pytest.mark.parametrize("reinforcement", ["failure", "reward"])
@pytest.mark.parametrize("steps", [5, 9], ids=["out of time", "failed"])
def test_two_episodes_follow_the_equations(reinforcement, steps):
    kind, world = installed()["actor_critic"].rule, Corridor(Params())
    world.steps = steps
    params = kind.Params(cuts=[[1], [-1, 1]], actor_rate=3, reinforcement=reinforcement)
    rule = kind(params, Problem("control", "none"))
    rule.suit(Sizes(2, 3, 1))
    state = rule.start(world, np.random.default_rng(0))
    W, v, xs = np.zeros((3, 6)), np.zeros(6), np.eye(6)[[1, 4, 2, 4, 3, 1]]
    for index in range(2):
        metrics = rule.train_epoch(state, world, Epoch(index, 2, 0))
        e, trace = np.zeros((3, 6)), np.zeros(6)
        for t, y in enumerate(world.done):
            failed = t == 4 and steps == 9
            r = -failed if reinforcement == "failure" else 0.5 * (t + 1)
            surprise = r + (0 if failed else 0.95 * v @ xs[t + 1]) - v @ xs[t]
            e, trace = 0.9 * e + 0.1 * np.outer(y, xs[t]), 0.8 * trace + 0.2 * xs[t]
            W, v = W + 3 * surprise * e, v + 0.5 * surprise * trace
    assert metrics == {"train_loss": -7.5, "steps": 5}
    np.testing.assert_allclose(state["W"], W, atol=1e-5)
    np.testing.assert_allclose(state["v"], v, atol=1e-5)


def test_it_balances_a_pole_in_bartos_162_boxes():
    data = {"world": "pole", "settings": {"steps": 500}}
    run = hebblab.train({"rule": "actor_critic", "data": data, "epochs": 100, "seed": 0})
    assert run.weights["W"].shape == (1, 162)
    assert -run.metrics["train_loss"][0] < 100 < 400 < run.summary["test_reward"]
    assert run.notices == []


def test_it_says_that_it_cannot_keep_a_rhythm():
    run = hebblab.train({"rule": "actor_critic", "data": {"world": "rhythm"}, "epochs": 1})
    assert "Use evolution" in run.notices[0]
