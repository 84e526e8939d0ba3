"""The clusters and the principal components of some items, as tables and as charts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.cluster import hierarchy
lazy from scipy.spatial.distance import pdist, squareform

from hebblab.plugin import Chart, charts
from hebblab.reports import Table

_COMPONENTS, _NAMED_LEAVES, _NAMED_POINTS, _HEAT = 10, 160, 100, (60, 150)
_SIDE, _MARGIN, _LONGEST = 420, 36, 110
_SIDES = ((0, -1), (0, 1), (1, 0), (-1, 0))


class Likeness:
    """`points` has a row for each item. Of several, the squared distances are averaged."""

    def __init__(
        self, items: Table, points: NDArray[Any] | Sequence[NDArray[Any]], linkage: str
    ) -> None:
        self.blocks = [points] if isinstance(points, np.ndarray) else points
        self.names, self.classes = [one["item"] for one in items], [one["class"] for one in items]
        squares = sum(pdist(block, "sqeuclidean") for block in self.blocks) / len(self.blocks)
        self.merges = hierarchy.linkage(np.sqrt(squares), linkage)
        self.order = hierarchy.leaves_list(self.merges)
        self.places, self.shares = _components(squareform(squares))
        self.kinds = sorted({one for one in self.classes if one is not None})
        self.coloured = 0 < len(self.kinds) <= charts.MOST_CLASSES

    def tables(self) -> dict[str, Table]:
        """A merge joins two items, or the clusters that earlier merges made."""
        count = len(self.names)
        names = [*self.names, *(f"cluster {at}" for at in range(1, count))]
        columns = [f"component {k + 1}" for k in range(len(self.shares))]
        rows = zip(self.names, self.classes, self.places.round(7).tolist(), strict=True)
        return {
            "components": [
                {"item": name, "class": kind, **dict(zip(columns, place, strict=True))}
                for name, kind, place in rows
            ],
            "variance": [{"component": k, "share": s} for k, s in enumerate(self.shares, 1)],
            "merges": [
                {"cluster": name, "a": names[int(a)], "b": names[int(b)]}
                | {"distance": distance, "items": int(size)}
                for name, (a, b, distance, size) in zip(
                    names[count:], self.merges.tolist(), strict=True
                )
            ],
        }

    def _captions(self) -> list[str]:
        pairs = zip(self.names, self.classes, strict=True)
        return [name if kind is None or "→" in name else f"{kind}, {name}" for name, kind in pairs]

    def _colour(self) -> Chart:
        return {"color": charts.colours("class", None, self.kinds)} if self.coloured else {}

    def dendrogram(self) -> Chart:
        """Leaves down the left. Too many to name are told apart only by their classes' colours."""
        count, named = len(self.names), len(self.names) <= _NAMED_LEAVES
        x, y = [0.0] * count, np.argsort(self.order).astype(float).tolist()
        lines = []
        for a, b, distance, _ in self.merges.tolist():
            (xa, ya), (xb, yb) = ((x[int(one)], y[int(one)]) for one in (a, b))
            lines += [(xa, ya, distance, ya), (xb, yb, distance, yb), (distance, ya, distance, yb)]
            x.append(distance)
            y.append((ya + yb) / 2)
        branches = {
            "data": charts.records(
                **dict(zip(("x", "y", "x2", "y2"), np.array(lines).T, strict=True))
            ),
            "mark": {"type": "rule", "style": "faint", "strokeWidth": 1, "aria": False},
            "encoding": {"x2": {"field": "x2"}, "y2": {"field": "y2"}},
        }
        leaves = charts.records(
            x=x[:count], y=y[:count], name=self._captions(), **{"class": self.classes}
        )
        dots: Chart = {"type": "circle", "size": 36, "opacity": 1, "aria": False}
        if not named:
            dots = {"type": "rect", "width": 12, "height": 640 / count + 0.5, "align": "right"}
        words = {"type": "text", "align": "right", "dx": -7, "limit": 240}
        across = charts.axis("x", "distance", (0, 1.02 * max(x) or 1))
        across["axis"] |= {"grid": False, "tickCount": 6}
        return {
            "width": 380,
            "height": 13 * count if named else 640,
            "encoding": {"x": across, "y": charts.axis("y", None, (count, -1))},
            "layer": [branches, {"data": leaves, "mark": dots, "encoding": self._colour()}]
            + [{"data": leaves, "mark": words, "encoding": {"text": {"field": "name"}}}] * named,
        }

    def plane(self) -> Chart:
        axes = {
            field: charts.axis(field, f"component {k + 1} ({self.shares[k]:.0%} of variance)")
            for k, field in enumerate("xy")
        }
        for channel in axes.values():
            channel["scale"] |= {"padding": _MARGIN, "nice": False}
        x, y = self.places.T[:2]
        dots = {
            "data": charts.records(x=x, y=y, name=self.names, **{"class": self.classes}),
            "mark": {"type": "circle", "size": 44, "opacity": 0.8},
            "encoding": self._colour() | {"tooltip": {"field": "name"}},
        }
        sides = _sides(self.places[:, :2], self.names) if len(x) <= _NAMED_POINTS else []
        words = [
            {
                "data": charts.records(x=x[own], y=y[own], name=[self.names[at] for at in own]),
                "mark": {"type": "text", "limit": _LONGEST, "dx": 6 * across, "dy": 10 * down}
                | {"align": ("right", "center", "left")[across + 1], "aria": False},
                "encoding": {"text": {"field": "name"}},
            }
            for across, down in _SIDES
            if (own := [at for at, side in enumerate(sides) if side == (across, down)])
        ]
        return {"width": _SIDE, "height": _SIDE, "encoding": axes, "layer": [dots, *words]}

    def heat(self, note: str) -> Chart:
        """Each item's activations, in the order of the dendrogram."""
        rows, captions = self.order[charts.spaced(len(self.order), _HEAT[0])], self._captions()
        names, cells = [captions[at] for at in rows], self.blocks[0][rows, : _HEAT[1]]
        if cells.shape != self.blocks[0].shape:
            note += f" It shows {len(cells)} items and {cells.shape[1]} units."
        row, unit = np.indices(cells.shape).reshape(2, -1)
        size = float(np.abs(cells).max()) or 1.0
        signed = {"range": "diverging", "domain": [-size, size], "domainMid": 0}
        shade = {"field": "v", "type": "quantitative", "legend": {"title": "activation"}}
        return {
            "description": f"{note} They are in the dendrogram's order.",
            "data": charts.records(
                name=[names[at] for at in row], unit=unit, v=cells.ravel().astype(float).round(4)
            ),
            "width": cells.shape[1] * int(np.clip(600 // cells.shape[1], 4, 24)),
            "height": 14 * len(cells),
            "mark": {"type": "rect", "aria": False},
            "encoding": {
                "x": {"field": "unit", "type": "ordinal"}
                | {"axis": {"labelAngle": 0, "labelOverlap": True, "labelSeparation": 6}},
                "y": {
                    "field": "name",
                    "type": "nominal",
                    "title": None,
                    "scale": {"domain": names},
                },
                "color": shade | {"scale": signed if cells.min() < 0 else {"range": "heatmap"}},
            },
        }


def _sides(places: NDArray[np.float64], names: list[str]) -> list[tuple[int, int] | None]:
    """On which side of each point its name covers nothing, if it does on any."""
    spans = np.ptp(places, axis=0)
    centres = places / np.where(spans > 0, spans, 1) * (_SIDE - 2 * _MARGIN) * [1, -1]
    boxes, found = [np.r_[centre, 2, 2] for centre in centres], list[tuple[int, int] | None]()
    for centre, name in zip(centres, names, strict=True):
        half, taken = min(_LONGEST, 6.2 * len(name)) / 2, np.array(boxes)
        found.append(None)
        for across, down in _SIDES:
            box = np.r_[centre + np.array([across * (6 + half), down * 10]), half, 5.5]
            if not (abs(taken[:, :2] - box[:2]) < taken[:, 2:] + box[2:]).all(axis=1).any():
                boxes.append(box)
                found[-1] = across, down
                break
    return found


def _components(squares: NDArray[np.float64]) -> tuple[NDArray[np.float64], list[float]]:
    """The items' places along the principal components, and each one's share of the variance.

    They follow from the squared distances alone (Gower, 1966). The farthest item is positive.
    """
    means = squares.mean(axis=0)
    powers, vectors = np.linalg.eigh((means + means[:, None] - means.mean() - squares) / 2)
    powers = np.where(powers > 1e-10 * powers[-1], powers, 0)[::-1]
    count = int(np.clip(np.count_nonzero(powers), 2, _COMPONENTS))
    places = vectors[:, ::-1][:, :count] * np.sqrt(powers[:count])
    places *= np.where(places[np.abs(places).argmax(axis=0), range(count)] < 0, -1, 1)
    return places + 0.0, (powers[:count] / (powers.sum() or 1)).tolist()
