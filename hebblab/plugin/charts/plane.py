"""A run's rows on a plane, with the network's regions under them and its prototypes over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hebblab.plugin.charts import grids
from hebblab.plugin.charts.parts import axis, colours, records, sampled, spaced
from hebblab.plugin.scene import Chart, Scene, Units

Doubles = NDArray[np.float64]

MOST_CLASSES = 20
"""The number of colours that can be told apart."""
_SIDE, _POINTS, _LINES = 400, 1500, 5000


@dataclass(frozen=True, eq=False)
class Plane:
    """A plane through `origin`, along two orthogonal `directions` of length 1 (or 0)."""

    origin: Doubles
    directions: Doubles
    axes: Units
    """How distances along the directions are shown."""
    whole: bool
    """There are no other directions."""

    @classmethod
    def of_units(cls, units: Units, chosen: Sequence[int]) -> Self:
        """The plane of two units, or the line of one, in the user's own terms."""
        at, count = list(chosen), len(units.names)
        directions = np.zeros((2, count))
        directions[range(len(at)), at] = 1
        names = [*(units.names[k] for k in at), ""][:2]
        axes = Units(names, np.r_[units.centres[at], 0][:2], np.r_[units.spreads[at], 1][:2])
        return cls(np.zeros(count), directions, axes, count <= 2)

    @classmethod
    def through(cls, rows: NDArray[Any], units: Units) -> Self:
        """That of the units if there are only two, or else of the rows' principal components."""
        if rows.shape[1] <= 2:
            return cls.of_units(units, range(rows.shape[1]))
        sample = rows[spaced(len(rows), 1000)].astype(np.float64)
        origin = sample.mean(axis=0)
        sample -= origin
        # Whichever side is shorter gives the same components, and sooner.
        wide = len(sample) < sample.shape[1]
        powers, vectors = np.linalg.eigh(sample @ sample.T if wide else sample.T @ sample)
        directions, shares = np.zeros((2, len(origin))), [0.0, 0.0]
        for k, power in enumerate(powers[::-1][:2]):
            if power > 1e-12 * powers[-1]:
                found = vectors[:, -1 - k] @ sample if wide else vectors[:, -1 - k]
                sign = np.sign(found[np.abs(found).argmax()])
                directions[k] = sign * found / np.linalg.norm(found)
                shares[k] = power / powers.sum()
        names = [f"principal component {k} ({s:.0%} of variance)" for k, s in enumerate(shares, 1)]
        return cls(origin, directions, Units(names, np.zeros(2), np.ones(2)), False)

    def places(self, points: NDArray[Any]) -> Doubles:
        """The (x, y) at which each point is drawn."""
        return self.axes.unscaled((points - self.origin) @ self.directions.T)

    def points(self, places: Doubles) -> Doubles:
        """The point of the plane that lies at each (x, y)."""
        return (places - self.axes.centres) / self.axes.spreads @ self.directions + self.origin


