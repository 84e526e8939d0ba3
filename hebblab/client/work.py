"""What runs and studies on a server have in common, as the client sees them."""

import time
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self

from hebblab.client.connection import Connection, path_of


class Work:
    """The API's fields are its attributes. They are as they were at the last request."""

    route: ClassVar[str]

    def __init__(self, connection: Connection, fields: dict[str, Any]) -> None:
        self._connection, self.fields = connection, fields
        self._path = path_of(self.route, fields["id"])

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

    def cancel(self) -> Self:
        self.fields = self._connection.json("POST", f"{self._path}/cancel")
        return self

    def delete(self) -> None:
        self._connection.send("DELETE", self._path)
