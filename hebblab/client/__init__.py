"""The Python client for a lab's HTTP API."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, Self

from hebblab.client.accounts import Accounts
from hebblab.client.comparison import Comparison
from hebblab.client.connection import Connection, ServerError, path_of
from hebblab.client.datasets import Datasets
from hebblab.client.experiments import Experiment, Experiments
from hebblab.client.run import Run
from hebblab.client.study import Chosen, Study
from hebblab.client.work import Analysis

__all__ = ["Analysis", "Chosen", "Client", "Comparison", "Run", "ServerError", "Study"]


def _ids(runs: Iterable[Run | str]) -> str:
    return ",".join(run.id if isinstance(run, Run) else run for run in runs)


class Client(Accounts, Datasets, Experiments):
    """A lab, by default the one in HEBBLAB_URL and HEBBLAB_TOKEN, or else this machine's own.

    Whatever the lab refuses raises `ServerError`, with the lab's message.
    """

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self.connection = Connection(url, token)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.connection.close()

    def submit(self, spec: Mapping[str, Any], wait: float = 0) -> Run:
        """Queue a run, and return it when it ends or `wait` seconds have passed.

        A `Path`, a frame or an array in place of a dataset is uploaded, unless it has been before.
        """
        return Run(self.connection, self.connection.submit("/runs", self.with_uploads(spec), wait))

    def train(self, spec: Mapping[str, Any]) -> Run:
        """Queue a run, and wait for it to end."""
        return self.submit(spec, wait=30).wait()

    def run(self, run_id: str) -> Run:
        return Run(self.connection, self.connection.json("GET", path_of("runs", run_id)))

    def runs(self, limit: int | None = None, **search: Any) -> Iterator[Run]:
        """Runs, newest first. `search` takes the API's filters, and `sort`."""
        found = self.connection.items("/runs", limit=min(limit or 1000, 1000), **search)
        return (Run(self.connection, fields) for fields in islice(found, limit))

    def submit_study(self, spec: Mapping[str, Any], wait: float = 0) -> Study:
        """Queue a study, and return it when it ends or `wait` seconds have passed."""
        fields = self.connection.submit("/studies", self.with_uploads(spec), wait)
        return Study(self.connection, fields)

    def dry_run(self, spec: Mapping[str, Any]) -> dict[str, Any]:
        """Check and count a study's runs, and queue nothing."""
        return dict(self.connection.json("POST", "/studies/dry-run", self.with_uploads(spec)))

    def study(self, study_id: str) -> Study:
        return Study(self.connection, self.connection.json("GET", path_of("studies", study_id)))

    def studies(self) -> Iterator[Study]:
        return (Study(self.connection, fields) for fields in self.connection.items("/studies"))

    def choose(self, runs: Iterable[Run | str] | None = None, **filters: Any) -> Chosen:
        """Some runs, or all that pass the API's filters, to compare or export as a study is."""
        return Chosen(self.connection, filters | {"runs": runs if runs is None else _ids(runs)})

    def compare(
        self, runs: Iterable[Run | str], metric: str = "train_loss", points: int | None = None
    ) -> Comparison:
        found = self.connection.json(
            "GET", "/compare", runs=_ids(runs), metric=metric, points=points
        )
        for curve in found["curves"].values():
            curve["values"] = [*map(float, curve["values"])]
        compared = [Run(self.connection, fields) for fields in found["runs"]]
        return Comparison(metric, compared, found["differences"], found["curves"], found["notices"])

    def probes(self) -> list[dict[str, Any]]:
        return list(self.connection.items("/probes"))

    def analysis(self, analysis_id: str) -> Analysis:
        fields = self.connection.json("GET", path_of("analyses", analysis_id))
        return self._analysis(fields)

    def analyses(self, **filters: Any) -> Iterator[Analysis]:
        """Your probes and other analyses, newest first. It takes `run`, `study` and `kind`."""
        found = self.connection.items("/analyses", **filters)
        return map(self._analysis, found)

    def _analysis(self, fields: dict[str, Any]) -> Analysis:
        return (Experiment if fields["kind"] == "experiment" else Analysis)(self.connection, fields)

    def rules(self) -> list[dict[str, Any]]:
        return list(self.connection.items("/rules"))

    def worlds(self) -> list[dict[str, Any]]:
        return list(self.connection.items("/worlds"))