def scatter(
    scene: Scene,
    note: str,
    *,
    plane: Plane | None = None,
    regions: bool = False,
    prototypes: NDArray[Any] | None = None,
    classes: Sequence[str] | None = None,
    lines: Sequence[NDArray[Any]] | NDArray[Any] = (),
) -> Chart:
    """The rows, coloured by class, on a plane that is by default `Plane.through` them.

    `regions` shades it by the network's answers. `prototypes` are rows of encoded inputs, which may
    have `classes`. Each of `lines` is such rows too, and joins them in order.
    """
    parts = {"training": scene.train} | ({"test": scene.test} if scene.test else {})
    plane = plane or Plane.through(scene.train.data.inputs, scene.inputs)
    total = sum(rows.total for rows in parts.values())
    inputs, labels, kinds = [], list[str](), list[str]()
    for kind, rows in parts.items():
        kept = spaced(len(rows.data), max(1, _POINTS * rows.total // total))
        inputs.append(rows.data.inputs[kept])
        labels += [rows.labels[at] for at in kept] if rows.labels else []
        kinds += [kind] * len(kept)
    places = plane.places(np.vstack(inputs))
    marks = places[:0] if prototypes is None else plane.places(prototypes)
    ranges, flat = _ranges(np.vstack([places, marks])), not plane.axes.names[1]
    layers, answers = [], list[str]()
    if regions:
        grid = _answers(scene, plane, ranges, flat)
        answers = np.unique(grid).tolist()
        layers.append(grids.regions(grid, *ranges))
        layers[0]["mark"]["opacity"] = 0.22
    known = dict.fromkeys([*scene.classes, *sorted({*labels, *answers})])
    colour = {"color": colours("value", None, known)} if 0 < len(known) <= MOST_CLASSES else {}
    if regions:
        layers[0]["encoding"] |= {"color": colours("value", None, known)}
    shapes = {"domain": list(parts), "range": ["circle", "triangle-up"][: len(parts)]}
    shape = {"field": "rows", "scale": shapes, "legend": {"title": None} if scene.test else None}
    faint = 0.85 if prototypes is None and not len(lines) else 0.55
    size = int(np.clip(6000 / len(places), 22, 140))
    layers.append(
        {
            "data": records(
                x=places[:, 0], y=places[:, 1], rows=kinds, **({"value": labels} if labels else {})
            ),
            "mark": {"type": "point", "filled": True, "size": size, "opacity": faint}
            | {"aria": False},
            "encoding": {"shape": shape, **(colour if labels else {})},
        }
    )
    if len(lines):
        layers.append(_lines([plane.places(line) for line in lines[:_LINES]]))
        note += f" It shows {_LINES:,} of {len(lines):,} lines." * (len(lines) > _LINES)
    if len(marks):
        layers.append(_prototypes(marks, classes if colour else None, colour))
    if regions and not plane.whole:
        note += " This plane is a slice, so a row that lies off it may get another answer."
    note += sampled(len(places), total)
    x, y = (axis(f, n or None, r) for f, n, r in zip("xy", plane.axes.names, ranges, strict=True))
    return {
        "description": note.strip(),
        "width": _SIDE,
        "height": 100 if flat else _SIDE,
        "encoding": {"x": x, "y": y},
        "layer": layers,
    }


def _ranges(places: Doubles) -> Doubles:
    low, high = places.min(axis=0), places.max(axis=0)
    margin = np.where(high > low, (high - low) * (0.06 if len(places) > 20 else 0.25), 1)
    return np.column_stack([low - margin, high + margin])


def _answers(scene: Scene, plane: Plane, ranges: Doubles, flat: bool) -> NDArray[Any]:
    weights = sum(array.size for array in scene.state.values())
    side = 200 if weights < 5_000 else 100 if weights < 50_000 else 50 if weights < 10**6 else 25
    xs, ys = (low + (np.arange(side) + 0.5) / side * (high - low) for low, high in ranges)
    places = np.stack(np.meshgrid(xs, ys[:1] if flat else ys), axis=-1).reshape(-1, 2)
    answers = []
    for block in np.array_split(places, 1 + len(places) * len(plane.origin) // 2_000_000):
        answers += scene.answers(plane.points(block).astype(np.float32))
    return np.array(answers).reshape(-1, side)


def _lines(lines: list[Doubles]) -> Chart:
    (x, y), (x2, y2) = (np.vstack([one[cut] for one in lines]).T for cut in np.s_[:-1, 1:])
    return {
        "data": records(x=x, y=y, x2=x2, y2=y2),
        "mark": {"type": "rule", "style": "ink", "strokeWidth": 1, "clip": True, "aria": False},
        "encoding": {"x2": {"field": "x2"}, "y2": {"field": "y2"}},
    }


def _prototypes(places: Doubles, classes: Sequence[str] | None, colour: Chart) -> Chart:
    size = int(np.clip(4000 / len(places), 4, 170))
    columns = {"unit": range(len(places))} | ({"value": classes} if classes else {})
    return {
        "data": records(x=places[:, 0], y=places[:, 1], **columns),
        "mark": {"type": "point", "shape": "diamond", "filled": True, "size": size}
        | {"style": "outlined" if classes else "solid" if size > 20 else "ink"},
        "encoding": {"tooltip": {"field": "unit"}, **(colour if classes else {})},
    }
