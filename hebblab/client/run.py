"""A run on a server, as the client sees it."""

import io
import json
from collections.abc import Callable, Mapping
from typing import Any, Self

lazy import numpy as np
lazy from numpy.typing import NDArray

from hebblab import sources, strict_json
from hebblab.client.connection import path_of
from hebblab.client.datasets import send_file
from hebblab.client.work import Analysis, Work
from hebblab.drawing import Drawn, Theme
from hebblab.spreadsheets import Predictions


def _arrays(npz: bytes) -> dict[str, NDArray[Any]]:
    return dict(np.load(io.BytesIO(npz), allow_pickle=False))


class Run(Work):
    route = "runs"
    on_replay: Callable[[Analysis], None] | None = None
    """Called twice a second while a far replay is waited for."""

    def __repr__(self) -> str:
        return f"<Run {self.id}: {self.rule}, {self.status} at epoch {self.epoch}>"

    @property
    def summary(self) -> dict[str, float]:
        return {name: float(value) for name, value in self.fields["summary"].items()}

    def metrics(self, points: int | None = None) -> dict[str, list[float]]:
        """`epoch` and each metric, as columns."""
        found = self._connection.json("GET", f"{self._path}/metrics", points=points)
        columns = {name: [*map(float, values)] for name, values in found["metrics"].items()}
        return {"epoch": found["epoch"], **columns}

    def confusion(self) -> dict[str, Any]:
        tables: dict[str, Any] = self._connection.json("GET", f"{self._path}/confusion")
        return tables

    def figures(self) -> list[dict[str, Any]]:
        """The `name` and `title` of each figure, and why it is `unavailable` to you, if it is."""
        return list(self._connection.items(f"{self._path}/figures"))

    def figure(self, name: str, theme: Theme = "light", epoch: int | None = None) -> Drawn:
        """A Vega-Lite spec, which shows itself in a notebook and can `save` itself.

        With an `epoch`, it is of the run as it was then, by replaying.
        """
        path = path_of("figures", f"{name}.json")
        return Drawn(strict_json.loads(self._replayed(path, {"theme": theme, "epoch": epoch})))

    def probes(self) -> list[dict[str, Any]]:
        """The `name` and `title` of each probe, and what the run `lacks` for it, if anything."""
        return list(self._connection.items(f"{self._path}/probes"))

    def weights_file(self, epoch: int | None = None) -> bytes:
        """The weights that are served, or those of an epoch, as the contents of an `.npz` file."""
        return self._replayed("/weights" if epoch is None else "/replay/weights", {"epoch": epoch})

    def weights(self) -> dict[str, NDArray[Any]]:
        return _arrays(self.weights_file())

    def weights_at(self, epoch: int) -> dict[str, NDArray[Any]]:
        """The weights at the end of an epoch, by replaying. With 0, the initial ones."""
        return _arrays(self.weights_file(epoch))

    def arithmetic(self, **excerpt: Any) -> dict[str, Any]:
        """The working of `count` updates, from update `first` of an `epoch`, by replaying."""
        return dict(strict_json.loads(self._replayed("/arithmetic", excerpt)))

    def _replayed(self, path: str, query: dict[str, Any]) -> bytes:
        """A lab queues a replay that is far, and answers 202 until it has ended."""
        while (
            got := self._connection.send("GET", self._path + path, query=query)
        ).status_code == 202:
            Analysis(self._connection, got.json()).wait(progress=self.on_replay)
        return got.content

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

    def clone(self, **changes: Any) -> Self:
        """Queue this run's spec again, with changes such as `params={"hidden": [8]}`."""
        return type(self)(self._connection, self._connection.submit(f"{self._path}/clone", changes))

    def continued(self, **changes: Any) -> Self:
        """Queue a run that starts from these weights, with more `epochs` or new `data`."""
        fields = self._connection.submit(f"{self._path}/continue", changes)
        return type(self)(self._connection, fields)
