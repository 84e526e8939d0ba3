"""The conformance checks, chosen by what a rule declares. They serve as pytest parameters:

@pytest.mark.parametrize("check", checks_for("winnow"), ids=str)
def test_conformance(check):
    check()
"""

import inspect
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from hebblab.conformance.checks import CHECKS
from hebblab.conformance.trials import Fault, Subject
from hebblab.registry import installed

__all__ = ["Check", "Fault", "checks_for"]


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
        kind, where = CHECKS[self.name], ""
        try:
            with threadpool_limits(1), np.errstate(all="ignore"):
                for shape in kind.shapes:
                    for trial in self.subject.trials(shape):
                        where = f"On {trial.sample.about}, "
                        kind.run(trial)
        except Fault as fault:
            raise Fault(f"{where or 'From the start, '}{fault} {kind.remedy}") from None
        except Exception as error:
            seen = f"{type(error).__name__}{self._place(error)}: {str(error).rstrip('.')}."
            if not where:
                raise Fault(f"It does not start: {seen} Mend that first.") from error
            raise Fault(f"{where}it raised {seen} {kind.remedy}") from error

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
    return [
        Check(check, Subject(registry, name, task, settings))
        for settings in (rule.variants if params is None else params)
        for task in rule.tasks
        for check, kind in CHECKS.items()
        if task in kind.tasks
    ]
