"""The client's methods for datasets."""

from collections.abc import Iterator, Mapping
from typing import Any

import httpx

from hebblab import sources
from hebblab.client.connection import Connection, path_of


def send_file(
    connection: Connection, path: str, data: Any, targets: Any, options: Mapping[str, Any]
) -> httpx.Response:
    def written(value: Any) -> Any:
        if isinstance(value, Mapping):
            return ",".join(f"{name}:{kind}" for name, kind in value.items())
        return ",".join(map(str, value)) if isinstance(value, list | tuple) else value

    form = {name: written(value) for name, value in options.items() if value is not None}
    name, file = sources.opened(data, targets)
    with file:
        return connection.send("POST", path, files={"file": (name, file)}, data=form)


def uploading(connection: Connection, spec: Mapping[str, Any]) -> dict[str, Any]:
    def uploaded(data: Any, options: dict[str, Any]) -> str:
        form = options | {"reuse": True}
        targets = form.pop("targets", None)
        return str(send_file(connection, "/datasets", data, targets, form).json()["id"])

    return sources.with_datasets(spec, uploaded)


class Datasets:
    connection: Connection

    def upload(self, data: Any, targets: Any = None, **options: Any) -> dict[str, Any]:
        """Upload a file, a data frame or an array, and return the dataset.

        NaN is a missing cell. `targets` become the last columns. `options` say how to read it.
        """
        response = send_file(self.connection, "/datasets", data, targets, options)
        dataset: dict[str, Any] = response.json()
        return dataset

    def with_uploads(self, spec: Mapping[str, Any]) -> dict[str, Any]:
        """The spec with an id in place of each `Path`, frame, array or `{"file": …}`."""
        return uploading(self.connection, spec)

    def correct_dataset(self, dataset_id: str, **options: Any) -> dict[str, Any]:
        """Read a dataset's file again with other options, and return the new dataset."""
        path = path_of("datasets", dataset_id, "corrections")
        dataset: dict[str, Any] = self.connection.json("POST", path, options)
        return dataset

    def datasets(self, builtin: bool = False) -> Iterator[dict[str, Any]]:
        return self.connection.items("/datasets", builtin=builtin)

    def dataset(self, dataset_id: str) -> dict[str, Any]:
        dataset: dict[str, Any] = self.connection.json("GET", path_of("datasets", dataset_id))
        return dataset

    def delete_dataset(self, dataset_id: str) -> None:
        self.connection.send("DELETE", path_of("datasets", dataset_id))
