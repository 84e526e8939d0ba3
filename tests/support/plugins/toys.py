"""Three rules unlike the built-in ones, written as an outsider would, in plain NumPy."""

from functools import partial

import numpy as np

from hebblab.plugin import Params, Prediction, Report, Rule, hookimpl


class Leader(Rule):
    """Grows: a pattern that is far from every unit becomes a unit."""

    name = "leader"
    tasks = ("clustering",)
    epochs = 5
    growing = ("units",)

    class Params(Params):
        radius: float = 1.0
        most: int = 50

    layers = property(lambda self: {"units": self.params.most})
    weights = property(lambda self: {"W": ("units", "inputs")})

    def start(self, data, rng):
        return {"W": np.empty((0, data.inputs.shape[1]), np.float32)}

    def train_epoch(self, state, data, epoch):
        total = 0.0
        for x in data.inputs[epoch.order(len(data))]:
            distances = np.linalg.norm(state["W"] - x, axis=1)
            far = distances.min(initial=np.inf) > self.params.radius
            if far and len(state["W"]) < self.params.most:
                state["W"] = np.vstack([state["W"], x])
            else:
                total += distances.min()
                state["W"][distances.argmin()] += 0.1 * (x - state["W"][distances.argmin()])
        return {"train_loss": total / len(data), "units": len(state["W"])}

    def predict(self, state, data):
        distances = np.linalg.norm(data.inputs[:, None] - state["W"], axis=2)
        return Prediction(-distances, details={"distance": distances.min(axis=1)})


class Centroids(Rule):
    """Learns in one shot: each class's mean."""

    name = "centroids"
    target_kinds = ("classes",)
    epochs = 1
    weights = property(lambda self: {"W": ("outputs", "inputs")})

    def start(self, data, rng):
        return {"W": np.zeros((data.targets.shape[1], data.inputs.shape[1]), np.float32)}

    def train(self, state, data, epochs):
        state["W"][:] = data.targets.T @ data.inputs / data.targets.sum(axis=0)[:, None]
        wrong = self.predict(state, data).argmax(axis=1) != data.targets.argmax(axis=1)
        return Report({"train_loss": np.array([wrong.mean()])}, settled=True)

    def predict(self, state, data):
        return -np.linalg.norm(data.inputs[:, None] - state["W"], axis=2)


class HillClimber(Rule):
    """Acts in a closed loop: it keeps a random change to its weights if the episode goes better."""

    name = "hill_climber"
    tasks = ("control",)
    weights = property(lambda self: {"W": ("outputs", "inputs")})

    def start(self, world, rng):
        return {"W": np.zeros(world.sizes[::-1], np.float32)}

    def step(self, state, carried, row):
        return row, state["W"] @ row

    def cost(self, state, world, seed):
        episode = world.episode(partial(self.step, state), np.random.default_rng(seed))
        return -sum(moment.reward for moment in episode)

    def train_epoch(self, state, world, epoch):
        rng = epoch.rng()
        trial = {"W": state["W"] + rng.normal(0, 0.2, state["W"].shape).astype(np.float32)}
        start = rng.integers(2**32)
        old, new = self.cost(state, world, start), self.cost(trial, world, start)
        if new < old:
            state.update(trial)
        return min(old, new)


@hookimpl
def hebblab_rules():
    return [Leader, Centroids, HillClimber]
