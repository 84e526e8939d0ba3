"""Expected and observed values, side by side."""

import math
from typing import Literal, SupportsFloat

from pydantic import BaseModel, ConfigDict

Basis = Literal["published", "second-hand", "reference", "theory", "textbook"]
BASES: dict[Basis, str] = {
    "published": "from the original study. Any margin, or share of the seeds, is ours",
    "second-hand": "often quoted, but not checked against the original study",
    "reference": "what a separate NumPy program got by the same method",
    "theory": "follows from the mathematics",
    "textbook": "a claim that courses and textbooks make. The threshold is ours",
}
"""Where an expectation comes from."""
PERCENT = "{:.1%}"


class Check(BaseModel):
    """One expectation, and what this run found."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    name: str
    expected: str
    observed: str
    holds: bool
    basis: Basis
    value: float | None = None
    """What was observed, if that is one number."""

    @property
    def verdict(self) -> str:
        if self.holds:
            return "holds"
        return "differs" if self.basis in ("reference", "theory") else "does not replicate"


def near(
    name: str,
    observed: SupportsFloat,
    expected: float,
    within: float,
    basis: Basis,
    form: str = PERCENT,
) -> Check:
    """`form` shows a number, as `"{:.3f}"` or `"{:.0f} epochs"` does."""
    wanted = f"{form.format(expected)} ± {form.format(within)}"
    holds = abs(float(observed) - expected) <= within * (1 + 1e-9)
    return _of_number(name, observed, wanted, holds, basis, form)


def at_least(
    name: str, observed: SupportsFloat, least: float, basis: Basis, form: str = PERCENT
) -> Check:
    wanted = form.format(least) if (least, form) == (1, PERCENT) else f"≥ {form.format(least)}"
    return _of_number(name, observed, wanted, float(observed) >= least, basis, form)


def at_most(
    name: str, observed: SupportsFloat, most: float, basis: Basis, form: str = PERCENT
) -> Check:
    wanted = f"≤ {form.format(most)}" if most else form.format(most)
    return _of_number(name, observed, wanted, float(observed) <= most, basis, form)


def claim(name: str, expected: str, observed: str, holds: object, basis: Basis) -> Check:
    """An expectation that is not one number."""
    return Check(name=name, expected=expected, observed=observed, holds=bool(holds), basis=basis)


def _of_number(
    name: str, observed: SupportsFloat, expected: str, holds: bool, basis: Basis, form: str
) -> Check:
    if not math.isfinite(value := float(observed)):
        return claim(name, expected, "no value", False, basis)
    return claim(name, expected, form.format(value), holds, basis).model_copy(
        update={"value": value}
    )
