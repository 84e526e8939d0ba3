"""Littlestone's Winnow, as a plugin for hebblab."""

import numpy as np

from hebblab.plugin import Field, Params, Prediction, Rule, hookimpl

HEBBLAB_API = 1


class Winnow(Rule):
    """Balanced Winnow: threshold units whose errors multiply their weights.

    Each class has a unit, with n = (U − V) x + u − v. All weights start at 1. With t = ±1, a unit
    errs if t n ≤ 0. Then U is multiplied by α^(t x) and u by α^t, and V and v are divided by them.
    """

    name = "winnow"
    epochs = 20
    weights = {"U": ("outputs", "inputs"), "V": ("outputs", "inputs")}
    weights |= {"u": ("outputs",), "v": ("outputs",)}
    tuning = ({"alpha": 1.02}, {"alpha": 1.5})

    class Params(Params):
        alpha: float = Field(1.1, gt=1, le=10)
        """The factor by which an error changes the weights of an input of 1."""

    def start(self, data, rng):
        shapes = self.shapes(data.inputs.shape[1], data.targets.shape[1])
        return {name: np.ones(shape) for name, shape in shapes.items()}

    def train_epoch(self, state, data, epoch):
        signs, errors = np.where(data.targets > 0.5, 1.0, -1.0), 0
        for row in epoch.order(len(data)):
            x, t = data.inputs[row], signs[row]
            wrong = t * self.nets(state, x) <= 0
            if wrong.any():
                factor = self.params.alpha ** (t * wrong)
                state["U"] *= factor[:, None] ** x
                state["V"] /= factor[:, None] ** x
                state["u"] *= factor
                state["v"] /= factor
                errors += 1
        return {"train_loss": errors / len(data), "errors": errors, "settled": errors == 0}

    def predict(self, state, data):
        nets = self.nets(state, data.inputs)
        off, on = self.problem.levels
        return Prediction(np.where(nets > 0, on, off), winners=nets.argmax(axis=1))

    def nets(self, state, inputs):
        return inputs @ (state["U"] - state["V"]).T + state["u"] - state["v"]


@hookimpl
def hebblab_rules():
    return [Winnow]
