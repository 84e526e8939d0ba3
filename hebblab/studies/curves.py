"""Each condition's mean learning curve."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hebblab.comparing import require_recorded, thinned
from hebblab.errors import TooLarge
from hebblab.studies import statistics
from hebblab.studies.conditions import Condition, conditions_of, higher_is_better, notices_for
from hebblab.studies.records import Selection
from hebblab.validation import Input, Name

MOST_POINTS = 5_000_000
METHOD = (
    "The mean over the runs that succeeded, with a 95% t interval at each epoch. A run that "
    "stopped early counts with its last value from then on. `training` is how many had not stopped."
)


class Drawing(Input):
    metric: Name | None = None
    """A metric that is recorded each epoch. By default, `train_loss`."""
    points: int = Field(default=300, ge=2, le=10**9)
    """Thin each curve to at most this many epochs. Its ends and spikes are kept."""


def extremes(values: NDArray[np.float64], metric: str) -> dict[str, Any]:
    """A curve's last and best values, with their epochs."""
    if not len(values):
        return {"last": None, "best": None}
    signed = -values if higher_is_better(metric) else values
    best = int(np.where(np.isnan(signed), np.inf, signed).argmin())
    return {
        name: {"epoch": at + 1, "value": float(values[at])}
        for name, at in (("last", len(values) - 1), ("best", best))
    }


def mean_curves(selection: Selection, asked: Drawing) -> dict[str, Any]:
    conditions, metric = conditions_of(selection), asked.metric or "train_loss"
    lengths = [max((run.epoch for run in c.succeeded), default=0) for c in conditions]
    if sum(min(length, asked.points) for length in lengths) > MOST_POINTS:
        raise TooLarge("points", f"the curves pass {MOST_POINTS:,} points. Ask for fewer.")
    names = set[str]()
    curves = [
        _curve(selection, condition, metric, length, asked.points, names)
        for condition, length in zip(conditions, lengths, strict=True)
    ]
    require_recorded("metric", metric, names)
    notices = notices_for(conditions, metric)
    return {"metric": metric, "method": METHOD, "conditions": curves, "notices": notices}


@np.errstate(all="ignore")
def _curve(
    selection: Selection,
    condition: Condition,
    metric: str,
    length: int,
    points: int,
    names: set[str],
) -> dict[str, Any]:
    # Welford's update needs one run at a time, however many there are.
    n, mean, squares, training = 0, np.zeros(length), np.zeros(length), np.zeros(length, int)
    for _, metrics in selection.metrics([run.id for run in condition.succeeded]):
        names |= metrics.keys()
        if (own := metrics.get(metric)) is not None:
            values = np.concatenate([own, np.full(length - len(own), own[-1])])
            n, step = n + 1, values - mean
            mean += step / n
            squares += step * (values - mean)
            training[: len(own)] += 1
    mean = mean if n else mean[:0]
    kept, low, high = thinned([mean], points), None, None
    if n > 1:
        half = statistics.margin(np.sqrt(squares[kept] / (n - 1)), n, condition.overlap(metric))
        low, high = (mean[kept] - half).tolist(), (mean[kept] + half).tolist()
    return {
        "name": condition.name,
        "n": n,
        "loss": condition.loss,
        **condition.lost(),
        **extremes(mean, metric),
        "epoch": (kept + 1).tolist(),
        "mean": mean[kept].tolist(),
        "low": low,
        "high": high,
        "training": training[kept].tolist(),
    }
