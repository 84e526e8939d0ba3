"""The Python client for a lab's HTTP API."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from hebblab.client.comparison import Comparison
from hebblab.client.connection import Connection, ServerError
from hebblab.client.run import Run, run_path

__all__ = ["Client", "Comparison", "Run", "ServerError"]


class Client:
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
        """Queue a run, and return it when it ends or `wait` seconds have passed."""
        once = {"Idempotency-Key": secrets.token_urlsafe(16)}
        response = self.connection.send("POST", "/runs", spec, {"wait": wait or None}, once)
        return Run(self.connection, response.json())

    def train(self, spec: Mapping[str, Any]) -> Run:
        """Queue a run, and wait for it to end."""
        return self.submit(spec, wait=30).wait()

    def run(self, run_id: str) -> Run:
        return Run(self.connection, self.connection.json("GET", run_path(run_id)))

    def runs(self, limit: int | None = None, **search: Any) -> Iterator[Run]:
        """Runs, newest first. `search` takes `rule`, `status` and `sort`, as the API does."""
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

    def upload(self, path: str | Path, **options: Any) -> dict[str, Any]:
        """Upload a file, and return the dataset. Its `id` goes in a spec's `data.dataset`."""
        given = {name: value for name, value in options.items() if value is not None}
        with Path(path).open("rb") as file:
            files = {"file": (Path(path).name, file)}
            response = self.connection.send("POST", "/datasets", files=files, data=given)
        dataset: dict[str, Any] = response.json()
        return dataset

    def datasets(self, builtin: bool = False) -> Iterator[dict[str, Any]]:
        return self.connection.items("/datasets", builtin=builtin)

    def dataset(self, dataset_id: str) -> dict[str, Any]:
        dataset: dict[str, Any] = self.connection.json("GET", _dataset_path(dataset_id))
        return dataset

    def delete_dataset(self, dataset_id: str) -> None:
        self.connection.send("DELETE", _dataset_path(dataset_id))


def _dataset_path(dataset_id: str) -> str:
    return f"/datasets/{quote(dataset_id, safe='')}"
