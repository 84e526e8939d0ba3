"""A learning rule for hebblab."""

import numpy as np

from hebblab.plugin import Coding, Field, Params, Rule, hookimpl

HEBBLAB_API = 1


class NewRule(Rule):
    """A memory of ±1 patterns x, stored in one shot by ΔW = x xᵀ and recalled by s = sign(W s)."""

    name = "RULE_NAME"
    tasks = ("memory",)
    epochs = 1
    coding = Coding(inputs="bipolar")
    weights = {"W": ("inputs", "inputs")}
    predict_params = ("sweeps",)

    class Params(Params):
        sweeps: int = Field(10, ge=1, le=1000)
        """How many times recall updates all the units."""

    def start(self, data, rng):
        units = data.inputs.shape[1]
        return {"W": np.zeros((units, units))}

    def train_epoch(self, state, data, epoch):
        state["W"] += data.inputs.T @ data.inputs
        np.fill_diagonal(state["W"], 0)
        wrong = self.predict(state, data) != data.inputs
        return {"train_loss": wrong.mean(), "settled": True}

    def predict(self, state, data):
        states = data.inputs
        for _ in range(self.params.sweeps):
            nets = states @ state["W"].T
            states = np.where(nets == 0, states, np.sign(nets))
        return states


@hookimpl
def hebblab_rules():
    return [NewRule]
