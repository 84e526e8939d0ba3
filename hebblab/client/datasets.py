"""The client's methods for datasets."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hebblab.client.connection import Connection, path_of


class Datasets:
    connection: Connection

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
        dataset: dict[str, Any] = self.connection.json("GET", path_of("datasets", dataset_id))
        return dataset

    def delete_dataset(self, dataset_id: str) -> None:
        self.connection.send("DELETE", path_of("datasets", dataset_id))
