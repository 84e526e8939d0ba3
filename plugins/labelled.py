"""Units that each stand for one class. `W_class` has a column for each, with a 1 at its class."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import Floats, Prediction, State


def matrix(classes: NDArray[np.integer], outputs: int) -> Floats:
    """`W_class` for units of these classes."""
    return np.asarray(np.arange(outputs)[:, None] == classes, np.float32)


def classes(state: State) -> NDArray[np.int64]:
    """Each unit's class."""
    return np.asarray(state["W_class"].argmax(axis=0), np.int64)


def prediction(state: State, units: NDArray[np.int64], **details: NDArray[Any]) -> Prediction:
    """The classes of these winning units. Where the unit is −1, there is none."""
    winners = np.append(classes(state), -1)[units]
    outputs = np.ascontiguousarray(matrix(winners, len(state["W_class"])).T)
    return Prediction(outputs, winners, {"unit": units, **details})
