"""Putting runs side by side: the settings that differ, and curves thinned for drawing."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.errors import BadInput, choices

_LABELS = ("name", "tags")


def differences(specs: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Each setting that is not the same in all the specs, with its value in each, or `None`."""
    return differing([dict(flattened(spec)) for spec in specs])


def differing(flat: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """The same, for specs that are `flattened` already."""
    paths = dict.fromkeys(path for spec in flat for path in spec if path not in _LABELS)
    columns = {path: [spec.get(path) for spec in flat] for path in paths}
    return {path: values for path, values in columns.items() if any(v != values[0] for v in values)}


def flattened(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def require_recorded(field: str, metric: str, recorded: Collection[str]) -> None:
    """Refuse a metric that none of some runs has, unless they have saved no epoch yet."""
    if recorded and metric not in recorded:
        remedy = choices(metric, sorted(recorded))
        raise BadInput(field, f"none of these runs has {metric!r} by epoch. {remedy}")


def thinned(curves: Sequence[NDArray[np.float64]], points: int | None) -> NDArray[np.intp]:
    """At most `points` positions along curves of one length, that keep their shape.

    Both ends are kept, and each curve's lowest and highest value in each of equal stretches, so no
    spike is lost. If there is no room for every curve's, the first curves come first.
    """
    length = len(curves[0]) if curves else 0
    if points is None or length <= points:
        return np.arange(length)
    kept = [np.array([0, length - 1])]
    curves = curves[: (points - 2) // 2]
    for values in curves:
        width = -(-length // ((points - 2) // (2 * len(curves))))
        stretches = np.pad(values, (0, -length % width), mode="edge").reshape(-1, width)
        starts = np.arange(0, length, width)
        kept += [starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)]
    return np.unique(np.concatenate(kept))
