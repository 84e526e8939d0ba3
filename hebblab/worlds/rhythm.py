"""Keeping up a rhythm with no input."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from hebblab.plugin import Field, Floats, Params

from .waves import Judged, Scores, nearness, waves

_STEPS_A_CYCLE, _PUSH_STEPS = 50, 10


class RhythmParams(Params):
    frequency: float = Field(1.0, ge=0.01, le=100)
    """Of the target sine, in Hz. A cycle takes 50 steps."""
    amplitude: float = Field(0.5, ge=0.01, le=1)
    """Of the target sine."""
    cycles: int = Field(10, ge=6, le=1000)
    """The length of an episode. Its second half is judged."""
    shaping: bool = True
    """Reward the right amplitude and the right frequency, as well as the fit."""
    push: float = Field(0.0, ge=-100, le=100)
    """The input for a fifth of a cycle, a quarter of the way through. Otherwise it is 0."""


class Rhythm(Judged[RhythmParams]):
    """Give out a sine, with nothing to keep time by: the task of a central pattern generator.

    `fit` is 1 − mean (output − target)² / mean target², with the target at the phase that suits
    best, so silence scores 0 and the sine itself 1. `amplitude` and `frequency` are measured too.
    With `shaping`, the reward is the mean of the fit and of how near those two are, each as the
    smaller value over the larger. Without, it is the fit.
    """

    name = "rhythm"
    Params = RhythmParams
    observations = ("push",)
    actions = ("output",)

    @property
    def steps(self) -> int:
        return self.params.cycles * _STEPS_A_CYCLE

    @property
    def step_seconds(self) -> float:
        return 1 / (self.params.frequency * _STEPS_A_CYCLE)

    @property
    def defaults(self) -> Mapping[str, Mapping[str, Any]]:
        period = 1 / self.params.frequency
        return {"evolution": {"units": 3, "tau": (0.1 * period, 2 * period), "epochs": 1000}}

    def script(self) -> Floats:
        pushes = np.zeros((self.steps, 1), np.float32)
        pushes[self.steps // 4 :][:_PUSH_STEPS] = self.params.push
        return pushes

    @cached_property
    def _phasors(self) -> Floats:
        """Over the whole cycles that are judged. They give a signal's part at the frequency."""
        angles = np.arange(self.params.cycles // 2 * _STEPS_A_CYCLE) * 2 * np.pi / _STEPS_A_CYCLE
        return np.array([np.sin(angles), np.cos(angles)], np.float32) * (2 / len(angles))

    def scores(self, actions: Floats) -> Scores:
        p, outputs = self.params, actions[-self._phasors.shape[1] :, 0]
        wave, in_tune = waves(outputs, self.step_seconds), np.hypot(*self._phasors @ outputs)
        fit = (p.amplitude * in_tune - wave.variance - wave.mean**2) / (p.amplitude**2 / 2)
        near = nearness(wave.amplitude, p.amplitude) + nearness(wave.frequency, p.frequency)
        scores = {"fit": fit, "amplitude": wave.amplitude, "frequency": wave.frequency}
        return scores | {"reward": (fit + near) / 3 if p.shaping else fit}
