"""Judging a walk from where the pelvis and the corners of the soles were."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin import kernel

Track = NDArray[np.float64]
"""For each moment, ten points in space: the pelvis, its upward axis, and each sole's corners."""

TOUCHING, CLEARANCE, STRIDE = 0.001, 0.02, 0.1
"""In m: the height within which a corner is on the floor, and what a step must clear and gain."""
_LOW, _TILTED = 0.6, 0.7


class Gait(NamedTuple):
    """Lengths are in m, and times in moments."""

    clean_steps: int
    credit: float
    """1 for each clean step, and a share of that for one that is too low or too short."""
    distance: float
    slip: float
    airborne: int
    lasted: int


def fallen(track: Track) -> NDArray[np.bool_]:
    """At each moment, whether the pelvis is below 0.6 m or leans by over 45°."""
    return ~((track[..., 0, 2] > _LOW) & (track[..., 1, 2] > _TILTED))


def gait(track: Track) -> Gait:
    """Of the walk up to its end, or its first fall."""
    down = fallen(track)
    lasted = int(down.argmax()) if down.any() else len(track)
    steps, credit, slip, airborne = _footfalls(track[:lasted])
    return Gait(steps, credit, float(track[max(lasted - 1, 0), 0, 0]), slip, airborne, lasted)


@kernel
def _footfalls(track: Track) -> tuple[int, float, float, int]:
    """A clean step is by the other foot than the last. It clears the floor, while the other foot
    stays down, and lands ahead of that foot."""
    steps, credit, slip, airborne, last_clean, last_credited = 0, 0.0, 0.0, 0, -1, -1
    heights, places, peaks, hopped = np.zeros(2), np.zeros(2), np.zeros(2), np.zeros(2)
    for t in range(1, len(track)):
        for foot in range(2):
            heights[foot], places[foot], slid = np.inf, 0.0, np.inf
            for corner in range(2 + 4 * foot, 6 + 4 * foot):
                now, before = track[t, corner], track[t - 1, corner]
                heights[foot] = min(heights[foot], now[2])
                places[foot] += now[0] / 4
                # A foot that rolls or pivots has a corner that stays put.
                if max(now[2], before[2]) < TOUCHING:
                    slid = min(slid, np.hypot(now[0] - before[0], now[1] - before[1]))
            slip += slid if slid < np.inf else 0.0
        if min(heights[0], heights[1]) >= TOUCHING:
            airborne += 1
            hopped[0] = hopped[1] = 1
        for foot in range(2):
            if heights[foot] >= TOUCHING:
                peaks[foot] = max(peaks[foot], heights[foot])
                continue
            ahead = places[foot] - places[1 - foot]
            share = min(peaks[foot] / CLEARANCE, 1) * min(ahead / STRIDE, 1) * (1 - hopped[foot])
            if share > 0 and foot != last_credited:
                credit, last_credited = credit + share, foot
            if share == 1 and foot != last_clean:
                steps, last_clean = steps + 1, foot
            peaks[foot] = hopped[foot] = 0
    return steps, credit, slip, airborne
