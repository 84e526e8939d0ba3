"""Comparing conditions: their means, their paired differences, and the best of them."""

from collections.abc import Collection, Iterator
from itertools import combinations
from statistics import fmean
from typing import Any

from hebblab.comparing import differing
from hebblab.errors import BadInput, choices
from hebblab.studies import criteria, statistics
from hebblab.studies.best import best_of
from hebblab.studies.conditions import (
    Condition,
    conditions_of,
    notices_for,
)
from hebblab.studies.records import Selection
from hebblab.validation import Input, Name

MOST_PAIRED = 50
"""Past this many conditions, each is tested against one baseline, and not against every other."""
_USUAL = (
    "test_accuracy",
    "test_mse",
    "test_reward",
    "test_quantization_error",
    "validation_accuracy",
    "validation_mse",
    "quantization_error",
    "train_accuracy",
    "train_mse",
)


class Comparing(Input):
    metric: Name | None = None
    """A score. By default, test accuracy or whatever comes nearest to it."""
    baseline: str | None = None
    """Test each condition against this one alone."""
    criterion: Name | None = None
    """Also count the epochs to a level, such as `train_loss<=0.01`."""


def compare(selection: Selection, asked: Comparing) -> dict[str, Any]:
    conditions = conditions_of(selection)
    metric = _metric(conditions, asked.metric)
    rows = [_summarised(condition, metric) for condition in conditions]
    if asked.criterion:
        reached = criteria.epochs_to(selection, conditions, asked.criterion)
        rows = [row | {"criterion": own} for row, own in zip(rows, reached, strict=True)]
    pairs = [_tested(a, b, metric) for a, b in _pairs(conditions, asked.baseline)]
    for pair, adjusted in zip(pairs, statistics.holm([p["p"] for p in pairs]), strict=True):
        pair |= {"p_adjusted": adjusted, "verdict": pair["verdict"] or _verdict(pair, adjusted)}
    best, why_none = best_of(conditions, metric)
    notices = notices_for(conditions, metric, *criteria.metric_in(asked.criterion))
    return {
        "metric": metric,
        "method": _method(conditions, metric),
        "conditions": rows,
        "pairs": pairs,
        "best": best,
        "differences": differing([condition.settings for condition in conditions]),
        "notices": [*notices, *_losses(conditions, rows), *why_none],
    }


def _metric(conditions: list[Condition], asked: str | None) -> str:
    have = [
        {name for run in c.succeeded for name in run.summary} for c in conditions if c.succeeded
    ]
    if asked is None:
        return next(
            (name for name in _USUAL if have and all(name in h for h in have)), "train_loss"
        )
    waiting = any(condition.lost()["unfinished"] for condition in conditions)
    if have and not waiting and not any(asked in names for names in have):
        remedy = choices(asked, sorted(set().union(*have)))
        raise BadInput("metric", f"none of these runs has the score {asked!r}. {remedy}")
    return asked


def headline(scores: Collection[str]) -> str | None:
    """The one of a run's scores that says most."""
    return next((name for name in (*_USUAL, "train_loss") if name in scores), None)


def _summarised(condition: Condition, metric: str) -> dict[str, Any]:
    scores = condition.scores(metric)
    ended = [run for run in condition.runs if run.status in ("succeeded", "diverged")]
    cost = {
        field: fmean(getattr(run, field) for run in ended) if ended else None
        for field in ("epoch", "presentations", "train_seconds")
    }
    return {
        "name": condition.name,
        **statistics.estimate(list(scores.values()), condition.overlap(metric))._asdict(),
        **condition.lost(),
        "unscored": len(condition.succeeded) - len(scores),
        "loss": condition.loss,
        **cost,
    }


def _pairs(conditions: list[Condition], baseline: str | None) -> list[tuple[Condition, Condition]]:
    if baseline is None and len(conditions) <= MOST_PAIRED:
        return list(combinations(conditions, 2))
    named = {condition.name: condition for condition in conditions}
    if baseline is not None and baseline not in named:
        raise BadInput(
            "baseline", f"no condition is called {baseline!r}. {choices(baseline, named)}"
        )
    against = conditions[0] if baseline is None else named[baseline]
    return [(condition, against) for condition in conditions if condition is not against]


def _tested(a: Condition, b: Condition, metric: str) -> dict[str, Any]:
    first, second = a.scores(metric), b.scores(metric)
    cells, verdict = sorted(first.keys() & second.keys(), key=str), None
    tried = {(run.seed, run.fold) for run in (*a.runs, *b.runs)}
    lost = max(len(tried), a.planned, b.planned) - len(cells)
    if first and second and a.units(metric) != b.units(metric):
        cells, lost, verdict = [], 0, "not comparable: they measure different things"
    elif first and second and len(tried) == len(a.runs) + len(b.runs):
        lost, verdict = 0, "no seed in common: give both the same seeds, as a study does"
    overlap = max(a.overlap(metric), b.overlap(metric))
    result = statistics.paired([first[c] for c in cells], [second[c] for c in cells], overlap)
    return {"a": a.name, "b": b.name, **result._asdict(), "lost": lost, "verdict": verdict}


def _verdict(pair: dict[str, Any], p_adjusted: float | None) -> str:
    if pair["n"] < 2:
        return "one pair is too few to test" if pair["n"] else "no seed succeeded in both"
    higher = pair["a"] if pair["difference"] > 0 else pair["b"]
    if p_adjusted is None:
        return f"{higher} is higher by the same amount on every seed, so there is nothing to test"
    if pair["ci"] == (0, 0):
        return "equal on every seed"
    return f"{higher} is higher" if p_adjusted < 0.05 else "no detectable difference"


def _method(conditions: list[Condition], metric: str) -> str:
    changing = [bool(c.overlap(metric)) for c in conditions if len(c.succeeded) > 1]
    fixed = "s²/n, because any split is fixed, and the claims are about that split or world"
    corrected = (
        "Nadeau and Bengio's s² (1/n + n_test/n_train), because the split changes with the seed or "
        "fold"
    )
    if not any(changing):
        variance = fixed
    else:
        variance = corrected if all(changing) else f"{corrected}; where it is fixed, s²/n"
    tests = "95% t intervals, paired t tests on a − b, and Holm's correction."
    return f"{tests} The variance is {variance}."


def _losses(conditions: list[Condition], rows: list[dict[str, Any]]) -> Iterator[str]:
    reasons = ("diverged", "failed", "cancelled", "unfinished", "deleted", "unscored")
    totals = {reason: sum(row[reason] for row in rows) for reason in reasons}
    if counted := [f"{count:,} {reason}" for reason, count in totals.items() if count]:
        yield f"The means are over the runs that succeeded. Left out: {', '.join(counted)}."
    if len(conditions) > MOST_PAIRED:
        yield f"With over {MOST_PAIRED} conditions, each is tested against one `baseline` alone."
