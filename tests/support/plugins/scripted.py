"""A rule that reports what it is told to, takes as long as it is told to, or misbehaves."""

import ctypes
import sys
import time

import numpy as np

from hebblab.plugin import Params, Rule, hookimpl

HOARD = []


def misbehave(how):
    match how:
        case "raise":
            raise ZeroDivisionError("as \0 scripted")
        case "exit":
            sys.exit(3)
        case "segfault":
            ctypes.string_at(0)
        case "hang":
            time.sleep(3600)
        case "hang_with_gil":
            ctypes.PyDLL(None).sleep(3600)
        case "leak":
            while len(HOARD) < 200:
                HOARD.append(np.ones(10**7, np.uint8))
                time.sleep(0.01)


class Scripted(Rule):
    """`W[0, 0]` counts the epochs, and the rest of `W` sums random numbers."""

    name = "scripted"
    tasks = ("classification", "regression")
    epochs = 4
    weights = property(lambda self: {"W": ("outputs", "inputs")})

    class Params(Params):
        losses: tuple[str | float, ...] = (0.1,)
        validation_losses: tuple[float, ...] = ()
        extra: tuple[str | float, ...] = ()
        spike_at: int = 0
        overflow_at: int = 0
        seconds: float = 0
        busy: bool = False
        fault: str = ""
        predict_fault: str = ""

    predict_params = ("predict_fault",)

    def start(self, data, rng):
        return {"W": np.zeros((data.targets.shape[1], data.inputs.shape[1]), np.float32)}

    def train_epoch(self, state, data, epoch):
        params, number = self.params, epoch.index + 1
        misbehave(params.fault)
        until = time.monotonic() + params.seconds
        while params.busy and time.monotonic() < until:
            np.sort(np.sin(np.arange(20_000)))
        time.sleep(max(0, until - time.monotonic()))
        state["W"] += epoch.rng().random(state["W"].shape, np.float32)
        state["W"][0, 0] = np.inf if 0 < params.overflow_at <= number else number
        loss = float(params.losses[min(epoch.index, len(params.losses) - 1)])
        metrics = {"train_loss": 40 if number == params.spike_at else loss}
        return metrics | ({"extra": float(params.extra[epoch.index])} if params.extra else {})

    def predict(self, state, data):
        misbehave(self.params.predict_fault)
        return data.inputs @ state["W"].T

    def loss(self, state, data):
        losses = self.params.validation_losses
        return losses[int(state["W"][0, 0]) - 1] if losses else None


@hookimpl
def hebblab_rules():
    return [Scripted]
