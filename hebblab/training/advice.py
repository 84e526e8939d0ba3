"""Baum and Haussler's (1989) advice on how many patterns a network of some size needs."""

import math
from collections.abc import Mapping

from hebblab.plugin import State
from hebblab.training.plan import Plan

_USUAL_AIM = 0.9
_GAP = 0.05


def too_few_patterns(plan: Plan, state: State, scores: Mapping[str, float]) -> list[str]:
    """The bounds are so cautious that they are cited only where nothing better speaks for the run:
    if held-out accuracy lags well behind training, or an accuracy is aimed at with none held out.
    """
    rule, patterns, aim = plan.rule, plan.data.rows["train"], plan.spec.stop.accuracy
    if not rule.prunable or plan.data.problem.task != "classification":
        return []
    held_out = next((part for part in ("test", "validation") if part in plan.data.rows), None)
    aimed = aim is not None and aim < 1
    if not (_lags(scores, held_out, plan.data.rows[held_out]) if held_out else aimed):
        return []
    accuracy = aim if aim and aimed else _USUAL_AIM
    weights = sum(int((state[name] != 0).sum()) for name in rule.weights)
    units = sum({axes[0]: len(state[name]) for name, axes in rule.weights.items()}.values())
    needed = math.ceil(round(weights / (1 - accuracy), 6))
    enough = math.ceil(needed * max(1, math.log2(units / (1 - accuracy))))
    if patterns >= needed:
        return []
    return [
        f"{patterns:,} training patterns are few for {weights:,} weights. By Baum and Haussler's "
        f"bounds, an accuracy of {accuracy:g} on new patterns needs about {needed:,}, and "
        f"{enough:,} suffice. Use more data or fewer units, or try weight decay or input noise."
    ]


def _lags(scores: Mapping[str, float], part: str, rows: int) -> bool:
    """Whether a part's accuracy is well below that in training, beyond two standard errors."""
    found = scores[f"{part}_accuracy"]
    return found + 2 * math.sqrt(found * (1 - found) / rows) < scores["train_accuracy"] - _GAP
