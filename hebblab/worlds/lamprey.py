"""Swimming like a lamprey: a wave of bending that runs down a chain of segments."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hebblab.plugin import Field, Floats, Params

from .waves import Judged, Scores, nearness, waves

_PHASE, _JUDGED = 600, 300
"""The steps at each drive, and how many of the last are judged."""
_STRONG = 0.5
"""The amplitude of bending that earns the whole reward."""


class LampreyParams(Params):
    segments: int = Field(10, ge=1, le=100)
    """From head to tail. A network that is evolved for one can be continued with more."""
    frequencies: list[Annotated[float, Field(ge=0.7, le=10)]] = Field(
        [1.0, 1.5, 2.25], min_length=1, max_length=10
    )
    """The target at each level of drive, in Hz. The levels are evenly spaced from 0 to 1."""
    lag: float = Field(0.1, ge=-0.4, le=0.4)
    """The share of a cycle by which each segment should follow the one before it."""


class Lamprey(Judged[LampreyParams]):
    """Drive the left and right muscles of a chain of segments, as a lamprey's spinal cord does.

    The only input is a steady drive, which steps up every 6 s. A segment's bend is its left action
    less its right. The last 3 s at each drive are judged, by the mean over the segments of

        strength × balance × (0.1 + 0.9 tuning³) / (1 + 10 mistiming)

    `strength` is the bend's amplitude a over 0.5, up to 1. `balance` is a / (a + 2 |mean bend|), so
    both sides must take their turn. `tuning` is the smaller of its frequency and the target over
    the larger. `mistiming` is the error in its lag behind the segment before, in cycles. This is
    swimming with no water: the animation only shows the bends.

    It measures `frequency_1`, `frequency_2`, …, the mean `lag` and the `least_lag`, and the
    least `amplitude` and `alternation`, which is minus the correlation of left with right.
    """

    name = "lamprey"
    Params = LampreyParams
    observations = ("drive",)
    step_seconds = 0.01

    @property
    def actions(self) -> Sequence[str]:
        segments = range(1, self.params.segments + 1)
        return [f"{side} {k}" for k in segments for side in ("left", "right")]

    @property
    def steps(self) -> int:
        return _PHASE * len(self.params.frequencies)

    @property
    def defaults(self) -> Mapping[str, Mapping[str, Any]]:
        wiring = {"units": 3, "motors": 1, "mirrored": True, "chained": True}
        search = {"founders": 600, "epochs": 400}
        return {"evolution": wiring | search | {"crossed": "inhibitory", "tau": (0.03, 0.6)}}

    def script(self) -> Floats:
        drives = np.linspace(0, 1, len(self.params.frequencies), dtype=np.float32)
        return drives.repeat(_PHASE)[:, None]

    def _sides(self, actions: Floats) -> tuple[Floats, Floats]:
        """The left and right actions that are judged, as steps × drives × segments × networks."""
        phases = actions.reshape(-1, _PHASE, self.params.segments, 2, actions.shape[-1])
        judged = phases[:, -_JUDGED:].swapaxes(0, 1)
        return judged[:, :, :, 0], judged[:, :, :, 1]

    def scores(self, actions: Floats) -> Scores:
        p, bends = self.params, np.subtract(*self._sides(actions), order="C")
        wave = waves(bends, self.step_seconds)
        tuning = nearness(wave.frequency, np.array(p.frequencies)[:, None, None])
        merit = np.minimum(wave.amplitude / _STRONG, 1) * (0.1 + 0.9 * tuning**3)
        merit *= wave.amplitude / (wave.amplitude + 2 * abs(wave.mean) + 1e-9)
        scores: dict[str, NDArray[Any]] = {"amplitude": wave.amplitude.min(axis=(0, 1))}
        scores |= {f"frequency_{k}": f for k, f in enumerate(wave.frequency.mean(axis=1), 1)}
        if p.segments > 1:
            lags = _wrapped(np.diff(wave.last, axis=1) * wave.frequency[:, 1:])
            merit[:, 1:] /= 1 + 10 * abs(_wrapped(lags - p.lag))
            scores |= {"lag": lags.mean(axis=(0, 1)), "least_lag": lags.min(axis=(0, 1))}
        return scores | {"reward": merit.mean(axis=(0, 1))}

    def measures(self) -> Mapping[str, float]:
        left, right = (side - side.mean(axis=0) for side in self._sides(self.acted))
        spreads = np.maximum(left.std(axis=0) * right.std(axis=0), 1e-6)
        alternation = -(left * right).mean(axis=0) / spreads
        return {**super().measures(), "alternation": float(alternation.min())}

    def pose(self) -> Mapping[str, ArrayLike]:
        left, right = self.acted[max(self.now - 1, 0)].reshape(-1, 2).T
        headings = np.cumsum([0, *np.clip(left - right, -1, 1) * min(0.5, 4 / len(left))])
        joints = np.cumsum([0, *np.exp(1j * (headings - headings.mean()))])
        points = (joints - joints.mean()).view(float).reshape(-1, 2)
        return {"body": points[1:], "head": points[:2]}


def _wrapped(cycles: Floats) -> Floats:
    """To within half a cycle of 0."""
    return np.asarray(cycles - np.round(cycles))
