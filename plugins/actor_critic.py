"""Reinforcement learning with an actor and a critic."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import pairwise
from math import prod
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import (
    AnyWorld,
    BadInput,
    Chart,
    Epoch,
    Field,
    Figure,
    Floats,
    Params,
    Review,
    Rule,
    Scene,
    Sizes,
    State,
    charts,
    hookimpl,
    kernel,
    primitive,
)

_MOST_BOXES = 100_000
_FADED = 1e-30
_TRIAL_EPISODES = 20


class ActorCriticParams(Params):
    cuts: list[Annotated[list[float], Field(max_length=1000)]] | None = None
    """For each observation, the rising values at which it passes into another box. By default the
    world's, or else those that cut what is seen under random actions into equal `parts`."""
    parts: int | None = Field(None, ge=2, le=1000)
    """The parts that each observation is cut into: by default 4. In a world that has cuts of its
    own, add `cuts: null`."""
    actor_rate: float = Field(1000.0, ge=0, le=1e6)
    """α."""
    critic_rate: float = Field(0.5, ge=0, le=1e6)
    """β. With 0, the actor learns from the bare reinforcement."""
    discount: float = Field(0.95, ge=0, le=1)
    """γ: what a reinforcement is worth if it comes one step later."""
    actor_decay: float = Field(0.9, ge=0, lt=1)
    """δ: the share of the actor's trace that is left after a step."""
    critic_decay: float = Field(0.8, ge=0, lt=1)
    """λ: the same for the critic's."""
    exploration: float = Field(1.0, ge=0, le=1e6)
    """The deviation of the noise in the actor's net input."""
    reinforcement: Literal["failure", "reward"] | None = None
    """−1 for ending early and otherwise 0, or the world's reward. By default, `failure` in a world
    where the aim is to last."""


class ActorCritic(Rule[ActorCriticParams, AnyWorld]):
    """An actor that learns from a critic's predictions (Barto, Sutton and Anderson, 1983).

    The observations are cut into boxes, and x is 1 for the present box and 0 for the rest. An
    actor gives each action as ±1, and the critic predicts the reinforcement r still to come:

        y = sign(W x + noise)          p = v · x
        r̂ = r + γ p(next) − p          with p(next) = 0 once the episode has ended early
        e ← δ e + (1 − δ) y xᵀ         ΔW = α r̂ e
        x̄ ← λ x̄ + (1 − λ) x            Δv = β r̂ x̄

    An epoch is an episode, and both traces start it at 0. `train_loss` is minus its reward, so
    `stop: {loss: -1000}` ends the run at the first episode that earns 1,000. The trained network
    acts with no noise, and sign(0) is 1. The activation that it carries is the number of the part
    that each observation is in.
    """

    name = "actor_critic"
    connections = ("W",)
    Params = ActorCriticParams
    tasks = ("control",)
    epochs = 200
    loss_name = "negative_reward"

    def suit(self, sizes: Sizes) -> None:
        cuts = self.params.cuts
        if cuts is not None and len(cuts) != sizes.inputs:
            fault = f"has {len(cuts)} lists for {sizes.inputs} observations."
            raise BadInput("params.cuts", f"{fault} Give one for each, even if it is empty.")
        if falling := [row for row in cuts or () if any(a >= b for a, b in pairwise(row))]:
            raise BadInput("params.cuts", f"{falling[0]} does not rise. Put it in order.")
        if cuts is None:
            self.choose(parts=4)
        elif (parts := self.params.parts) and {*self._parts} - {parts}:
            fault = f"{parts} is not what `cuts` make, which a world or an earlier run may give."
            raise BadInput("params.parts", f"{fault} Add `cuts: null`, or leave `parts` out.")
        self._inputs = sizes.inputs
        if self.layers["boxes"] > _MOST_BOXES:
            field = "params.parts" if cuts is None else "params.cuts"
            fault = f"these cuts of {sizes.inputs} observations make over {_MOST_BOXES:,} boxes."
            raise BadInput(field, f"{fault} Give fewer `cuts`, with none for some observations.")

    @property
    def layers(self) -> Mapping[str, int]:
        p = self.params
        return {"boxes": p.parts**self._inputs if p.cuts is None and p.parts else prod(self._parts)}

    @property
    def weights(self) -> Mapping[str, tuple[str, ...]]:
        return {"W": ("outputs", "boxes"), "v": ("boxes",)}

    @property
    def _parts(self) -> list[int]:
        return [len(row) + 1 for row in self.params.cuts or ()]

    def _box(self, seen: Floats) -> int:
        """Boxes are numbered with the last observation changing fastest."""
        box = 0
        for row, value in zip(self.params.cuts or (), np.asarray(seen).tolist(), strict=True):
            box = box * (len(row) + 1) + bisect_right(row, value)
        return box

    def start(self, data: AnyWorld, rng: np.random.Generator) -> State:
        if self.params.cuts is None and self.params.parts:
            self.choose(cuts=_even_cuts(data, self.params.parts, rng))
        self.choose(reinforcement="failure" if data.survival else "reward")
        shapes = self.shapes(*data.sizes)
        return {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}

    def train_epoch(self, state: State, data: AnyWorld, epoch: Epoch) -> Mapping[str, float]:
        p, W, v, rng = self.params, state["W"], state["v"], epoch.rng()
        rates = (p.actor_rate, p.critic_rate, p.discount, p.actor_decay, p.critic_decay)
        traces, steps = np.zeros((len(W) + 1, len(v)), np.float32), data.steps
        box, earned, noise = self._box(data.reset(rng)), 0.0, _noise(p.exploration, len(W), rng)
        for step in range(1, steps + 1):
            action = _chosen(W, box, next(noise))
            seen, reward, over = data.step(action)
            early = over and step < steps
            r = -float(early) if p.reinforcement == "failure" else float(reward)
            following = -1 if early else self._box(seen)
            _learn(W, v, traces, box, action, r, following, rates)
            box, earned = following, earned + reward
            if over:
                break
        return {"train_loss": -earned, "steps": step}

    def step(self, state: State, carried: Floats | None, row: Floats) -> tuple[Floats, Floats]:
        parts = [*map(bisect_right, self.params.cuts or (), row.tolist(), strict=False)]
        action = _chosen(state["W"], self._box(row), np.zeros(len(state["W"])))
        return np.array(parts, np.float32), action

    def review(self, state: State, data: AnyWorld) -> Review:
        blind = (
            "Nothing that is done in this world changes what is seen, and this rule has no memory, "
            "so it cannot keep a rhythm. Use evolution."
        )
        return Review(notices=() if data.script() is None else (blind,))

    def advice(self, data: AnyWorld) -> str:
        return "Lower `critic_rate`, or the `discount`."

    def figures(self, scene: Scene) -> Mapping[str, Figure]:
        return {"boxes": Figure("What was learnt in each box", partial(self._boxes, scene))}

    def _boxes(self, scene: Scene) -> Chart:
        """The first half of the observations run down each map, and the rest across it."""
        parts, names = self._parts, scene.inputs.names
        half = len(parts) // 2
        shown = charts.spaced(prod(parts), 2500)
        down, across = np.divmod(shown, prod(parts[half:]))
        action = np.sign(scene.state["W"][0, shown])
        return {
            "description": "The shade is the critic's prediction. The sign is the actor's choice "
            "for the first action, where it has learnt one. Parts are numbered from the lowest."
            + f" It shows {len(shown):,} of the boxes."
            * (len(shown) < prod(parts)),
            "data": charts.records(
                down=_labels(down, parts[:half]),
                across=_labels(across, parts[half:]),
                prediction=scene.state["v"][shown],
                choice=np.array(["−", "", "+"])[action.astype(int) + 1],
            ),
            "width": min(28 * prod(parts[half:]), 900),
            "height": min(28 * prod(parts[:half]), 900),
            "encoding": {
                channel: {"field": field, "type": "ordinal", "sort": None}
                | {"axis": {"title": "; ".join(titles) or None, "labelOverlap": True}}
                for channel, field, titles in (
                    ("y", "down", names[:half]),
                    ("x", "across", names[half:]),
                )
            },
            "layer": [
                {
                    "mark": {"type": "rect", "style": "tile", "opacity": 0.75},
                    "encoding": {
                        "color": {"field": "prediction", "type": "quantitative"}
                        | {"scale": {"range": "diverging", "domainMid": 0}}
                    },
                },
                {
                    "mark": {"type": "text", "fontSize": 15},
                    "encoding": {"text": {"field": "choice"}},
                },
            ],
        }


