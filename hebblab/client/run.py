"""A run on a server, as the client sees it."""

import io
import json
import time
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

from hebblab import sources
from hebblab.client.connection import Connection, path_of
from hebblab.client.datasets import send_file
from hebblab.spreadsheets import Predictions

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Run:
    """The API's fields of a run are its attributes. They are as they were at the last request."""

    def __init__(self, connection: Connection, fields: dict[str, Any]) -> None:
        self._connection, self.fields = connection, fields
        self._path = path_of("runs", fields["id"])

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["fields"][name]
        except KeyError:
            raise AttributeError(f"a run has no field {name!r}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.fields]

    def __repr__(self) -> str:
        return f"<Run {self.id}: {self.rule}, {self.status} at epoch {self.epoch}>"

    @property
    def summary(self) -> dict[str, float]:
        return {name: float(value) for name, value in self.fields["summary"].items()}

    @property
    def done(self) -> bool:
        return self.status not in ("queued", "running")

    def refresh(self, wait: float = 0) -> Self:
        self.fields = self._connection.json("GET", self._path, wait=wait or None)
        return self

    def wait(
        self, timeout: float | None = None, progress: Callable[["Run"], None] | None = None
    ) -> Self:
        """Wait until the run has ended, however it ends. `progress` is called twice a second."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while not self.done:
            if progress:
                progress(self)
            asked = time.monotonic()
            if asked >= deadline:
                raise TimeoutError(f"run {self.id} is still {self.status} after {timeout} s")
            if not self.refresh(min(0.5 if progress else 30, deadline - asked)).done:
                # A busy server answers at once, and should not be asked again at once.
                time.sleep(max(0, asked + 0.25 - time.monotonic()))
        return self

    def metrics(self, points: int | None = None) -> dict[str, list[float]]:
        """`epoch` and each metric, as columns."""
        found = self._connection.json("GET", f"{self._path}/metrics", points=points)
        columns = {name: [*map(float, values)] for name, values in found["metrics"].items()}
        return {"epoch": found["epoch"], **columns}

    def confusion(self) -> dict[str, Any]:
        tables: dict[str, Any] = self._connection.json("GET", f"{self._path}/confusion")
        return tables

    def weights_file(self) -> bytes:
        """The weights, as the contents of an `.npz` file."""
        return self._connection.send("GET", f"{self._path}/weights").content

    def weights(self) -> dict[str, "NDArray[Any]"]:
        import numpy as np

        return dict(np.load(io.BytesIO(self.weights_file()), allow_pickle=False))

    def predict(
        self, inputs: Any, params: Mapping[str, Any] | None = None, **options: Any
    ) -> dict[str, Any]:
        """Put rows, an array or a frame to the network. For sequences: `generate` and `seed`."""
        question = {"inputs": sources.as_rows(inputs), "params": params or {}, **options}
        answer: dict[str, Any] = self._connection.json("POST", f"{self._path}/predict", question)
        return answer

    def predict_file(self, data: Any, **options: Any) -> Predictions:
        """The table in a file, a frame or an array, with the predictions beside the inputs."""
        response = send_file(self._connection, f"{self._path}/predict/file", data, None, options)
        return Predictions(response.content, json.loads(response.headers["Hebblab-Notices"]))

    def share(
        self, groups: Iterable[str] = (), *, everyone: bool = False, datasets: bool = False
    ) -> dict[str, Any]:
        """Let only these groups, or everyone, read the run. With `datasets`, its data too."""
        audience = {"groups": list(groups), "everyone": everyone, "datasets": datasets}
        shared: dict[str, Any] = self._connection.json("PUT", f"{self._path}/sharing", audience)
        return shared

    def change(self, **fields: Any) -> Self:
        """Submit the run to a `group`, or withdraw it with `group=None`."""
        self.fields = self._connection.json("PATCH", self._path, fields)
        return self

    def cancel(self) -> Self:
        self.fields = self._connection.json("POST", f"{self._path}/cancel")
        return self

    def delete(self) -> None:
        self._connection.send("DELETE", self._path)
