"""The conformance checks, chosen by what a rule declares. They serve as pytest parameters:

@pytest.mark.parametrize("check", checks_for("winnow"), ids=str)
def test_conformance(check):
    check()
"""

import inspect
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from hebblab.conformance.catalogue import CHECKS
from hebblab.conformance.samples import Shape
from hebblab.conformance.trials import Fault, Subject, outputs
from hebblab.registry import installed
from hebblab.validation import parse

__all__ = ["Check", "Fault", "checks_for"]

_LEVELS = "Here off and on are `self.problem.levels`, for the targets and for your outputs."


@dataclass(frozen=True)
class Check:
    """One named check of a rule, for one task and one set of settings. Call it to run it."""

    name: str
    subject: Subject

    @property
    def case(self) -> str:
        """The task and the settings."""
        settings = (f"{name}={value}" for name, value in self.subject.params.items())
        return ",".join([self.subject.task, *settings]).replace(" ", "")

    def __str__(self) -> str:
        return f"{self.subject.name}-{self.case}-{self.name}"

    def __call__(self) -> None:
        """Raise `Fault`, an `AssertionError` that says what to change, if the rule fails."""
        kind = CHECKS[self.name]
        with threadpool_limits(1), np.errstate(all="ignore"):
            for shape in kind.shapes:
                with self._explained("Before any training,", "Mend that first."):
                    trials = self.subject.trials(shape)
                for trial in trials:
                    remedy = kind.remedy
                    if (targets := trial.sample.targets) != trials[0].sample.targets:
                        remedy = _LEVELS if targets == "units" and self.name == "learns" else remedy
                        remedy += f" Or leave {targets!r} out of its `target_kinds`."
                    with self._explained(f"On {trial.sample.about},", remedy):
                        kind.run(trial)

    @contextmanager
    def _explained(self, where: str, remedy: str) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            raise Fault(f"{where} {fault} {remedy}") from None
        except Exception as error:
            seen = f"{type(error).__name__}{self._place(error)}: {str(error).rstrip('.')}."
            if not self._works_as_a_rule():
                where, remedy = "On ordinary data,", "Mend that first."
            raise Fault(f"{where} it raised {seen} {remedy}") from error

    def _works_as_a_rule(self) -> bool:
        """Otherwise an error says nothing about this check, and its remedy would mislead."""
        try:
            loop = self.subject.trials(Shape())[0].trained()
            outputs(loop.rule, loop.state, loop.data)
            loop.rule.shapes(1, 1)
        except Exception:
            return False
        return True

    def _place(self, error: Exception) -> str:
        """The last line that ran in the rule's own file."""
        file = inspect.getfile(self.subject.kind)
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        return "".join(f" at {Path(file).name}:{f.lineno}, in `{f.name}`" for f in frames[-1:])


def checks_for(
    name: str,
    *,
    params: Iterable[Mapping[str, Any]] | None = None,
    plugins_dir: str | Path | None = None,
) -> list[Check]:
    """The checks that apply to an installed rule, for each task and each of its `variants`.

    `params` gives other sets of settings to check in place of those.
    """
    registry = installed(Path(plugins_dir) if plugins_dir else None)
    rule = registry[name].rule
    cases = rule.variants if params is None else [*params]
    for settings in cases:
        parse(rule.Params, settings, "params")
    return [
        Check(check, Subject(registry, name, task, settings))
        for settings in cases
        for task in rule.tasks
        for check, kind in CHECKS.items()
        if task in kind.tasks
    ]
