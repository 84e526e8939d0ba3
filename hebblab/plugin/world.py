"""The contract between hebblab and a world: a place where a network observes, acts and earns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numba import types
from numpy.typing import ArrayLike, NDArray

from hebblab.plugin.material import Floats, Patterns, Sequences
from hebblab.plugin.params import Params

Agent = Callable[[Floats | None, Floats], tuple[Floats, Floats]]
"""From a carried activation (`None` at first) and an observation to the next one and an action."""
Advance = Callable[[Floats, Floats, Floats, Floats], int]


class Moment(NamedTuple):
    """One step of an episode: what was `seen`, the network's activation, its action and reward."""

    seen: Floats
    carried: Floats
    action: Floats
    reward: float


@dataclass(frozen=True, eq=False)
class Copies:
    """Copies of a world at the start of an episode, which a kernel steps side by side.

    `state` has a padded row for each variable, the observations first, and a column for each copy.
    `advance(constants, state, actions, rewards)` is a `kernel` that takes one step, adds to each
    copy's reward, and returns how many are still going. Those that have ended earn nothing more.
    """

    advance: Advance
    constants: Floats
    state: Floats

    @property
    def pointer(self) -> Advance:
        """`advance` as an argument for another kernel, which then serves every world."""
        return _pointer(self.advance)  # type: ignore[no-any-return]


@cache
def _pointer(advance: Any) -> Any:
    row, rows = types.float32[::1], types.float32[:, ::1]
    advance.compile(arguments := (row, rows, rows, row))
    return types.CompileResultWAP(advance.overloads[arguments])


class World[P: Params]:
    """A world. A subclass names its observations and actions, and defines `reset` and `step`.

    The API builds a world to read its declarations, so `__init__` and the properties must be quick.
    """

    name: ClassVar[str]
    Params: ClassVar[type[Params]] = Params
    libraries: ClassVar[tuple[str, ...]] = ()
    """The installed distributions that it needs. A run records their versions."""

    def __init__(self, params: P) -> None:
        """Override this to raise `BadInput` for settings that do not go together."""
        self.params = params

    @property
    def observations(self) -> Sequence[str]:
        """A name for each number that the network is given. There may be none."""
        raise NotImplementedError(f"{type(self).__name__} must declare its `observations`")

    @property
    def actions(self) -> Sequence[str]:
        """A name for each number that the network gives. The useful range is −1 to 1."""
        raise NotImplementedError(f"{type(self).__name__} must declare its `actions`")

    @property
    def steps(self) -> int:
        """The most steps in an episode."""
        return 1000

    @property
    def step_seconds(self) -> float:
        """The simulated time that a step takes."""
        return 0.02

    @property
    def random(self) -> bool:
        """Episodes differ by chance. If they do not, one is enough to judge a network."""
        return True

    @property
    def survival(self) -> bool:
        """The aim is to last, so an episode that ends before its `steps` has failed."""
        return False

    @property
    def perfect(self) -> float | None:
        """The reward of an episode that cannot be bettered, if there is one."""
        return None

    @property
    def defaults(self) -> Mapping[str, Mapping[str, Any]]:
        """By a rule's name, the settings and `epochs` that suit this world. A spec's own win."""
        return {}

    @property
    def sizes(self) -> tuple[int, int]:
        """The lengths of an observation and of an action."""
        return len(self.observations), len(self.actions)

    def reset(self, rng: np.random.Generator) -> Floats:
        """Start an episode, and return the first observation. All chance must come from `rng`."""
        raise NotImplementedError(f"{type(self).__name__} must define `reset`")

    def step(self, action: Floats) -> tuple[Floats, float, bool]:
        """Act, and return the next observation, the reward and whether the episode is over."""
        raise NotImplementedError(f"{type(self).__name__} must define `step`")

    def episode(self, agent: Agent, rng: np.random.Generator) -> Iterator[Moment]:
        """Let an agent act from `reset` until the episode is over, or has had its `steps`."""
        given, carried, count = self.reset(rng), None, len(self.observations)
        for _ in range(self.steps):
            # A copy, since a world may reuse its array. Kernels do not check its length.
            if (seen := np.array(given, np.float32)).shape != (count,):
                raise TypeError(
                    f"{type(self).__name__} names {count} `observations`, so `reset` and `step` "
                    f"must give a row of {count}, but one gave the shape {seen.shape}"
                )
            carried, action = agent(carried, seen)
            given, reward, over = self.step(action)
            yield Moment(seen, carried, action, float(reward))
            if over:
                return

    # What a world may add.

    def measures(self) -> Mapping[str, float]:
        """Scores of the episode that has just ended. Their means join the run's summary."""
        return {}

    def pose(self) -> Mapping[str, ArrayLike]:
        """The body now, for an animation: by each part's name, the (x, y) points of a line."""
        return {}

    # Two quick ways to judge many networks. Each must give the rewards that `step` would.

    def script(self) -> Floats | None:
        """If neither actions nor chance affect the observations, a row of them for every step."""
        return None

    def rewards(self, actions: Floats) -> NDArray[np.float64]:
        """With a `script`: each network's total reward, from steps × actions × networks."""
        raise NotImplementedError(f"{type(self).__name__} must define `rewards`")

    def copies(self, rng: np.random.Generator, count: int) -> Copies | None:
        """If it has a compiled step, `count` copies of the episode that `reset(rng)` starts."""
        return None


AnyWorld = World[Any]
Material = Patterns | Sequences | AnyWorld
