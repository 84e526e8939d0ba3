"""Evolution in the built-in worlds beside vectorised NumPy, and the biped's time inside MuJoCo."""

import time
from unittest.mock import patch

import numpy as np
from mujoco import rollout
from threadpoolctl import threadpool_limits

import hebblab
from hebblab.plugin import Epochs
from hebblab.plugins.breeding import places

REPEATS = 5


class NumpyNetworks:
    """A population in float32, with one batched product a step and no arrays that can be spared."""

    def __init__(self, net, segments, seconds):
        count, self.sides, self.size = net["y0"].shape
        self.segments, self.W_in = segments, net["W_in"].swapaxes(1, 2)
        self.theta, self.rate = net["theta"][:, None], np.minimum(seconds / net["tau"], 1)[:, None]
        self.gain, self.offset = net["gain"][:, None], net["offset"][:, None]
        names = ["W", *["W_cross"] * (self.sides - 1), *["W_head", "W_tail"] * (segments > 1)]
        self.W = np.concatenate([net[name] for name in names], axis=2).swapaxes(1, 2).copy()
        self.y = np.tile(net["y0"], (1, segments, 1))
        self.heard = np.zeros((count, segments, self.sides, len(names), self.size), np.float32)
        self.sent = 1 / (1 + np.exp(self.theta - self.y))

    def step(self, driven):
        """From what the inputs add to each unit, to what the motor units send."""
        heard = self.sent
        if self.sides > 1:
            sent, heard = self.sent.reshape(self.heard[:, :, :, 0].shape), self.heard
            heard[:, :, :, 0], heard[:, :, :, 1] = sent, sent[:, :, ::-1]
            if self.segments > 1:
                heard[:, 1:, :, 2], heard[:, :-1, :, 3] = sent[:, :-1], sent[:, 1:]
            heard = heard.reshape(*self.y.shape[:2], -1)
        pull = heard @ self.W
        pull += driven
        pull -= self.y
        pull *= self.rate
        self.y += pull
        self.sent = 1 / (1 + np.exp(self.theta - self.y))
        return self.sent[..., -self.gain.shape[-1] :]

    def actions(self, sent):
        return self.gain * (2 * sent - 1) + self.offset


def scripted(nets, world):
    """The judging is hebblab's own, compiled, so only the networks count against NumPy."""
    driven = world.script()[:, None, None] @ nets.W_in
    actions = nets.actions(np.array([nets.step(row) for row in driven]))
    return world.rewards(actions.reshape(*actions.shape[:2], -1).swapaxes(1, 2))


def balancing(nets, world):
    state = np.tile(world.reset(np.random.default_rng(0)), (len(nets.y), 1))
    x, speed, angle, spin = state.T
    up, earned = np.ones(len(state), bool), np.zeros(len(state))
    for _ in range(world.steps):
        right = nets.actions(nets.step(state[:, None] @ nets.W_in))[:, 0, 0] >= 0
        sin, cos = np.sin(angle), np.cos(angle)
        push = (20 * right.astype(np.float32) - 10 + 0.05 * spin * spin * sin) / 1.1
        turning = (9.8 * sin - cos * push) / (2 / 3 - 0.05 / 1.1 * cos * cos)
        x += 0.02 * speed
        angle += 0.02 * spin
        speed += 0.02 * (push - 0.05 / 1.1 * turning * cos)
        spin += 0.02 * turning
        up &= (abs(x) <= 2.4) & (abs(angle) <= 0.20943952)
        earned += up
    return earned


def least_seconds(work):
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def compare(name, by_hand):
    """Our time is for whole generations. NumPy's is only for judging as many networks."""
    params = {"episodes": 1, "founders": 60}
    spec = {"rule": "evolution", "params": params, "data": {"world": name}, "epochs": 30, "seed": 0}
    run = hebblab.train(spec)
    rule, world, state = run.plan.rule, run.plan.data.material(), run.checkpoint.served
    genomes = state["population"][: 60 if world.random else 30]
    where = places({name: array.shape for name, array in run.weights.items()})

    def theirs():
        net = {name: genomes[:, at] for name, at in where.items()}
        return by_hand(NumpyNetworks(net, int(state["segments"][0]), world.step_seconds), world)

    # A push that rounding reverses can change a pole's fate, so medians are compared.
    assert np.median(abs(theirs() + state["losses"][: len(genomes)])) < 1e-3
    generations = 8

    def ours():
        copy = state | {"flawless": np.zeros(1, int)}
        losses = rule.train(copy, world, Epochs(30, generations, 100, 0)).metrics["train_loss"]
        assert len(losses) == generations
        assert name != "pole" or (losses == -world.steps).all()

    steps = len(genomes) * world.steps / 1e6
    fast, slow = steps * generations / least_seconds(ours), steps / least_seconds(theirs)
    units = state["y0"].size * state["segments"][0]
    print(f"| `{name}` | {units} | {len(genomes)} | {fast:.3g} | {slow:.3g} | {fast / slow:.0f}× |")


def biped():
    """The time in MuJoCo's compiled rollouts, without the Python that wraps them."""
    spent = []

    class Timed(rollout._rollout.Rollout):
        def rollout(self, *arguments):
            start = time.perf_counter()
            super().rollout(*arguments)
            spent.append(time.perf_counter() - start)

    spec = {"rule": "evolution", "data": {"world": "biped"}, "seed": 0}
    hebblab.train(spec | {"params": {"founders": 2, "population": 2}, "epochs": 1})
    with patch.object(rollout._rollout, "Rollout", Timed):
        seconds = hebblab.train(spec | {"epochs": 20}).train_seconds
    print(f"\nbiped: {sum(spent) / seconds:.0%} of {seconds:.1f} s was inside MuJoCo")


if __name__ == "__main__":
    print("| World | Units | Networks | hebblab, million steps/s | NumPy | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    with threadpool_limits(1), np.errstate(over="ignore"):
        for name, by_hand in {"pole": balancing, "rhythm": scripted, "lamprey": scripted}.items():
            compare(name, by_hand)
        biped()
