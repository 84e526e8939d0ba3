"""What runs, studies and analyses on a server have in common, as the client sees them."""

import time
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self

from hebblab import strict_json
from hebblab.client.connection import Connection, path_of
from hebblab.client.datasets import uploading
from hebblab.reports import Report


class Queued:
    """The API's fields are its attributes. They are as they were at the last request."""

    route: ClassVar[str]

    def __init__(self, connection: Connection, fields: dict[str, Any]) -> None:
        self._connection, self.fields = connection, fields

    @property
    def _path(self) -> str:
        return path_of(self.route, self.fields["id"])

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["fields"][name]
        except KeyError:
            raise AttributeError(f"there is no field {name!r}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.fields]

    @property
    def done(self) -> bool:
        return self.status not in ("queued", "running")

    def refresh(self, wait: float = 0) -> Self:
        self.fields = self._connection.json("GET", self._path, wait=wait or None)
        return self

    def wait(
        self, timeout: float | None = None, progress: Callable[[Self], None] | None = None
    ) -> Self:
        """Wait until it has ended, however it ends. `progress` is called twice a second."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while not self.done:
            if progress:
                progress(self)
            asked = time.monotonic()
            if asked >= deadline:
                raise TimeoutError(f"{self.id} is still {self.status} after {timeout} s")
            if not self.refresh(min(0.5 if progress else 30, deadline - asked)).done:
                # A busy server answers at once, and should not be asked again at once.
                time.sleep(max(0, asked + 0.25 - time.monotonic()))
        return self

    def cancel(self) -> Self:
        self.fields = self._connection.json("POST", f"{self._path}/cancel")
        return self

    def delete(self) -> None:
        self._connection.send("DELETE", self._path)


class Analysis(Queued):
    """Queued work other than training, such as a probe."""

    route = "analyses"

    def __repr__(self) -> str:
        return f"<Analysis {self.id}: {self.kind} {self.name}, {self.status}>"

    def result(self) -> bytes:
        """Wait for what it makes. If it fails, this raises its error."""
        return self._connection.send("GET", f"{self.wait()._path}/result").content

    def report(self) -> Report:
        """Wait for a probe's tables and figures."""
        return Report(strict_json.loads(self.result()))


class Work(Queued):
    """A run or a study."""

    def share(
        self, groups: Iterable[str] = (), *, everyone: bool = False, datasets: bool = False
    ) -> dict[str, Any]:
        """Let only these groups, or everyone, read it. With `datasets`, its data too."""
        audience = {"groups": list(groups), "everyone": everyone, "datasets": datasets}
        shared: dict[str, Any] = self._connection.json("PUT", f"{self._path}/sharing", audience)
        return shared

    def change(self, **fields: Any) -> Self:
        """Set its `name`, `notes` or `tags`, or the `group` that it is submitted to."""
        self.fields = self._connection.json("PATCH", self._path, fields)
        return self

    def submit_probe(self, name: str, wait: float = 0, **settings: Any) -> Analysis:
        """Queue a probe. It starts when the run or the study has ended."""
        spec = {"probe": name, "settings": uploading(self._connection, settings)}
        return Analysis(
            self._connection, self._connection.submit(f"{self._path}/probes", spec, wait)
        )

    def probe(self, name: str, **settings: Any) -> Report:
        """Queue a probe, such as `lesion`, and wait for its tables and figures."""
        return self.submit_probe(name, 30, **settings).report()
