"""A learning rule for hebblab."""

import numpy as np

from hebblab.plugin import Field, Params, Rule, hookimpl

HEBBLAB_API = 1


class NewRule(Rule):
    """A layer of logistic units, one for each class: y = σ(W x + b), ΔW = rate (t − y) xᵀ."""

    name = "RULE_NAME"
    tasks = ("classification",)
    target_kinds = ("classes",)
    epochs = 30
    weights = {"W": ("outputs", "inputs"), "b": ("outputs",)}

    class Params(Params):
        learning_rate: float = Field(0.05, gt=0)
        """The size of each step."""

    def start(self, data, rng):
        outputs, inputs = data.targets.shape[1], data.inputs.shape[1]
        return {"W": rng.normal(0, 0.01, (outputs, inputs)), "b": np.zeros(outputs)}

    def train_epoch(self, state, data, epoch):
        W, b, loss = state["W"], state["b"], 0.0
        for row in epoch.order(len(data)):
            x = data.inputs[row]
            error = data.targets[row] - 1 / (1 + np.exp(-(W @ x + b)))
            W += self.params.learning_rate * np.outer(error, x)
            b += self.params.learning_rate * error
            loss += error @ error
        return loss / len(data)

    def predict(self, state, data):
        return 1 / (1 + np.exp(-(data.inputs @ state["W"].T + state["b"])))


@hookimpl
def hebblab_rules():
    return [NewRule]
