"""A learning rule for hebblab."""

import numpy as np

from hebblab.plugin import Field, Params, Rule, hookimpl

HEBBLAB_API = 1


class NewRule(Rule):
    """Linear units, by normalised least mean squares: ΔW = rate (t − y) xᵀ / (1 + |x|²)."""

    name = "RULE_NAME"
    tasks = ("regression",)
    epochs = 30
    weights = {"W": ("outputs", "inputs"), "b": ("outputs",)}

    class Params(Params):
        learning_rate: float = Field(0.2, gt=0, lt=2)
        """The part of a pattern's error that one step removes, in the first epoch."""

    def start(self, data, rng):
        outputs, inputs = data.targets.shape[1], data.inputs.shape[1]
        return {"W": np.zeros((outputs, inputs)), "b": np.zeros(outputs)}

    def train_epoch(self, state, data, epoch):
        W, b, loss = state["W"], state["b"], 0.0
        rate = self.params.learning_rate * epoch.decay("linear", to=0.05)
        for row in epoch.order(len(data)):
            x = data.inputs[row]
            error = data.targets[row] - (W @ x + b)
            change = rate * error / (1 + x @ x)
            W += np.outer(change, x)
            b += change
            loss += error @ error
        return loss / len(data)

    def predict(self, state, data):
        return data.inputs @ state["W"].T + state["b"]


@hookimpl
def hebblab_rules():
    return [NewRule]
