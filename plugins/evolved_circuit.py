"""What evolution needs to know of a continuous-time recurrent network in a world."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import AnyWorld, BadInput, Field, Floats, Params, Sizes, State

from . import breeding, continuous

_Seconds = Annotated[float, Field(ge=1e-6, le=1e6)]
_COUPLING = ("W_head", "W_tail")
_RING_SELF, _RING_CROSS = 2.8, 4.4
_MOST_LINKS = 1_000_000


class CircuitParams(Params):
    units: int | None = Field(None, ge=1, le=1000)
    """In a world: the units, or those on one side of one segment. By default, `motors` + 2."""
    motors: int | None = Field(None, ge=1, le=1000)
    """In a world: how many of those units, the last, drive actions. By default, one for each."""
    mirrored: bool | None = None
    """In a world: a left and a right side share their weights, and are joined by `W_cross`."""
    chained: bool | None = None
    """In a world: as many segments as the actions need share their weights. Each hears the one
    before it through `W_head`, and the one after it through `W_tail`."""
    crossed: Literal["any", "inhibitory"] | None = None
    """In a world: the weights between the sides may be `any`, the default, or only negative."""
    weight_limit: float | None = Field(None, gt=0, le=1000)
    """In a world: weights evolve within ± this, by default 16."""
    bias_limit: float | None = Field(None, gt=0, le=1000)
    """In a world: θ evolves within ± this, by default `weight_limit`."""
    tau: tuple[_Seconds, _Seconds] | None = None
    """In a world: the least and greatest τ, in seconds. By default, 1 and 20 of its steps."""
    init: Literal["centre_crossing", "uniform", "ring"] | None = None
    """In a world: founders have random weights and, by default, each θ at half its unit's summed
    weights. `uniform` draws θ too. `ring` starts a mirrored network as an oscillator."""
    episodes: int | None = Field(None, ge=1, le=1000)
    """In a world: the episodes that judge a generation. By default 3, or 1 if all are alike."""


class Circuit:
    """Its settings have their defaults by the time that `suit` has been called."""

    loss_name = "negative_reward"

    def __init__(self, params: CircuitParams) -> None:
        self.p: Any = params
        self.sides = 2 if params.mirrored else 1
        self._wirings: dict[int, continuous.Wiring] = {}
        self._playing: tuple[State, continuous.Networks] | None = None

    def suited(self, sizes: Sizes) -> dict[str, Any]:
        """The defaults for a world of these sizes. It refuses settings that do not fit them."""
        p = self.p
        motors = p.motors or max(1, sizes.outputs // self.sides)
        units, limit = p.units or motors + 2, p.weight_limit or 16.0
        segments, left = divmod(sizes.outputs, motors * self.sides)
        if left or (segments > 1 and not p.chained):
            fault = (
                f"{motors} on each of {self.sides} side(s) cannot drive {sizes.outputs} actions."
            )
            remedy = "Change `motors`, `mirrored` or `chained`."
            raise BadInput("params.motors", f"{fault} {remedy}")
        if units < motors:
            raise BadInput("params.units", f"{units} cannot drive {motors} actions. Give more.")
        if p.init == "ring" and not (p.mirrored and units >= motors + 2):
            needs = f"`mirrored`, and {motors + 2} units at least"
            raise BadInput("params.init", f"'ring' needs {needs}. Set those, or use 'uniform'.")
        if p.tau and p.tau[0] > p.tau[1]:
            raise BadInput("params.tau", f"{list(p.tau)} falls. Give the least first.")
        senders = units * (self.sides + 2 * (segments > 1)) + sizes.inputs
        if (links := segments * self.sides * units * senders) > _MOST_LINKS:
            fault = f"{links:,} connections are over the limit of {_MOST_LINKS:,}."
            raise BadInput("params.units", f"{fault} Use fewer units.")
        return {
            **{"units": units, "motors": motors, "mirrored": False, "chained": False},
            **{"crossed": "any", "weight_limit": limit, "bias_limit": limit},
            **{"init": "centre_crossing", "mutations": 3.0},
        }

    @property
    def layers(self) -> Mapping[str, int]:
        return {"units": self.p.units, "motors": self.p.motors, "sides": self.sides}

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        joins = ["W", *["W_cross"] * (self.sides - 1), *(_COUPLING if self.p.chained else ())]
        return {
            **dict.fromkeys(joins, ("units", "units")),
            "W_in": ("units", "inputs"),
            **dict.fromkeys(("theta", "tau"), ("units",)),
            "y0": ("sides", "units"),
            **dict.fromkeys(("gain", "offset"), ("motors",)),
        }

    def _ranges(self) -> dict[str, tuple[float, float]]:
        p, limit = self.p, self.p.weight_limit
        ranges = dict.fromkeys(self.weights, (-limit, limit))
        ranges |= {"theta": (-p.bias_limit, p.bias_limit), "tau": p.tau}
        if p.crossed == "inhibitory" and p.mirrored:
            ranges["W_cross"] = (-limit, 0)
        return ranges | {"gain": (-2, 2), "offset": (-1, 1)}

    def founders(
        self,
        state: State,
        shapes: Mapping[str, tuple[int, ...]],
        count: int,
        rng: np.random.Generator,
    ) -> dict[str, NDArray[np.float64]]:
        """Each array, with a first axis for the networks."""
        net = {
            name: rng.uniform(*ends, (count, *shapes[name]))
            for name, ends in self._ranges().items()
        }
        for name in net.keys() & _COUPLING:
            net[name][:] = 0
        net["gain"] /= 2
        net["offset"][:] = 0
        if self.p.init == "ring":
            self._ring(net, rng)
        if self.p.init != "uniform":
            net["theta"] = (net["W"] + net.get("W_cross", 0)).sum(axis=2) / 2
        net["y0"] = net["theta"][:, None] + rng.uniform(-1, 1, net["y0"].shape)
        return net

    def _ring(self, net: dict[str, NDArray[np.float64]], rng: np.random.Generator) -> None:
        """Each side's first two units make a ring of four, a quarter of a cycle apart. Every other
        unit reads the ring at a phase of its own."""
        W, (count, units) = net["W"], net["tau"].shape
        cross = _RING_CROSS * rng.uniform(0.9, 1.7, count)
        W[:] = 0
        W[:, 0, 0] = W[:, 1, 1] = _RING_SELF
        W[:, 0, 1], W[:, 1, 0] = -cross, cross
        phases = rng.uniform(0, 2 * np.pi, (count, units - 2))
        W[:, 2:, 0], W[:, 2:, 1] = _RING_CROSS * np.cos(phases), _RING_CROSS * np.sin(phases)
        net["W_cross"], net["tau"][:] = -W, self.p.tau[0]
        net["offset"] = rng.uniform(-0.2, 0.2, net["offset"].shape)

    def bounds(self, state: State) -> dict[str, tuple[float, float, float]]:
        """For each array: its least and greatest value, and the unit of a mutation's size."""
        bounds = {name: (a, b, (b - a) / 2) for name, (a, b) in self._ranges().items()}
        if state["segments"][0] == 1:  # nothing would hold the coupling back from drifting
            bounds |= dict.fromkeys(bounds.keys() & _COUPLING, (0, 0, 0))
        return bounds

    def surroundings(self, world: AnyWorld) -> State:
        """What `step` must know of the world."""
        segments = world.sizes[1] // (self.p.motors * self.sides)
        return {"segments": np.array([segments]), "seconds": np.array([world.step_seconds], float)}

    def _wiring(self, state: State) -> continuous.Wiring:
        if (segments := int(state["segments"][0])) not in self._wirings:
            places = breeding.places({name: state[name].shape for name in self.weights})
            self._wirings[segments] = continuous.wired(places, segments)
        return self._wirings[segments]

    def varies(self, state: State, world: AnyWorld) -> bool:
        """Whether the same network may get another loss in the next generation."""
        return world.random

    def losses(
        self, state: State, genomes: Floats, world: AnyWorld, rng: np.random.Generator
    ) -> NDArray[np.float64]:
        """Minus each network's mean reward, in the same episodes."""
        wiring, seeds = self._wiring(state), rng.integers(2**63, size=self.p.episodes).tolist()
        total = sum(continuous.rewards(wiring, genomes, world, seed) for seed in seeds)
        return np.asarray(total / -len(seeds), np.float64)

    def step(self, state: State, carried: Floats | None, row: Floats) -> tuple[Floats, Floats]:
        """Laying the genes out costs more than a step, so it is done once for an episode."""
        if carried is None or not self._playing or self._playing[0] is not state:
            genome, seconds = breeding.genome(state, self.weights), float(state["seconds"][0])
            self._playing = state, continuous.Networks(self._wiring(state), genome[None], seconds)
        return self._playing[1].step(carried, row)
