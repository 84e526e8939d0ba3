"""A signal and its recogniser evolve together. No rule changes its own data, so it is done here."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.experiments import charts
from hebblab.experiments.checks import at_least, at_most, near
from hebblab.experiments.definition import (
    Course,
    Files,
    Findings,
    Options,
    Seeds,
    experiment,
    stepwise,
)
from hebblab.plugin import Chart, Floats
from hebblab.plugin.charts import records

SIDE, RETINA, COLOURS, HIDDEN, DISTRACTORS = 3, 5, 3, 6, 24
_INPUTS, _SHUFFLES, _SHOWN = RETINA * RETINA * COLOURS, 200, 10

_GRID = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)
POSES = np.array([np.rot90(grid, k).ravel() for grid in (_GRID, _GRID.T) for k in range(4)])
"""The order of the pixels in each of the eight ways to turn and mirror a signal."""
_PLACES = [(row, column) for row in range(3) for column in range(3)]
VIEWS = {
    "a fixed view": (POSES[:1], [(1, 1)]),
    "turned and mirrored": (POSES, [(1, 1)]),
    "shifted too": (POSES, _PLACES),
}


class Signalling(Options):
    seeds: Seeds = 10
    generations: int = Field(3000, ge=1, le=10_000)
    """In each, the recogniser and then the signal try one mutation."""


@experiment("symmetry", "Why signals evolve to be symmetric", Signalling)
def conduct(options: Signalling, files: Files) -> Course:
    """Flowers and butterflies' wings are often symmetric. Enquist and Arak (1994) argued that this
    need not advertise good genes: a signal that must be known from any angle is easier to know if
    it looks the same from all of them. Bullock and Cliff (1997) replied that the model's signals
    were merely uniform. Which happens?

    A signal of 3 × 3 coloured pixels falls on a retina of 5 × 5. A network with six hidden units
    must answer it, and none of 24 random distractors. The two take turns to try a mutation, and
    keep it unless the signal, in its worst view, then stands out less. It is seen in one view; or
    turned and mirrored; or shifted too. Symmetry is the signal's mean correlation with its seven
    other poses. Uniform colour scores well on that, so the same is measured on shuffled pixels.
    """
    signals = {}
    for name, views in VIEWS.items():
        evolved = partial(_evolved, _seen(*views), options.generations)
        signals[name] = np.array((yield from stepwise(range(options.seeds), evolved)))
    whole = {name: np.array([*map(symmetry, own)]) for name, own in signals.items()}
    plain = {name: np.array([*map(shuffled, own)]) for name, own in signals.items()}
    gains = {name: whole[name] - plain[name] for name in VIEWS}
    fixed, turned, shifted = (gain.mean() for gain in gains.values())
    even, form = plain["shifted too"].mean(), "{:.2f}"
    checks = [
        near("a fixed view: symmetry above shuffled", fixed, 0, 0.15, "reference", form),
        near("turned and mirrored: symmetry above shuffled", turned, 0.73, 0.2, "reference", form),
        at_most("shifted too: symmetry above shuffled", shifted, 0.15, "reference", form),
        at_least("shifted too: uniformity, as shuffled symmetry", even, 0.7, "reference", form),
    ]
    means = {"mean with pixels shuffled": [float(own.mean()) for own in plain.values()]}
    figures = {
        "signals": charts.titled("The signals that evolved", _sheet(signals)),
        "symmetry": charts.dots(
            "Symmetry", "A dot for each seed.", "symmetry", whole, means, percent=False
        ),
    }
    notes = [
        "A signal whose corners and edges happen to share a colour gains little on its shuffled "
        "pixels, however symmetric it is. So the size of the gain depends on the measure.",
        "A signal that evolves is no dataset, so this experiment has no studies to open.",
    ]
    return Findings(checks, figures, notes)


def _sheet(signals: dict[str, Floats]) -> Chart:
    pixels = np.array([own[:_SHOWN] for own in signals.values()])
    view, seed, pixel = np.indices(pixels.shape[:3]).reshape(3, -1)
    levels = (255 * pixels.reshape(-1, COLOURS)).round().astype(int).tolist()
    place = {"type": "ordinal", "axis": None}
    return {
        "data": records(
            view=np.array([*signals])[view],
            seed=seed,
            x=pixel % SIDE,
            y=pixel // SIDE,
            colour=[f"#{bytes(level).hex()}" for level in levels],
        ),
        "facet": {
            "row": {"field": "view", "title": None, "sort": [*signals]}
            | {"header": {"labelAngle": 0, "labelAlign": "left"}},
            "column": {"field": "seed", "type": "ordinal"},
        },
        "spacing": 8,
        "spec": {
            "width": 48,
            "height": 48,
            "mark": {"type": "rect", "style": "outlined", "strokeWidth": 0.3},
            "encoding": {
                "x": {"field": "x", **place},
                "y": {"field": "y", **place},
                "fill": {"field": "colour", "type": "nominal", "scale": None},
            },
        },
    }


def symmetry(signal: Floats) -> float:
    """Its mean correlation with its other poses. It has a row of colours for each pixel."""
    return 1 - float(np.square(signal[POSES[1:]] - signal).mean() / max(2 * signal.var(), 1e-12))


def shuffled(signal: Floats) -> float:
    """The symmetry that its colours would have in any order."""
    rng = np.random.default_rng(0)
    return float(np.mean([symmetry(rng.permutation(signal)) for _ in range(_SHUFFLES)]))


def _seen(poses: NDArray[np.int64], places: list[tuple[int, int]]) -> NDArray[np.int64]:
    """For each of a signal's values, the input that it falls on in each view."""
    retina = np.arange(_INPUTS).reshape(RETINA, RETINA, COLOURS)
    patches = [retina[r : r + SIDE, c : c + SIDE].reshape(-1, COLOURS) for r, c in places]
    return np.array([patch[pose].ravel() for patch in patches for pose in poses]).T


def _evolved(seen: NDArray[np.int64], generations: int, seed: int) -> Floats:
    rng = np.random.default_rng(seed)
    patterns = rng.random((1 + DISTRACTORS, len(seen)), np.float32)
    # A row for each hidden unit: its weights from the inputs, its bias, and its weight onwards.
    net = rng.uniform(-0.3, 0.3, (HIDDEN, _INPUTS + 2)).astype(np.float32)

    def answers(net: Floats, patterns: Floats) -> Floats:
        """The output's net input, for each pattern in each view. An output would saturate."""
        hidden = np.tanh((patterns - 0.5) @ net[:, seen] + net[:, -2, None, None])
        return np.reshape(net[:, -1] @ hidden.reshape(HIDDEN, -1), (len(patterns), -1))

    def margin(answered: Floats) -> float:
        return float(answered[0].min() - answered[1:].max(axis=1).mean())

    def mutated(array: Floats, size: float) -> Floats:
        noise = size * rng.standard_normal(array.shape, np.float32)
        return array + noise * (rng.random(array.shape) < 0.1)

    now = answers(net, patterns)
    for _ in range(generations):
        then = answers(child := mutated(net, 0.2).clip(-1, 1), patterns)
        if margin(then) >= margin(now):
            net, now = child, then
        answer = answers(net, signal := mutated(patterns[:1], 0.2).clip(0, 1))
        if answer.min() >= now[0].min():
            patterns[:1], now[:1] = signal, answer
    return patterns[:1].reshape(-1, COLOURS)
