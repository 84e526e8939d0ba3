"""The built-in datasets of the classic experiments. All are made here from their descriptions."""

from collections.abc import Callable
from functools import partial
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from hebblab.data import bitmaps, roads
from hebblab.plugin import ColumnType, Declared, Table

_MONKS_RULES: dict[int, tuple[str, Callable[[tuple[int, ...]], bool]]] = {
    1: ("a1 = a2, or a5 = 1", lambda a: a[0] == a[1] or a[4] == 1),
    2: ("exactly two attributes are 1", lambda a: a.count(1) == 2),
    3: (
        "a5 = 3 and a4 = 1, or a5 ≠ 4 and a2 ≠ 3",
        lambda a: (a[4] == 3 and a[3] == 1) or (a[4] != 4 and a[1] != 3),
    ),
}
_ATTRIBUTES = "small medium big two_legs four_legs hair hooves mane feathers hunts runs flies swims"
ANIMALS = {
    "birds": {
        "dove": "small two_legs feathers flies",
        "hen": "small two_legs feathers",
        "duck": "small two_legs feathers swims",
        "goose": "small two_legs feathers flies swims",
        "owl": "small two_legs feathers hunts flies",
        "hawk": "small two_legs feathers hunts flies",
        "eagle": "medium two_legs feathers hunts flies",
    },
    "hunters": {
        "fox": "medium four_legs hair hunts",
        "dog": "medium four_legs hair runs",
        "wolf": "medium four_legs hair mane hunts runs",
        "cat": "small four_legs hair hunts",
        "tiger": "big four_legs hair hunts runs",
        "lion": "big four_legs hair mane hunts runs",
    },
    "grazers": {
        "horse": "big four_legs hair hooves mane runs",
        "zebra": "big four_legs hair hooves mane runs",
        "cow": "big four_legs hair hooves",
    },
}


def _table(columns: dict[str, object], declared: Declared) -> Table:
    arrays = [*map(np.asarray, columns.values())]
    types: dict[str, ColumnType] = {
        name: "category" if array.dtype.kind == "U" else "number"
        for name, array in zip(columns, arrays, strict=True)
    }
    cells = [a.tolist() if a.dtype.kind == "U" else a.astype(float) for a in arrays]
    return Table(cells, list(columns), types, declared=declared)


def _pixels(rows: NDArray[np.generic], shape: tuple[int, ...]) -> dict[str, object]:
    return dict(zip(bitmaps.pixel_names(*shape), rows.T, strict=True))


def _monks(problem: int) -> Table:
    words, rule = _MONKS_RULES[problem]
    robots = list(product(*(range(1, values + 1) for values in (3, 3, 2, 3, 4, 2))))
    columns = {f"a{at}": values for at, values in enumerate(np.array(robots, str).T, 1)}
    about = f"All 432 cases of MONK's problem {problem} (Thrun and others, 1991): {words}."
    labels = ["yes" if rule(robot) else "no" for robot in robots]
    return _table(columns | {"class": labels}, Declared(about, "class"))


def _animals() -> Table:
    traits = {name: own.split() for family in ANIMALS.values() for name, own in family.items()}
    columns = {one: [one in own for own in traits.values()] for one in _ATTRIBUTES.split()}
    about = "Sixteen animals by 13 attributes, after Ritter and Kohonen (1989)."
    declared = Declared(about, "animal", test=0, scale="none")
    return _table({**columns, "animal": list(traits)}, declared)


def _a_and_b() -> Table:
    clean = bitmaps.a_and_b()
    flips = np.array([np.isin(range(20), two) for two in combinations(range(20), 2)])
    copies = np.concatenate([bitmap.ravel() ^ flips for bitmap in clean.values()])
    about = "Every copy of an A and a b, in 5 × 4 pixels, that has two pixels wrong."
    columns = _pixels(copies, (5, 4)) | {"letter": np.repeat(list(clean), len(flips))}
    return _table(columns, Declared(about, "letter", scale="none", image=[5, 4]))


def circle_in_square(count: int) -> dict[str, object]:
    """Random points in the unit square, and whether each is in a circle of half its area."""
    x, y = np.random.RandomState(0).random_sample((count, 2)).round(4).T
    inside = (x - 0.5) ** 2 + (y - 0.5) ** 2 < 0.5 / np.pi
    return {"x": x, "y": y, "class": np.where(inside, "inside", "outside")}


def _circle() -> Table:
    about = "Points in a square, and whether each is in a circle of half its area."
    return _table(circle_in_square(2000), Declared(about, "class"))


def _roads() -> Table:
    pictures, angles = roads.examples(600)
    about = "Generated pictures of a road, of 30 × 32 pixels, and the angle to steer at in degrees."
    declared = Declared(about, "angle", image=list(roads.SHAPE))
    return _table(_pixels(pictures, roads.SHAPE) | {"angle": angles}, declared)


MAKERS: dict[str, Callable[[], Table]] = {
    **{f"monks_{problem}": partial(_monks, problem) for problem in _MONKS_RULES},
    "animals": _animals,
    "a_and_b": _a_and_b,
    "circle_in_square": _circle,
    "roads": _roads,
}
