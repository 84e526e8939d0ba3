"""Gymnasium's environments, as a world for hebblab."""

import gymnasium
import numpy as np
from gymnasium import spaces

from hebblab.plugin import BadInput, Params, World, choices, hookimpl


class Gymnasium(World):
    """Any registered Gymnasium environment whose actions are a choice or bounded numbers.

    Of two choices, an action of 0 or more takes the second. More choices have an action each, and
    the largest wins. For numbers, actions from −1 to 1 span their bounds.
    """

    name = "gymnasium"
    libraries = ("gymnasium",)

    class Params(Params):
        environment: str = "CartPole-v1"
        """Its id in Gymnasium's registry."""

    def __init__(self, params):
        super().__init__(params)
        field, name = "data.settings.environment", params.environment
        # Gymnasium would import any module that an unknown id named.
        if name not in gymnasium.registry:
            remedy = choices(name, gymnasium.registry)
            raise BadInput(field, f"there is no {name[:100]!r}. {remedy}")
        try:
            self.env = gymnasium.make(name)
        except (gymnasium.error.DependencyNotInstalled, ImportError) as error:
            raise BadInput(field, f"{name} needs more to be installed. {error}") from None
        self.space = self.env.action_space
        if isinstance(self.space, spaces.Discrete):
            count = 1 if self.space.n == 2 else self.space.n
        elif isinstance(self.space, spaces.Box) and self.space.is_bounded():
            count = self.space.low.size
        else:
            raise BadInput(field, f"{name} has the actions {self.space}. Choose another.")
        self.counts = spaces.flatdim(self.env.observation_space), count

    observations = property(lambda self: [f"observation {k}" for k in range(self.counts[0])])
    actions = property(lambda self: [f"action {k}" for k in range(self.counts[1])])
    steps = property(lambda self: self.env.spec.max_episode_steps or 1000)
    survival = property(lambda self: self.env.spec.name == "CartPole")
    perfect = property(lambda self: self.steps if self.survival else None)

    def reset(self, rng):
        seen, _ = self.env.reset(seed=int(rng.integers(2**31)))
        return self.flat(seen)

    def step(self, action):
        if isinstance(self.space, spaces.Discrete):
            act = self.space.start + (int(action[0] >= 0) if len(action) == 1 else action.argmax())
        else:
            share = (action.clip(-1, 1).reshape(self.space.shape) + 1) / 2
            act = self.space.low + share * (self.space.high - self.space.low)
        seen, reward, terminated, truncated, _ = self.env.step(act)
        return self.flat(seen), float(reward), terminated or truncated

    def flat(self, seen):
        return np.asarray(spaces.flatten(self.env.observation_space, seen), np.float32)


@hookimpl
def hebblab_worlds():
    return [Gymnasium]