def _noise(size: float, actors: int, rng: np.random.Generator) -> Iterator[NDArray[np.float64]]:
    while True:
        yield from rng.normal(0, size, (256, actors))


@kernel
def _chosen(W: Floats, box: int, noise: NDArray[np.float64]) -> Floats:
    action = np.empty(len(W), np.float32)
    for i in range(len(W)):
        action[i] = 1 if W[i, box] + noise[i] >= 0 else -1
    return action


@kernel
def _learn(
    W: Floats,
    v: Floats,
    traces: Floats,
    box: int,
    action: Floats,
    r: float,
    following: int,
    rates: tuple[float, float, float, float, float],
) -> None:
    """One step. `traces` has a row for each actor and then the critic's. No box follows an end."""
    alpha, beta, gamma, delta, lam = rates
    surprise = r + (gamma * v[following] if following >= 0 else 0.0) - v[box]
    for i in range(len(W)):
        _follow(W[i], traces[i], box, action[i], delta, alpha * surprise)
    _follow(v, traces[len(W)], box, np.float32(1), lam, beta * surprise)


@primitive
def _follow(w: Floats, trace: Floats, box: int, y: np.float32, decay: float, rate: float) -> None:
    """Traces that have all but faded are dropped, since denormal numbers are slow."""
    for j in range(len(w)):
        trace[j] = decay * trace[j] if abs(trace[j]) > _FADED else 0
    trace[box] += (1 - decay) * y
    for j in range(len(w)):
        w[j] += rate * trace[j]


def _even_cuts(world: AnyWorld, parts: int, rng: np.random.Generator) -> list[list[float]]:
    """Each observation's quantiles under random actions. Ties are parted, to keep the count."""

    def agent(carried: Floats | None, seen: Floats) -> tuple[Floats, Floats]:
        return seen, rng.choice(np.array([-1, 1], np.float32), world.sizes[1])

    episodes = (world.episode(agent, rng) for _ in range(_TRIAL_EPISODES))
    seen = np.array([moment.seen for episode in episodes for moment in episode], float)
    cuts = np.array([np.quantile(column, np.arange(1, parts) / parts) for column in seen.T])
    for k in range(1, parts - 1) if len(cuts) else ():
        cuts[:, k] = np.maximum(cuts[:, k], np.nextafter(cuts[:, k - 1], np.inf))
    return list(cuts.tolist())


def _labels(numbers: NDArray[np.intp], parts: list[int]) -> list[str]:
    places = zip(*np.unravel_index(numbers, parts or [1]), strict=True)
    return ["; ".join(map(str, place)) for place in places]


@hookimpl
def hebblab_rules() -> list[type[ActorCritic]]:
    return [ActorCritic]
