"""Walking on two legs in three dimensions. MuJoCo does the physics."""

import logging
from collections.abc import Mapping
from functools import cached_property
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from mujoco import rollout

from hebblab.plugin import BadInput, Field, Floats, Params, World

from .gait import Gait, Track, fallen, gait

_TICK, _TICKS_A_STEP, _STRETCH = 0.01, 2, 50
"""The physics' own step in seconds, and how many make one of the network's, and one rollout."""
_SIDES = {"left": 1, "right": -1}
_JOINTS = {"hip swing": 0.8, "hip roll": 0.4, "knee": 1.2}
"""The target angle, in radians, for an action of 1."""
_CORNERS = [(0.15, 0.08), (0.15, -0.08), (-0.15, -0.08), (-0.15, 0.08)]
_POINTS, _AT_ONCE = 10, 64
CLEAN_STEPS, CLEAN_SLIP = 10, 0.25


def _leg(side: str, sign: int) -> str:
    corners = "".join(
        f'<site name="{side} {k}" pos="{x} {y} -0.04"/>' for k, (x, y) in enumerate(_CORNERS)
    )
    return f"""
    <body name="{side} hip" pos="0 {0.08 * sign} 0">
      <joint name="{side} hip swing" axis="0 -1 0"/>
      <joint name="{side} hip roll" axis="{sign} 0 0"/>
      <geom type="capsule" fromto="0 0 0 0 0 -0.4" size="0.04" mass="1.5"/>
      <body name="{side} knee" pos="0 0 -0.4">
        <joint name="{side} knee" axis="0 1 0"/>
        <geom type="capsule" fromto="0 0 0 0 0 -0.4" size="0.03" mass="1"/>
        <body name="{side} ankle" pos="0 0 -0.4">
          <joint axis="0 1 0" stiffness="120" damping="6"/>
          <geom type="box" pos="0 0 -0.02" size="0.15 0.08 0.02" mass="0.5" contype="1"/>
          {corners}
        </body>
      </body>
    </body>"""


def _body() -> str:
    servos = (f'<position joint="{side} {joint}"/>' for side in _SIDES for joint in _JOINTS)
    corners = (
        f'<framepos objtype="site" objname="{side} {k}"/>' for side in _SIDES for k in range(4)
    )
    return f"""
    <mujoco>
      <option timestep="{_TICK}" integrator="implicitfast"><flag autoreset="disable"/></option>
      <default>
        <geom contype="0" conaffinity="0" solimp="0.99 0.99 0.001"/>
        <joint armature="0.02"/>
        <position kp="600" kv="30" forcerange="-150 150"/>
      </default>
      <worldbody>
        <geom type="plane" size="0 0 1" conaffinity="1"/>
        <body name="pelvis" pos="0 0 0.84">
          <freejoint/>
          <geom type="box" size="0.08 0.14 0.06" mass="8"/>
          {"".join(_leg(side, sign) for side, sign in _SIDES.items())}
        </body>
      </worldbody>
      <actuator>{"".join(servos)}</actuator>
      <sensor>
        <framepos objtype="xbody" objname="pelvis"/>
        <framezaxis objtype="xbody" objname="pelvis"/>
        {"".join(corners)}
      </sensor>
    </mujoco>"""


class BipedParams(Params):
    seconds: int = Field(8, ge=1, le=120)
    """The length of a trial."""


