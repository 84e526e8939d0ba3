"""The client's methods for the classic experiments."""

import os
from collections.abc import Mapping
from typing import Any

from hebblab import strict_json
from hebblab.client.connection import Connection, ServerError, path_of
from hebblab.client.datasets import send_file
from hebblab.client.study import Study
from hebblab.client.work import Analysis
lazy from hebblab.experiments.report import Report


class Experiment(Analysis):
    """One run of an experiment on a server."""

    @property
    def studies(self) -> list[Study]:
        """Those that it has started so far."""
        found = self._connection.items(f"{self._path}/studies")
        return [Study(self._connection, fields) for fields in found]

    def report(self) -> Report:  # type: ignore[override]
        """Wait for the report. If the experiment fails, this raises its error."""
        return Report.model_validate(strict_json.loads(self.result()))

    def delete(self, studies: bool = False) -> None:
        """Delete the report and, if asked, its studies."""
        self._connection.json("DELETE", self._path, studies=studies)


class Experiments:
    connection: Connection

    def experiments(self) -> list[dict[str, Any]]:
        return list(self.connection.items("/experiments"))

    def submit_experiment(
        self,
        name: str,
        files: Mapping[str, Any] | None = None,
        *,
        group: str | None = None,
        wait: float = 0,
        **options: Any,
    ) -> Experiment:
        """Queue an experiment. Each of the `files` is a dataset's id, a path or a data frame."""
        path, ids = path_of("experiments", name), dict(files or {})
        wanted = self.connection.json("GET", path)["files"] if ids else {}
        for key, data in ids.items():
            if key not in wanted:
                ids[key] = "unwanted"  # for the lab to refuse by name
            elif not isinstance(data, str) or os.path.exists(data):  # noqa: PTH110
                ids[key] = self._uploaded(key, data, wanted[key]["reading"])
        spec = {"options": options, "files": ids, "group": group}
        return Experiment(self.connection, self.connection.submit(path, spec, wait))

    def _uploaded(self, key: str, data: Any, reading: dict[str, Any]) -> str:
        try:
            sent = send_file(self.connection, "/datasets", data, None, reading | {"reuse": True})
        except ServerError as error:
            raise ServerError(f"files.{key}: {error}", error.status, f"files.{key}") from None
        return str(sent.json()["id"])

    def experiment(
        self, name: str, files: Mapping[str, Any] | None = None, **options: Any
    ) -> Report:
        """Queue an experiment, and wait for its report."""
        return self.submit_experiment(name, files, wait=30, **options).report()
