"""A learning rule for hebblab."""

import numpy as np

from hebblab.plugin import Field, Params, Prediction, Rule, hookimpl

HEBBLAB_API = 1


class NewRule(Rule):
    """Online k-means: the prototype w that is nearest to a pattern x moves by rate (x − w)."""

    name = "RULE_NAME"
    tasks = ("clustering",)
    epochs = 20
    weights = {"W": ("units", "inputs")}

    class Params(Params):
        units: int = Field(6, ge=1, le=10_000)
        """The number of prototypes."""
        learning_rate: float = Field(0.2, gt=0, le=1)
        """The part of the way that the winner moves, in the first epoch."""

    def start(self, data, rng):
        return {"W": rng.choice(data.inputs, self.params.units)}

    def train_epoch(self, state, data, epoch):
        W, loss = state["W"], 0.0
        rate = self.params.learning_rate * epoch.decay("exponential", to=0.05)
        for x in data.inputs[epoch.order(len(data))]:
            squares = ((x - W) ** 2).sum(axis=1)
            winner = squares.argmin()
            W[winner] += rate * (x - W[winner])
            loss += squares[winner]
        return loss / len(data)

    def predict(self, state, data):
        distances = np.stack([np.linalg.norm(data.inputs - w, axis=1) for w in state["W"]], axis=1)
        # The largest output wins, and the mean `distance` is the quantisation error.
        return Prediction(-distances, details={"distance": distances.min(axis=1)})


@hookimpl
def hebblab_rules():
    return [NewRule]
