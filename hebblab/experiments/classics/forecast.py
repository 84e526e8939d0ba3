"""Forecasting a series from a tapped delay line."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.errors import BadInput, choices
from hebblab.experiments import charts
from hebblab.experiments.checks import claim
from hebblab.experiments.definition import (
    Course,
    Files,
    Findings,
    Given,
    Options,
    Seeds,
    Sheet,
    Spec,
    Wanted,
    experiment,
    scene,
)
from hebblab.studies.local import LocalRun
from hebblab.validation import Name

CONDITIONS = {
    "linear unit": {"rule": "widrow_hoff"},
    "hidden layer": {"rule": "mlp", "params": {"hidden": [8], "activation": "relu"}},
}
FEWEST_ROWS, MOST_ROWS = 50, 100_000


class Forecast(Options):
    seeds: Seeds = 5
    window: int = Field(default=12, ge=1, le=100)
    """How many past values the network sees."""
    column: Name | None = None
    """The column of your series to forecast. By default, its last column of numbers."""


@experiment(
    "forecast",
    "Forecasting from a delay line",
    Forecast,
    series=Wanted(
        "A table with a row for each step, such as the monthly sunspot numbers from SILSO at the "
        "Royal Observatory of Belgium. Without it, the series is Mackey and Glass's.",
        required=False,
    ),
)
def conduct(options: Forecast, files: Files) -> Course:
    """A delay line turns the recent past into a pattern, so that any network can learn to predict
    the next value. Its curve will look convincing, but so does that of simply repeating the last
    value. Does the network beat that, on data that come after all that it has learnt from?

    A linear unit, and a network with 8 hidden units, learn from the first 70% of the series, and
    stop when they no longer improve on the next 10%. They are tested on the last fifth, where each
    forecast is one step ahead, from the true values before it.
    """
    if given := files.get("series"):
        data, rows = _chosen(given, options), given.table.rows
    else:
        data, rows = {"dataset": _mackey_glass(), "target": "x", "time": True}, 1000
    held = {"validation": 0.1, "test": 0.2}
    base = {
        "data": data | {"features": [data["target"]], "window": options.window} | held,
        "stop": {"patience": 20},
        "epochs": min(200, 1_000_000 // rows),
    }
    (study,) = yield [{"base": base, "conditions": CONDITIONS, "seeds": options.seeds}]

    shares = {name: np.array([*map(_share, study.of(name))]) for name in CONDITIONS}
    checks = [
        claim(
            f"{name}: squared error, as a share of the last value's",
            "under 100%",
            f"{own.mean():.1%}" if np.isfinite(own.mean()) else "no value",
            own.mean() < 1,
            "textbook",
        )
        for name, own in shares.items()
    ]
    true, _, forecast = (one[:100] for one in _later(study.of("hidden layer")[0]))
    steps = np.arange(1, len(true) + 1)
    figures = {
        "forecast": charts.lines(
            "Forecasts on later data",
            "The start of the last fifth, and the hidden layer from seed 0.",
            ("step", str(data["target"])),
            {"true": (steps, true), "network": (steps, forecast)},
        ),
        "errors": charts.dots(
            "Against repeating the last value",
            "A dot for each seed.",
            "squared error, as a share of the last value's",
            shares,
            {"last value": [1] * len(shares)},
        ),
    }
    return Findings(checks, figures)


def _mackey_glass() -> Sheet:
    """dx/dt = 0.2 x(t − 17) / (1 + x(t − 17)¹⁰) − 0.1 x, by Euler's method in steps of 0.1."""
    x = [1.2] * 171
    for _ in range(64_000):
        # Chaos would magnify the last bit of `pow`, which differs between systems.
        square = x[-171] * x[-171]
        tenth = square * square * square * square * square
        x.append(x[-1] + 0.1 * (0.2 * x[-171] / (1 + tenth) - 0.1 * x[-1]))
    return Sheet("mackey-glass", {"x": np.round(x[::60][-1000:], 4)})


def _chosen(given: Given, options: Forecast) -> Spec:
    columns, rows = given.table.columns, given.table.rows
    if not FEWEST_ROWS + options.window <= rows <= MOST_ROWS:
        remedy = f"Give from {FEWEST_ROWS + options.window} to {MOST_ROWS:,}."
        raise BadInput("files.series", f"has {rows:,} rows. {remedy}")
    numbers = [c.name for c in columns if c.type == "number" and not c.aside]
    if not numbers:
        raise BadInput("files.series", "has no column of numbers. Give one to forecast.")
    if (target := options.column or numbers[-1]) not in numbers:
        fault = f"the series has no column of numbers called {target!r}."
        raise BadInput("options.column", f"{fault} {choices(target, numbers)}")
    if len(given.table.named[target].categories.labels) < 3:
        fault = f"{target!r} has under three different values."
        raise BadInput("options.column", f"{fault} Choose a column of amounts.")
    dates = next((c.name for c in columns if c.type == "date"), True)
    return {"dataset": given.name, "target": target, "time": dates, "task": "regression"}


def _later(run: LocalRun) -> tuple[NDArray[np.float64], ...]:
    """On the held-out rows: the true values, the values before them, and the forecasts."""
    network = scene(run)
    assert network.test
    rows = network.test.data
    outputs = np.concatenate([answer.outputs for _, answer in network.predictions(rows)])
    true, forecast = (network.outputs.unscaled(one)[:, 0] for one in (rows.targets, outputs))
    return true, network.inputs.unscaled(rows.inputs)[:, -1], forecast


def _share(run: LocalRun) -> float:
    true, last, forecast = _later(run)
    if not np.ptp(true):  # the last value then has no error but rounding
        return np.nan
    return float(((forecast - true) ** 2).mean() / ((last - true) ** 2).mean())
