"""How many epochs runs take to reach a level."""

import re
from statistics import median
from typing import Any

from hebblab.comparing import require_recorded
from hebblab.errors import BadInput
from hebblab.studies import statistics
from hebblab.studies.conditions import Condition
from hebblab.studies.records import Selection
from hebblab.validation import COMPARISONS

_CRITERION = re.compile(r"\s*(\w+)\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*")


def metric_in(criterion: str | None) -> list[str]:
    return [match[1]] if (match := _CRITERION.fullmatch(criterion or "")) else []


def epochs_to(selection: Selection, conditions: list[Condition], criterion: str) -> list[Any]:
    """For each condition, over its runs that succeeded or diverged."""
    if not (match := _CRITERION.fullmatch(criterion)):
        raise BadInput("criterion", f"cannot read {criterion!r}. Write it as train_loss<=0.01.")
    metric, meets, level = match[1], COMPARISONS[match[2]], float(match[3])
    ended = [[r.id for r in c.runs if r.status in ("succeeded", "diverged")] for c in conditions]
    firsts: dict[str, int | None] = {}
    names = set[str]()
    for run_id, metrics in selection.metrics([run_id for ids in ended for run_id in ids]):
        names |= metrics.keys()
        if metric in metrics:
            met = meets(metrics[metric], level)
            firsts[run_id] = int(met.argmax()) + 1 if met.any() else None
    require_recorded("criterion", metric, names)
    results = []
    for condition, ids in zip(conditions, ended, strict=True):
        own = [firsts[run_id] for run_id in ids if run_id in firsts]
        epochs = [epoch for epoch in own if epoch]
        estimate = statistics.estimate(epochs, condition.overlap(metric))
        results.append(
            {
                "reached": len(epochs),
                "never": len(own) - len(epochs),
                "share_never": 1 - len(epochs) / len(own) if own else None,
                "median": median(epochs) if epochs else None,
                "mean": estimate.mean,
                "ci": estimate.ci,
            }
        )
    return results
