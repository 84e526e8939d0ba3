"""A sound rule, and for each conformance check a rule that is broken in just that way."""

import numpy as np

from hebblab.plugin import BadInput, Coding, Field, Params, Rule, hookimpl


class Sound(Rule):
    """The normalised delta rule, on whole batches."""

    name = "sound"
    target_kinds = ("classes",)
    epochs = 20
    weights = {"W": ("outputs", "inputs")}

    class Params(Params):
        rate: float | None = Field(None, gt=0)

    def start(self, data, rng):
        self.choose(rate=0.5)
        return {"W": rng.normal(0, 0.01, (data.targets.shape[1], data.inputs.shape[1]))}

    def train_epoch(self, state, data, epoch):
        errors = data.targets - data.inputs @ state["W"].T
        state["W"] += self.params.rate * errors.T @ data.inputs / (1 + (data.inputs**2).sum())
        return (errors**2).mean()

    def predict(self, state, data):
        return data.inputs @ state["W"].T


class Settings(Sound):
    name = "settings"
    predict_params = ("temperature",)


class State(Sound):
    name = "state"
    weights = {"W": ("inputs", "outputs")}


class StateSize(Sound):
    name = "state_size"

    def start(self, data, rng):
        return super().start(data, rng) | {"patterns": data.inputs.copy()}


class SameSeed(Sound):
    name = "same_seed"

    def start(self, data, rng):
        return super().start(data, np.random.default_rng())


class Resuming(Sound):
    """Its momentum is not in the state."""

    name = "resuming"
    last_change = 0

    def train_epoch(self, state, data, epoch):
        before = state["W"].copy()
        state["W"] += 0.5 * self.last_change
        loss = super().train_epoch(state, data, epoch)
        self.last_change = state["W"] - before
        return loss


class SavedWeights(Sound):
    """It learns a gain, which is not declared as a weight."""

    name = "saved_weights"

    def start(self, data, rng):
        return super().start(data, rng) | {"gain": np.ones(1)}

    def train_epoch(self, state, data, epoch):
        state["gain"] += 1
        return super().train_epoch(state, data, epoch)

    def predict(self, state, data):
        return state["gain"] * super().predict(state, data)


class PredictingChangesNothing(Sound):
    name = "predicting_changes_nothing"

    def predict(self, state, data):
        state["W"] /= np.linalg.norm(state["W"])
        return super().predict(state, data)


class RowOrder(Sound):
    name = "row_order"

    def predict(self, state, data):
        outputs = super().predict(state, data)
        return outputs - outputs.mean(axis=0)


class TargetsUnseen(Sound):
    name = "targets_unseen"

    def predict(self, state, data):
        return super().predict(state, data) + (data.targets if data.targets.size else 0)


class InputsUntouched(Sound):
    name = "inputs_untouched"

    def start(self, data, rng):
        np.clip(data.inputs, -1, 1, out=data.inputs)
        return super().start(data, rng)


class OneRow(Sound):
    name = "one_row"

    def start(self, data, rng):
        rng.choice(len(data), 3, replace=False)
        return super().start(data, rng)


class OneColumn(Sound):
    name = "one_column"

    def predict(self, state, data):
        columns = data.inputs.T.squeeze() if len(data) > 1 else data.inputs.T
        return (state["W"] @ columns).T


class AwkwardLabels(Sound):
    """It weighs each class by how often it recurs, which one that occurs once does not."""

    name = "awkward_labels"

    def start(self, data, rng):
        state, repeats = super().start(data, rng), data.targets.sum(axis=0) - 1
        return (
            {"W": state["W"] * max(1, repeats.max()) / repeats[:, None]} if repeats.any() else state
        )


class UnequalSizes(Sound):
    """It starts from as many directions as there are classes, of which there may be too few."""

    name = "unequal_sizes"

    def start(self, data, rng):
        outputs, inputs = super().start(data, rng)["W"].shape
        return {"W": 0.01 * np.eye(max(inputs, 3))[:outputs, :inputs]}


class FlatData(Sound):
    name = "flat_data"
    coding = Coding(scale="none")
    epochs = 200

    def predict(self, state, data):
        return super().predict(state, data) / np.linalg.norm(data.inputs, axis=1, keepdims=True)


class Probing(Sound):
    """A probe's lesions would pile up in the one state."""

    name = "probing"
    removable = ("inputs",)

    def without(self, state, layer, units):
        state["W"][:, units] = 0
        return state


class OneEpoch(Sound):
    name = "one_epoch"

    def train_epoch(self, state, data, epoch):
        state["W"] *= 1 - 0.01 * epoch.index / (epoch.horizon - 1)
        return super().train_epoch(state, data, epoch)


class Learns(Sound):
    name = "learns"

    def train_epoch(self, state, data, epoch):
        return super().train_epoch({"W": state["W"].copy()}, data, epoch)


class Stepping(Rule):
    """It counts which symbol follows which, but its `step` forgets to share the counts out."""

    name = "stepping"
    tasks = ("sequence",)
    target_kinds = ("classes",)
    weights = {"W": ("outputs", "inputs")}
    epochs = 1

    def start(self, data, rng):
        return {"W": np.ones(data.sizes[::-1])}

    def train_epoch(self, state, data, epoch):
        np.add.at(state["W"], (data.targets, data.inputs), 1)
        return 0

    def predict(self, state, data):
        return (state["W"] / state["W"].sum(axis=0)).T[data.inputs]

    def step(self, state, carried, row):
        return row, state["W"] @ row


class OneHanded(Rule):
    """It learns to oppose its first observation, and forgets that there may be none."""

    name = "unusual_worlds"
    tasks = ("control",)
    weights = {"W": ("outputs",)}
    epochs = 3

    def start(self, data, rng):
        return {"W": np.zeros(data.sizes[1])}

    def train_epoch(self, state, data, epoch):
        state["W"] -= 1
        return 0

    def step(self, state, carried, row):
        return row, state["W"] * row[0]


class Choosy(Sound):
    """It refuses, in so many words, all but two classes with several inputs."""

    name = "choosy"

    def start(self, data, rng):
        if data.targets.shape[1] != 2 or data.inputs.shape[1] < 2:
            raise BadInput("data", "give two classes, and at least two inputs.")
        return super().start(data, rng)


class Unwilling(Sound):
    name = "unwilling"

    def start(self, data, rng):
        raise BadInput("data", "nothing will do.")


@hookimpl
def hebblab_rules():
    return [Sound, Stepping, OneHanded, *Sound.__subclasses__()]
