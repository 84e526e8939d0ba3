"""The Python client for a lab's HTTP API."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, Self

from hebblab.client.accounts import Accounts
from hebblab.client.comparison import Comparison
from hebblab.client.connection import Connection, ServerError, path_of
from hebblab.client.datasets import Datasets
from hebblab.client.run import Run

__all__ = ["Client", "Comparison", "Run", "ServerError"]


class Client(Accounts, Datasets):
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
        spec = self.with_uploads(spec)
        once = {"Idempotency-Key": secrets.token_urlsafe(16)}
        response = self.connection.send("POST", "/runs", spec, {"wait": wait or None}, once)
        return Run(self.connection, response.json())

    def train(self, spec: Mapping[str, Any]) -> Run:
        """Queue a run, and wait for it to end."""
        return self.submit(spec, wait=30).wait()

    def run(self, run_id: str) -> Run:
        return Run(self.connection, self.connection.json("GET", path_of("runs", run_id)))

    def runs(self, limit: int | None = None, **search: Any) -> Iterator[Run]:
        """Runs, newest first. `search` takes the API's filters, and `sort`."""
        found = self.connection.items("/runs", limit=min(limit or 1000, 1000), **search)
        return (Run(self.connection, fields) for fields in islice(found, limit))

    def compare(
        self, runs: Iterable[Run | str], metric: str = "train_loss", points: int | None = None
    ) -> Comparison:
        ids = ",".join(run.id if isinstance(run, Run) else run for run in runs)
        found = self.connection.json("GET", "/compare", runs=ids, metric=metric, points=points)
        for curve in found["curves"].values():
            curve["values"] = [*map(float, curve["values"])]
        compared = [Run(self.connection, fields) for fields in found["runs"]]
        return Comparison(metric, compared, found["differences"], found["curves"], found["notices"])

    def rules(self) -> list[dict[str, Any]]:
        return list(self.connection.items("/rules"))
