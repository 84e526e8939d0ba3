"""Balancing a pole on a cart."""

from collections.abc import Mapping
from math import cos, radians, sin
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hebblab.plugin import Copies, Field, Floats, Params, World, algebra, kernel

_GRAVITY, _SECONDS = 9.8, 0.02
_X, _V, _ANGLE, _SPIN, _STANDING = range(5)


class PoleParams(Params):
    steps: int = Field(1000, ge=1, le=1_000_000)
    """The most steps in an episode."""
    start: float = Field(0.05, ge=0, le=1)
    """Each of the four variables starts at random within ± this. With 0, all is at rest."""
    cart_mass: float = Field(1.0, ge=0.01, le=1000)
    """In kg."""
    pole_mass: float = Field(0.1, ge=0.001, le=1000)
    """In kg."""
    half_length: float = Field(0.5, ge=0.01, le=100)
    """Half the pole's length, in m."""
    force: float = Field(10.0, gt=0, le=10_000)
    """The push, in N."""
    track: float = Field(2.4, gt=0, le=1000)
    """The cart fails beyond this many m from the middle."""
    degrees: float = Field(12.0, gt=0, le=60)
    """The pole fails beyond this angle from upright."""


class Pole(World[PoleParams]):
    """Keep a pole upright by pushing its cart (Barto, Sutton and Anderson, 1983).

    An action of 0 or more pushes right with the whole force F, and any other pushes left. With M
    for both masses, m for the pole's and l for half its length, and without friction:

        p = (F + m l ω² sin θ) / M
        dω/dt = (g sin θ − p cos θ) / (l (4/3 − m cos² θ / M))
        dv/dt = p − m l cos θ dω/dt / M

    Euler's method takes steps of 0.02 s. Each step that ends within the limits earns 1, and the
    first that does not ends the episode. Observations are in m, s and radians.
    """

    name = "pole"
    Params = PoleParams
    observations = ("position", "velocity", "angle", "angular velocity")
    actions = ("push",)
    step_seconds = _SECONDS
    survival = True

    @property
    def steps(self) -> int:
        return self.params.steps

    @property
    def perfect(self) -> float:
        return self.steps

    @property
    def random(self) -> bool:
        return self.params.start > 0

    @property
    def defaults(self) -> Mapping[str, Mapping[str, Any]]:
        angles, spin = [radians(angle) for angle in (-6, -1, 0, 1, 6)], radians(50)
        return {
            "actor_critic": {"cuts": [[-0.8, 0.8], [-0.5, 0.5], angles, [-spin, spin]]},
            "evolution": {"units": 3, "tau": (0.02, 0.2)},
        }

    def copies(self, rng: np.random.Generator, count: int) -> Copies:
        p, state = self.params, algebra.padded_zeros(5, count)
        state[:_STANDING, :count] = rng.uniform(-p.start, p.start, (4, 1))
        state[_STANDING, :count] = 1
        constants = [p.cart_mass, p.pole_mass, p.half_length, p.force, p.track, radians(p.degrees)]
        return Copies(_advance, np.array(constants, np.float32), state)

    def reset(self, rng: np.random.Generator) -> Floats:
        self._one = self.copies(rng, 1)
        self._push, self._earned = algebra.padded_zeros(1, 1), algebra.padded_zeros(1)
        self._seen = self._one.state[:_STANDING, 0]
        return self._seen.copy()

    def step(self, action: Floats) -> tuple[Floats, float, bool]:
        self._push[0, 0] = action[0]
        standing = _advance(self._one.constants, self._one.state, self._push, self._earned)
        return self._seen.copy(), float(standing), not standing

    def measures(self) -> Mapping[str, float]:
        return {"balanced": float(self._earned[0] == self.steps)}

    def pose(self) -> Mapping[str, ArrayLike]:
        (x, _, angle, _), p = self._seen.tolist(), self.params
        length, end, side = 2 * p.half_length, p.track + 0.4 * p.half_length, 0.4 * p.half_length
        return {
            "pole": [(x, side), (x + length * sin(angle), side + length * cos(angle))],
            "cart": [(x + side * a, side * b) for a, b in ((-1, 0), (-1, 1), (1, 1), (1, 0))],
            "track": [(-end, side / 2), (-end, 0), (end, 0), (end, side / 2)],
        }


@kernel
def _advance(constants: Floats, state: Floats, actions: Floats, rewards: Floats) -> int:
    v = algebra.vectors
    mass, length, force = constants[0] + constants[1], constants[2], constants[3]
    share, standing = constants[1] / mass, v.splat(0.0)
    for at in range(0, len(rewards), v.LANES):
        x, speed = v.load(state, (_X, at)), v.load(state, (_V, at))
        angle, spin = v.load(state, (_ANGLE, at)), v.load(state, (_SPIN, at))
        # Within 60°, these series are as exact as float32, and they vectorise.
        a2 = angle * angle
        sine = angle * (1 - a2 * (1 / 6 - a2 * (1 / 120 - a2 * (1 / 5040 - a2 * (1 / 362880)))))
        cosine = 1 - a2 * (1 / 2 - a2 * (1 / 24 - a2 * (1 / 720 - a2 * (1 / 40320))))
        push = v.where(v.load(actions, (0, at)) >= 0.0, force / mass, -force / mass)
        push += share * length * spin * spin * sine
        turning = (_GRAVITY * sine - cosine * push) / (length * (4 / 3 - share * cosine * cosine))
        up = v.load(state, (_STANDING, at))
        seconds = _SECONDS * up
        x, angle = x + seconds * speed, angle + seconds * spin
        v.store(state, (_X, at), x)
        v.store(state, (_V, at), speed + seconds * (push - share * length * turning * cosine))
        v.store(state, (_ANGLE, at), angle)
        v.store(state, (_SPIN, at), spin + seconds * turning)
        up = v.where(abs(x) <= constants[4], v.where(abs(angle) <= constants[5], up, 0.0), 0.0)
        v.store(state, (_STANDING, at), up)
        v.store(rewards, at, v.load(rewards, at) + up)
        standing += up
    return int(v.total(standing))
