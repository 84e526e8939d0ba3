"""Runs side by side, as the client sees them."""

from dataclasses import dataclass, field
from typing import Any

from hebblab.client.run import Run
from hebblab.client.text import table


@dataclass(frozen=True)
class Comparison:
    """Printing it gives a table."""

    metric: str
    runs: list[Run]
    differences: dict[str, list[Any]]
    curves: dict[str, dict[str, Any]] = field(repr=False)
    notices: list[str]

    def rows(self) -> list[list[Any]]:
        """A row for each field, setting that differs, and score; and a column for each run."""
        summaries = [run.summary for run in self.runs]
        scores = sorted({name for summary in summaries for name in summary})
        fields = ("name", "status", "epoch", "presentations", "train_seconds")
        bests = [self.curves[run.id]["best"] for run in self.runs]
        return [
            ["id", *(run.id for run in self.runs)],
            *([name, *(run.fields[name] for run in self.runs)] for name in fields),
            *([path, *values] for path, values in self.differences.items()),
            *([name, *(summary.get(name) for summary in summaries)] for name in scores),
            [f"best {self.metric}", *(best and float(best["value"]) for best in bests)],
            ["at epoch", *(best and best["epoch"] for best in bests)],
        ]

    def __str__(self) -> str:
        return "\n".join([table(self.rows()), *self.notices])
