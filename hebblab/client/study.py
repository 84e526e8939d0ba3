"""Studies and other sets of runs on a server, as the client sees them."""

from collections.abc import Iterator
from typing import Any, Self

from hebblab.client.connection import Connection, path_of
from hebblab.client.run import Run
from hebblab.client.work import Work
from hebblab.studies.results import Results


class Chosen(Results):
    """The runs that pass some filters, to compare or export together."""

    def __init__(self, connection: Connection, filters: dict[str, Any]) -> None:
        self._connection, self._filters = connection, filters

    @property
    def runs(self) -> list[Run]:
        found = self._connection.items("/runs", sort="created", limit=1000, **self._filters)
        return [Run(self._connection, fields) for fields in found]

    def comparison(self, metric: str | None = None, **options: Any) -> dict[str, Any]:
        return self._get("/compare/conditions", metric=metric, **options)

    def curves(self, metric: str | None = None, **options: Any) -> dict[str, Any]:
        return self._get("/compare/curves", metric=metric, **options)

    def exported(self, file: str, **options: Any) -> Iterator[bytes]:
        return self._connection.download(path_of("export", file), self._filters | options)

    def _get(self, path: str, **options: Any) -> dict[str, Any]:
        return dict(self._connection.json("GET", path, **self._filters, **options))


class Study(Work, Chosen):
    route = "studies"

    def __init__(self, connection: Connection, fields: dict[str, Any]) -> None:
        Work.__init__(self, connection, fields)
        Chosen.__init__(self, connection, {"study": fields["id"]})

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.counts.items() if count)
        return f"<Study {self.id}: {counts}>"

    def extend(self, **more: Any) -> Self:
        """Add `seeds`, `conditions`, `grid` values or a larger `random_count`."""
        self.fields = self._connection.json("POST", f"{self._path}/extend", more)
        return self

    def retry(self, cancelled: bool = False) -> Self:
        """Queue the failed runs again and, if asked, the cancelled ones."""
        self.fields = self._connection.json("POST", f"{self._path}/retry", cancelled=cancelled)
        return self