class Biped(World[BipedParams]):
    """Walk with no senses, after Reil and Husbands (2002). It needs the extra `hebblab[biped]`.

    The body is a pelvis of 8 kg on legs of 0.8 m, with flat feet on sprung ankles. Six actions set
    the target angles of servos: two at each hip, and one at each knee, which only bends backwards.
    They are faded in over the first second. A fall ends the trial, whose reward is

        steps + 3 × distance × share of the trial survived − 4 × slip − 0.5 × seconds airborne

    A clean step is by the other foot than the last, clears the floor by 2 cm, lands 10 cm ahead of
    the other foot, and is no hop. It earns 1, and one that is lower or shorter earns its share of
    that. `slip` is how far the feet slid within 1 mm of the floor. It has `walked` if it took ten
    clean steps, never fell, and slipped by under a quarter of its distance.
    """

    name = "biped"
    Params = BipedParams
    libraries = ("mujoco-core",)
    observations = ()
    actions = tuple(f"{side} {joint}" for side in _SIDES for joint in _JOINTS)
    step_seconds = _TICK * _TICKS_A_STEP
    random = False

    def __init__(self, params: BipedParams) -> None:
        if not find_spec("mujoco"):
            raise BadInput("data.world", "'biped' needs MuJoCo. Install `hebblab[biped]`.")
        super().__init__(params)

    @property
    def steps(self) -> int:
        return round(self.params.seconds / self.step_seconds)

    @property
    def defaults(self) -> Mapping[str, Mapping[str, Any]]:
        network = {"units": 5, "motors": 3, "mirrored": True, "tau": (0.5, 5), "bias_limit": 4}
        search = {"population": 30, "founders": 400, "mutations": 3, "epochs": 200}
        return {"evolution": network | search | {"init": "ring"}}

    @cached_property
    def _physics(self) -> tuple[Any, Any, Any]:
        import mujoco

        # A body that has fallen sinks through the floor, and may blow up before its stretch ends.
        # MuJoCo would report that in a file in the working folder.
        mujoco.set_mju_user_warning(logging.getLogger(__name__).debug)
        model = mujoco.MjModel.from_xml_string(_body())
        return mujoco, model, mujoco.MjData(model)

    def _targets(self, actions: Floats, steps: NDArray[np.int64] | int) -> NDArray[np.float64]:
        """The servos' angles, from actions along the last axis at these steps."""
        ramp = np.minimum((steps + 1) * self.step_seconds, 1.0)
        angles = np.nan_to_num(actions).clip([-1, -1, 0] * 2, 1) * ([*_JOINTS.values()] * 2)
        return np.asarray(angles * ramp)

    def _reward(self, walk: Gait) -> float:
        survived = walk.lasted / (self.steps * _TICKS_A_STEP)
        faults = 4 * walk.slip + 0.5 * walk.airborne * _TICK
        return walk.credit + 3 * walk.distance * survived - faults

    def script(self) -> Floats:
        return np.zeros((self.steps, 0), np.float32)

    def rewards(self, actions: Floats) -> NDArray[np.float64]:
        some = (actions[..., k : k + _AT_ONCE] for k in range(0, actions.shape[-1], _AT_ONCE))
        return np.array([self._reward(gait(track)) for own in some for track in self._tracks(own)])

    def _tracks(self, actions: Floats) -> NDArray[np.float64]:
        """Those that still stand are played on for half a second at a time."""
        mujoco, model, data = self._physics
        targets = self._targets(actions.transpose(2, 0, 1), np.arange(self.steps)[:, None])
        targets = targets.repeat(_TICKS_A_STEP, axis=1)
        count, ticks, _ = targets.shape
        mujoco.mj_resetData(model, data)
        states = np.tile([0, *data.qpos, *data.qvel], (count, 1))
        tracks, standing = np.zeros((count, ticks, _POINTS, 3)), np.arange(count)
        with rollout.Rollout(nthread=0) as player:
            for first in range(0, ticks, _STRETCH):
                stretch = standing, slice(first, first + _STRETCH)
                passed, sensed = player.rollout(model, data, states, targets[stretch])
                tracks[stretch] = track = sensed.reshape(-1, _STRETCH, _POINTS, 3)
                up = ~fallen(track).any(axis=1)
                standing, states = standing[up], passed[up, -1]
                if not len(standing):
                    break
        return tracks

    def reset(self, rng: np.random.Generator) -> Floats:
        mujoco, model, data = self._physics
        mujoco.mj_resetData(model, data)
        mujoco.mj_kinematics(model, data)
        self._track: Track = np.zeros((self.steps * _TICKS_A_STEP, _POINTS, 3))
        self._ticks = 0
        return np.zeros(0, np.float32)

    def step(self, action: Floats) -> tuple[Floats, float, bool]:
        (mujoco, model, data), first = self._physics, self._ticks
        data.ctrl = self._targets(action, first // _TICKS_A_STEP)
        if not first % _STRETCH:  # as a rollout begins, so that both ways give the same bits
            data.qacc_warmstart = 0
        self._ticks += _TICKS_A_STEP
        for tick in range(first, self._ticks):
            mujoco.mj_step(model, data)
            self._track[tick].flat = data.sensordata
        over = self._ticks == len(self._track) or fallen(self._track[first : self._ticks]).any()
        reward = self._reward(gait(self._track)) if over else 0.0
        return np.zeros(0, np.float32), reward, bool(over)

    def measures(self) -> Mapping[str, float]:
        walk = gait(self._track)
        fell = walk.lasted < len(self._track)
        clean = walk.clean_steps >= CLEAN_STEPS and walk.slip < CLEAN_SLIP * walk.distance
        return {
            "walked": clean and not fell,
            "fell": fell,
            "clean_steps": walk.clean_steps,
            "distance": walk.distance,
            "slip": walk.slip,
            "seconds_airborne": walk.airborne * _TICK,
            "seconds_upright": walk.lasted * _TICK,
        }

    def pose(self) -> Mapping[str, ArrayLike]:
        """Seen from the right and a little above, by a camera that follows the pelvis."""
        data = self._physics[2]
        pelvis = data.body("pelvis")
        x, y, _ = pelvis.xpos
        parts = {}
        for side in _SIDES:
            leg = [data.body(f"{side} {joint}").xpos for joint in ("hip", "knee", "ankle")]
            sole = [data.site(f"{side} {k}").xpos for k in (0, 1, 2, 3, 0)]
            parts[f"{side} leg"] = [*leg, *sole]
        top = pelvis.xpos + 0.15 * pelvis.xmat[2::3]
        parts["pelvis"] = [parts["left leg"][0], parts["right leg"][0], top, parts["left leg"][0]]
        # A line across the floor every 0.25 m shows the progress.
        near, far = y - 0.3, y + 0.3
        floor = [(x + 0.5, near, 0), (x + 0.5, far, 0), (x - 0.5, far, 0), (x - 0.5, near, 0)]
        for mark in (np.ceil((x - 0.5) * 4) + np.arange(4)) / 4:
            floor += [(mark, near, 0), (mark, near + 0.1, 0), (mark, near, 0)]
        parts["floor"] = [*floor, floor[0]]
        camera = np.array([[1, 0], [0.3, 0.25], [0, 1]])
        return {name: (np.array(line) - (x, y, 0)) @ camera for name, line in parts.items()}
