"""Naming the best condition on validation data, and reporting it on test data."""

import math
from statistics import fmean
from typing import Any

from hebblab.studies import statistics
from hebblab.studies.conditions import Condition, higher_is_better, is_loss


def best_of(conditions: list[Condition], metric: str) -> tuple[dict[str, Any] | None, list[str]]:
    """The best, or a notice of why none is named."""
    scored = [condition for condition in conditions if condition.succeeded]
    if len(conditions) < 2 or not scored:
        return None, []
    asked = metric.removeprefix("test_").removeprefix("train_").removeprefix("validation_")
    for kind in (*[asked] * (not is_loss(metric)), "accuracy", "mse", "quantization_error"):
        if all(condition.scores(f"validation_{kind}") for condition in scored):
            break
    else:
        return None, ["No condition is named best, because that needs `data.validation` in each."]
    problems = {
        (run.provenance["data_hash"], repr(run.settings.get("data.target")), condition.units(kind))
        for condition in scored
        for run in condition.succeeded[:1]
    }
    if len(problems) > 1:
        return None, ["No condition is named best, because their data, targets or units differ."]
    chosen_on, reported = f"validation_{kind}", f"test_{kind}"
    sign = 1 if higher_is_better(kind) else -1

    def standing(condition: Condition) -> tuple[float, float]:
        # A mean over the survivors would flatter a condition that often diverges.
        scores, lost = condition.scores(chosen_on), condition.lost()
        broken = lost["diverged"] + lost["failed"]
        return -broken / (broken + len(scores)), sign * fmean(scores.values())

    best, *rest = sorted(scored, key=standing, reverse=True)
    top, overlap = standing(best), best.overlap(reported)
    tests = (
        _nested(scored, chosen_on, reported, sign) if overlap else best.scores(reported).values()
    )
    return {
        "name": best.name,
        "tied_with": [
            other.name
            for other in rest
            if all(map(math.isclose, standing(other), top, strict=True))
        ],
        "chosen_on": chosen_on,
        "validation": sign * top[1],
        "metric": reported,
        "nested": bool(overlap),
        **statistics.estimate(list(tests), overlap)._asdict(),
    }, []


def _nested(conditions: list[Condition], chosen_on: str, reported: str, sign: int) -> list[float]:
    """For each seed and fold, the test score of whichever did best on its own validation rows.

    One seed's test rows are another's validation rows, so the overall winner was in part chosen on
    them, and its own test score would be too high.
    """
    entries: dict[object, list[tuple[float, float]]] = {}
    for condition in conditions:
        validation, test = condition.scores(chosen_on), condition.scores(reported)
        for cell in validation.keys() & test.keys():
            entries.setdefault(cell, []).append((sign * validation[cell], test[cell]))
    tops = [(max(own)[0], own) for _, own in sorted(entries.items(), key=lambda item: str(item[0]))]
    return [fmean(test for validation, test in own if validation == top) for top, own in tops]
