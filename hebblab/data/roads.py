"""Pictures of a road as a car sees it, and how a good driver would steer."""

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
SHAPE = 30, 32
HALF_WIDTH, WHEELBASE, LOOK_AHEAD = 1.75, 2.7, 10.0
"""In metres."""
_AHEAD = 150 / (np.arange(SHAPE[0]) + 6)
"""How far off the ground in each row of a picture is."""
_ACROSS = np.outer(_AHEAD, np.linspace(-0.7, 0.7, SHAPE[1]))


def _middle(poses: Values, ahead: Values | float) -> Values:
    """How far to the right the road's middle is, at these distances.

    A pose is the car's offset from the middle, its heading from the road's, and the road's
    curvature. All are positive to the right.
    """
    offset, heading, curvature = poses.T[:, :, None]
    return np.asarray(curvature * ahead**2 / 2 - heading * ahead - offset)


def pictures(poses: Values, rng: np.random.RandomState) -> Values:
    """A row of pixels for each pose. Each picture has its own light and its own speckle."""
    away = np.abs(_ACROSS - _middle(poses, _AHEAD)[:, :, None])
    pixel = _ACROSS[:, 1:2] - _ACROSS[:, :1]
    on_road = np.clip((HALF_WIDTH - away) / pixel + 0.5, 0, 1).reshape(len(poses), -1)
    verge, contrast = rng.uniform([0.15, 0.3], [0.35, 0.5], (len(poses), 2)).T[:, :, None]
    light: Values = verge + contrast * on_road + rng.normal(0, 0.1, on_road.shape)
    return light.clip(0, 1).round(2)


def steering(poses: Values) -> Values:
    """The wheels' angle, in degrees, for an arc that meets the road's middle further on."""
    curvature = 2 * _middle(poses, LOOK_AHEAD)[:, 0] / LOOK_AHEAD**2
    return np.asarray(np.degrees(np.arctan(WHEELBASE * curvature)))


def examples(count: int) -> tuple[Values, Values]:
    """Pictures and angles, with the car often well off course, so that recovery can be learnt."""
    rng = np.random.RandomState(0)
    poses = rng.uniform(-1, 1, (count, 3)) * [1.25, 0.1, 0.025]
    return pictures(poses, rng), steering(poses).round(2)
