"""The datasets that every lab has, with no upload and no network."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.data import bitmaps, classics, grammar, sklearn_tables
from hebblab.plugin import ColumnType, Declared, Table, hookimpl

_GATES = {
    "and": [0, 0, 0, 1],
    "or": [0, 1, 1, 1],
    "xor": [0, 1, 1, 0],
    "nand": [1, 1, 1, 0],
    "nor": [1, 0, 0, 0],
    "xnor": [1, 0, 0, 1],
}


def _dataset(names: list[str], features: Any, target: Sequence[Any], declared: Declared) -> Table:
    name = str(declared.target or declared.symbols)
    types: dict[str, ColumnType] = dict.fromkeys(names, "number")
    types[name] = "category" if isinstance(target[0], str) else "number"
    return Table([*np.transpose(features), target], [*names, name], types, declared=declared)


def _gate(name: str) -> Table:
    declared = Declared(f"The truth table of {name.upper()}.", "y", test=0, scale="none")
    return _dataset(["x1", "x2"], [[0, 0], [0, 1], [1, 0], [1, 1]], _GATES[name], declared)


def _plane(
    about: str, labels: str, count: int, noise: float, curve: Callable[[int, float], complex]
) -> Table:
    """Points scattered about a curve for each class, which runs as `t` goes from 0 to 1."""
    # NumPy promises that this generator's numbers never change, and rounding hides libm's last bit.
    scatter = np.random.RandomState(0).normal(0, noise, (len(labels) * count, 2))
    points = np.array([curve(k, i / (count - 1)) for k in range(len(labels)) for i in range(count)])
    features = np.round(np.column_stack([points.real, points.imag]) + scatter, 4)
    target = [label for label in labels for _ in range(count)]
    return _dataset(["x", "y"], features, target, Declared(about, "class"))


def _turned(turns: float) -> complex:
    return complex(math.cos(math.tau * turns), math.sin(math.tau * turns))


def _cloud(k: int, t: float) -> complex:
    return 2 * _turned(k / 3 + 1 / 4)


def _moon(k: int, t: float) -> complex:
    return 1 + 0.5j - _turned(t / 2) if k else _turned(t / 2)


def _spiral(k: int, t: float) -> complex:
    return (0.2 + 0.8 * t) * _turned(1.5 * t + k / 2)


def _bitmaps(about: str, target: str, drawn: Callable[[], Mapping[str, NDArray[Any]]]) -> Table:
    images = drawn()
    pixels = np.array(list(images.values()))
    _, height, width = pixels.shape
    names = bitmaps.pixel_names(height, width)
    declared = Declared(about, target, test=0, scale="none", image=[height, width])
    return _dataset(names, pixels.reshape(len(images), -1), list(images), declared)


def _sentences() -> Table:
    words = [word for sentence in grammar.sentences() for word in sentence]
    about = "10,000 sentences of two or three words from Elman's (1990) grammar, run together."
    return _dataset([], np.zeros((len(words), 0)), words, Declared(about, test=0, symbols="word"))


def _bundled(name: str, declared: Declared) -> Table:
    return _dataset(*sklearn_tables.read(name), declared)


_MAKERS: dict[str, Callable[[], Table]] = {
    **{name: partial(_gate, name) for name in _GATES},
    "clouds": partial(_plane, "Three round clouds that lines can part.", "abc", 100, 0.5, _cloud),
    "moons": partial(_plane, "Two interlocking half circles.", "ab", 150, 0.1, _moon),
    "spirals": partial(_plane, "Two spirals of one and a half turns.", "ab", 200, 0.02, _spiral),
    "letters": partial(_bitmaps, "The 26 capitals, in 7 × 5 pixels.", "letter", bitmaps.letters),
    "pictures": partial(_bitmaps, "Six pictures of 20 × 20 pixels.", "picture", bitmaps.pictures),
    "elman_sentences": _sentences,
    **classics.MAKERS,
    "iris": partial(
        _bundled, "iris", Declared("Fisher's and Anderson's irises, in cm.", "species")
    ),
    "wine": partial(
        _bundled, "wine", Declared("The chemistry of wines of three cultivars (UCI).", "cultivar")
    ),
    "breast_cancer": partial(
        _bundled, "breast_cancer", Declared("Wisconsin breast tumours' nuclei (UCI).", "diagnosis")
    ),
    "digits": partial(
        _bundled,
        "digits",
        Declared(
            "Handwritten digits in 8 × 8 pixels (UCI).",
            "digit",
            task="classification",
            scale="minmax",
            image=[8, 8],
        ),
    ),
    "diabetes": partial(
        _bundled,
        "diabetes",
        Declared("The progress of diabetes in a year (Efron and others, 2004).", "progression"),
    ),
}


@hookimpl
def hebblab_datasets() -> Mapping[str, Callable[[], Table]]:
    return _MAKERS
