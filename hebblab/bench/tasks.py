"""The benchmark's tasks. Whatever changes a task, the budget or a score raises `VERSION`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
lazy from sklearn.datasets import make_friedman1

from hebblab.data import bitmaps
from hebblab.plugin import Task

VERSION = 1

Part = Literal["train", "validation", "test"]
Draw = Callable[[np.random.RandomState], tuple[Any, Any]]
"""Makes some inputs, and the right answers. NumPy promises that this generator never changes."""
_PARTS: tuple[Part, ...] = ("train", "validation", "test")
_SPLIT = {"test": 0.25, "validation": 0.25}


@dataclass(frozen=True)
class Exercise:
    """A task. With `draw`, the training data are fixed and each seed has new held-out inputs.
    Without it, each seed splits a table."""

    measure: str
    """`accuracy` and `r2` are a run's own scores. The rest come from its predictions."""
    data: Callable[[], dict[str, Any]]
    draw: Draw | None = None

    def held_out(self, part: Part, seed: int) -> tuple[Any, Any]:
        assert self.draw is not None
        return self.draw(np.random.RandomState([_PARTS.index(part), seed]))


def _fixed() -> np.random.RandomState:
    return np.random.RandomState([_PARTS.index("train"), 0])


def _frame(inputs: NDArray[Any], **target: Any) -> dict[str, Any]:
    return {"dataset": {"file": {f"x{at}": x for at, x in enumerate(inputs.T)} | target}}


def _flipped(bits: NDArray[Any], share: float, rng: np.random.RandomState) -> NDArray[Any]:
    return np.asarray(bits ^ (rng.rand(*bits.shape) < share))


def _letters(count: int) -> NDArray[np.int64]:
    return np.array([*bitmaps.letters().values()][:count], np.int64).reshape(count, -1)


# Tables.


def _built_in(measure: str, name: str) -> Exercise:
    return Exercise(measure, lambda: {"dataset": name, **_SPLIT})


def _generated(measure: str, draw: Draw) -> Exercise:
    def data() -> dict[str, Any]:
        inputs, targets = draw(_fixed())
        return _frame(inputs, y=targets) | {"target": "y", **_SPLIT}

    return Exercise(measure, data)


def _disjunction(rng: np.random.RandomState) -> tuple[Any, Any]:
    """Whether any of the first 3 of 60 bits is on."""
    bits = (rng.rand(200, 60) < 0.2).astype(np.int64)
    return bits, np.where(bits[:, :3].any(axis=1), "yes", "no")


def _friedman(rng: np.random.RandomState) -> tuple[Any, Any]:
    inputs, values = make_friedman1(300, noise=1.0, random_state=rng)
    return inputs.round(4), values.round(4)


def _sinc(rng: np.random.RandomState) -> tuple[Any, Any]:
    x = rng.uniform(-3, 3, (200, 1))
    return x.round(4), (np.sinc(x[:, 0]) + rng.normal(0, 0.05, 200)).round(4)


# Clusters.


def _clusters(draw: Draw) -> Exercise:
    return Exercise("ami", lambda: _frame(draw(_fixed())[0]), draw)


def _projection(draw: Draw) -> Exercise:
    def rows(rng: np.random.RandomState) -> tuple[Any, Any]:
        return (inputs := draw(rng)[0]), inputs

    return Exercise("neighbours", lambda: _frame(draw(_fixed())[0]), rows)


def _blobs(counts: list[int], columns: int, rng: np.random.RandomState) -> tuple[Any, Any]:
    centres = np.random.RandomState(columns).uniform(-12, 12, (len(counts), columns))
    labels = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    return (centres[labels] + rng.normal(0, 1, (len(labels), columns))).round(4), labels


def _glyphs(rng: np.random.RandomState) -> tuple[Any, Any]:
    labels = rng.randint(6, size=180)
    return _flipped(_letters(6)[labels], 0.05, rng), labels


# Memories.


def _memory(stored: Callable[[], NDArray[np.int64]], noise: float) -> Exercise:
    def cues(rng: np.random.RandomState) -> tuple[Any, Any]:
        wanted = np.tile(stored(), (5, 1))
        return 2 * _flipped(wanted, noise, rng) - 1, 2 * wanted - 1

    return Exercise("bits", lambda: {"inputs": (2 * stored() - 1).tolist()}, cues)


def _random_bits(count: int, length: int = 100) -> NDArray[np.int64]:
    return np.random.RandomState(length).randint(2, size=(count, length)).astype(np.int64)


def _pairs(count: int) -> Exercise:
    keys, values = _random_bits(count, 60), 2 * _random_bits(count, 40) - 1

    def cues(rng: np.random.RandomState) -> tuple[Any, Any]:
        return 2 * _flipped(np.tile(keys, (5, 1)), 0.2, rng) - 1, np.tile(values, (5, 1))

    pairs = {"inputs": (2 * keys - 1).tolist(), "targets": values.tolist()}
    return Exercise("bits", lambda: pairs, cues)


# Sequences.


def _sequences(
    measure: str, make: Callable[[np.random.RandomState], list[Any]], n: int
) -> Exercise:
    def draw(rng: np.random.RandomState) -> tuple[Any, Any]:
        whole = [make(rng) for _ in range(n)]
        return [steps[:-1] for steps in whole], [step for steps in whole for step in steps[1:]]

    def data() -> dict[str, Any]:
        rng = _fixed()
        return {"sequences": [make(rng) for _ in range(n)]}

    return Exercise(measure, data, draw)


def _syllables(rng: np.random.RandomState) -> list[Any]:
    """Ba, dii and guuu in random order: a consonant fixes the vowels that follow."""
    return [letter for word in rng.choice(["ba", "dii", "guuu"], 15) for letter in str(word)]


def _temporal_xor(rng: np.random.RandomState) -> list[Any]:
    """Two random bits and then their XOR, again and again."""
    return [bit for a, b in rng.randint(2, size=(4, 2)).tolist() for bit in (a, b, a ^ b)]


def _wave(rng: np.random.RandomState) -> list[Any]:
    phases = rng.uniform(0, 2 * np.pi) + rng.uniform(0.6, 0.9) * np.arange(40)
    return list((0.5 + 0.4 * np.sin(phases)).round(4)[:, None].tolist())


TASKS: dict[Task, dict[str, Exercise]] = {
    "classification": {
        **{
            name: _built_in("accuracy", name) for name in ("iris", "wine", "breast_cancer", "moons")
        },
        "disjunction": _generated("accuracy", _disjunction),
    },
    "regression": {
        "diabetes": _built_in("r2", "diabetes"),
        "friedman": _generated("r2", _friedman),
        "sinc": _generated("r2", _sinc),
    },
    "clustering": {
        "blobs": _clusters(partial(_blobs, [40] * 5, 2)),
        "uneven": _clusters(partial(_blobs, [140, 40, 10, 10], 8)),
        "glyphs": _clusters(_glyphs),
    },
    "projection": {
        "flattened_blobs": _projection(partial(_blobs, [40] * 5, 8)),
        "flattened_glyphs": _projection(_glyphs),
    },
    "memory": {
        "light": _memory(partial(_random_bits, 10), 0.25),
        "crowded": _memory(partial(_random_bits, 25), 0.1),
        "letters": _memory(partial(_letters, 8), 0.1),
    },
    "association": {"few_pairs": _pairs(6), "many_pairs": _pairs(18)},
    "sequence": {
        "syllables": _sequences("symbols", _syllables, 10),
        "temporal_xor": _sequences("symbols", _temporal_xor, 40),
        "wave": _sequences("forecast", _wave, 10),
    },
}
