"""Steering a car from pictures of the road, after Pomerleau's ALVINN (1989)."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hebblab.data import roads
from hebblab.experiments import charts
from hebblab.experiments.checks import at_least, at_most
from hebblab.experiments.definition import (
    Course,
    Files,
    Findings,
    Options,
    Seeds,
    experiment,
    scene,
    stepwise,
)
from hebblab.figures.scene import RunScene
from hebblab.plugin import Chart, Patterns
from hebblab.plugin.charts import pictures
from hebblab.studies.local import LocalRun

ROADS, METRES = 5, 400
CAR = 0.9
"""Half its width, in metres."""
Driver = Callable[[roads.Values], roads.Values]


class Steering(Options):
    seeds: Seeds = 5


@experiment("steering", "Steering from pictures of the road", Steering)
def conduct(options: Steering, files: Files) -> Course:
    """Pomerleau's network drove a van from a camera of 30 × 32 pixels, with a handful of hidden
    units and no model of roads. Small errors add up when a network drives, since each one changes
    what it sees next. Can one that has only copied a driver keep to roads that it has never seen?

    A network with 5 hidden units learns the angle of the wheels from 480 noisy, generated
    pictures, many of them taken from off course, with fresh noise in each epoch. Then it drives
    along five new winding roads of 400 m, steering once a metre. The road is 3.5 m wide, and the
    car 1.8 m.
    """
    params = {"hidden": [5], "activation": "tanh", "learning_rate": 0.002, "init_range": 0.01}
    base = {"rule": "mlp", "params": params, "data": {"dataset": "roads"}, "epochs": 30}
    (study,) = yield [{"base": base | {"input_noise": 1.0}, "seeds": options.seeds}]

    paths = np.array(
        (yield from stepwise(study.runs, lambda run: _driven(partial(_angles, scene(run)))))
    )
    straight = _driven(lambda pictures: np.zeros(len(pictures)))
    alike = np.mean([_smoothness(run.weights["W1"]) for run in study.runs])
    checks = [
        at_least(
            "new pictures: R² of the angle",
            study.scores("base", "test_r2").mean(),
            0.9,
            "textbook",
            "{:.3f}",
        ),
        at_least("drives that stay on the road", _stayed(paths), 1, "textbook"),
        at_most("the same, with the wheels held straight", _stayed(straight), 0, "theory"),
        at_least(
            "shapes in the hidden weights: correlation of neighbouring pixels",
            alike,
            0.5,
            "textbook",
            "{:.2f}",
        ),
    ]
    first, along = study.runs[0], np.arange(METRES)
    figures = {
        "roads": _views(first),
        "drives": charts.lines(
            "Five new roads",
            f"Seed 0 drives. At ±{roads.HALF_WIDTH - CAR:g} m a wheel would leave the road.",
            ("metres driven", "metres right of the middle"),
            {f"road {at}": (along, path) for at, path in enumerate(paths[0], 1)},
        ),
        "hidden_weights": first.figure("weight_images"),
    }
    notes = [
        "The roads are generated, and far plainer than real ones. ALVINN had a row of output units "
        "for the directions, where this network has one for the angle."
    ]
    return Findings(checks, figures, notes)


def _angles(network: RunScene, pictures: roads.Values) -> roads.Values:
    inputs = ((pictures - network.inputs.centres) / network.inputs.spreads).astype(np.float32)
    ((_, answer),) = network.predictions(Patterns(inputs, np.zeros((len(inputs), 0), np.float32)))
    return network.outputs.unscaled(answer.outputs)[:, 0]


def _driven(driver: Driver) -> roads.Values:
    """The car's offset at each metre of each road."""
    rng = np.random.RandomState(1)
    lengths, phases = rng.uniform(60, 250, (2, ROADS)), rng.uniform(0, 2 * np.pi, (2, ROADS))
    offset, heading, path = np.zeros(ROADS), np.zeros(ROADS), []
    for metre in range(METRES):
        bend = 0.012 * np.sin(2 * np.pi * metre / lengths + phases).sum(axis=0)
        angles = driver(roads.pictures(np.column_stack([offset, heading, bend]), rng))
        heading = heading + np.tan(np.radians(angles)) / roads.WHEELBASE - bend
        path.append(offset := offset + np.sin(heading))
    return np.transpose(path)


def _stayed(paths: roads.Values) -> float:
    return float((np.abs(paths).max(axis=-1) < roads.HALF_WIDTH - CAR).mean())


def _smoothness(weights: NDArray[Any]) -> float:
    """Random weights have 0."""
    images = weights.reshape(-1, *roads.SHAPE)
    return float(np.corrcoef(images[:, 1:].ravel(), images[:, :-1].ravel())[0, 1])


def _views(run: LocalRun) -> Chart:
    network = scene(run)
    assert network.test
    views = network.inputs.unscaled(network.test.data.inputs[:10])
    wanted = network.outputs.unscaled(network.test.data.targets[:10])[:, 0]
    pairs = zip(_angles(network, views), wanted, strict=True)
    captions = [f"{got:+z.0f}° ({right:+z.0f}°)" for got, right in pairs]
    note = "The network's angle to the right, and in brackets the driver's."
    return charts.titled(
        "New pictures", pictures(list(views.reshape(-1, *roads.SHAPE)), captions, note)
    )
