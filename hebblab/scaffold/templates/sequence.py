"""A learning rule for hebblab."""

import numpy as np

from hebblab.plugin import Field, Params, Rule, hookimpl

HEBBLAB_API = 1


class NewRule(Rule):
    """Linear units that read an input x and a fading trace of earlier ones, by the delta rule."""

    name = "RULE_NAME"
    tasks = ("sequence",)
    epochs = 20
    weights = {"W_in": ("outputs", "inputs"), "W_trace": ("outputs", "inputs")}

    class Params(Params):
        learning_rate: float = Field(0.1, gt=0, lt=2)
        """The part of a step's error that one change removes."""
        fading: float = Field(0.5, ge=0, lt=1)
        """The part of the trace that is kept at each step."""

    def start(self, data, rng):
        inputs, outputs = data.sizes
        return {name: np.zeros((outputs, inputs)) for name in self.weights}

    def step(self, state, carried, row):
        """hebblab predicts and generates with this. `carried` is `None` at a sequence's start."""
        trace = np.zeros_like(row) if carried is None else carried
        return self.params.fading * trace + row, state["W_in"] @ row + state["W_trace"] @ trace

    def train_epoch(self, state, data, epoch):
        loss = 0.0
        for index in epoch.order(data.count):
            trace = np.zeros(data.sizes[0])
            for x, target in zip(*data.rows(index), strict=True):
                next_trace, outputs = self.step(state, trace, x)
                error = target - outputs
                change = self.params.learning_rate * error / (1 + x @ x + trace @ trace)
                state["W_in"] += np.outer(change, x)
                state["W_trace"] += np.outer(change, trace)
                trace, loss = next_trace, loss + error @ error
        return loss / len(data)


@hookimpl
def hebblab_rules():
    return [NewRule]
