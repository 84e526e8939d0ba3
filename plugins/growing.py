"""Growing a layered network's last hidden layer, a unit at a time (after Ash, 1989).

The arrays have their full size throughout. A unit that has yet to join has outgoing weights of 0,
so it has no effect, and it is left out of training.
"""

from typing import Any

import numpy as np
from pydantic import Field

from hebblab.plugin import Params, State

_HEADWAY = 0.05
"""The share by which the loss must fall, between two looks, for the units to be enough."""


class GrowingParams(Params):
    grow_until: float | None = Field(None, ge=0)
    """Start the last hidden layer with one unit, and add one whenever the loss levels off above
    this. `hidden` is then the most that there can be."""
    grow_every: int = Field(20, ge=1, le=10**9)
    """When growing, the epochs over which the loss must fall by 5%, or a unit is added."""


def grown(state: State, depth: int) -> State:
    """Views of the arrays without the units that have yet to join. Layer `depth` is the outputs."""
    if "growth" not in state:
        used = np.flatnonzero(state[f"W{depth}"].any(axis=0))
        state["growth"] = np.array([used.max(initial=0) + 1, np.inf])  # units, and the last loss
    joined = slice(int(state["growth"][0]))
    places: dict[str, Any] = {
        f"W{depth - 1}": joined,
        f"b{depth - 1}": joined,
        f"W{depth}": np.s_[:, joined],
    }
    return {name: array[places.get(name.split("_")[0], ...)] for name, array in state.items()}


def consider(state: State, p: GrowingParams, most: int, epoch: int, loss: float) -> int:
    """Add a unit after this epoch if need be. Returns the units that the epoch had."""
    units, earlier = state["growth"]
    if (epoch + 1) % p.grow_every == 0:
        stuck = loss > max(p.grow_until or 0.0, (1 - _HEADWAY) * earlier) and units < most
        # A new unit is given one interval to find its feet.
        state["growth"][:] = (units + 1, np.inf) if stuck else (units, loss)
    return int(units)
