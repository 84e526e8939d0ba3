"""A run's state at the end of an epoch: enough to resume it, or to predict from it.

The stored form is an `.npz` of `state/NAME` and `best/NAME` arrays, with a JSON `header`.
"""

import io
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from hebblab.data.encoding import Encoding
from hebblab.errors import Conflict
from hebblab.plugin import State
from hebblab.training.loop import Progress

FORMAT = 1


class Header(BaseModel):
    """All of a checkpoint that is not an array."""

    model_config = ConfigDict(ser_json_inf_nan="strings")

    format: int = FORMAT
    rule: str
    params: dict[str, Any]
    encoding: Encoding
    picture: tuple[int, ...] | None = None
    """The shape of the picture that the inputs make, if the dataset declared one."""
    weights: list[str]
    """The names of the arrays that are weights."""
    progress: Progress
    source_hash: str
    cpu: str
    from_data: list[str]
    """The settings that the rule chose from the data."""
    notices: list[str]
    """What has befallen the run on its way."""


@dataclass(frozen=True)
class Checkpoint:
    header: Header
    state: State
    best: State
    """Under early stopping, the state at the best epoch so far."""

    @property
    def served(self) -> State:
        return self.best or self.state

    @property
    def weights(self) -> State:
        return {name: self.served[name] for name in self.header.weights}

    def to_bytes(self) -> bytes:
        return npz(
            {"header": np.frombuffer(self.header.model_dump_json().encode(), np.uint8)}
            | {f"state/{name}": array for name, array in self.state.items()}
            | {f"best/{name}": array for name, array in self.best.items()}
        )

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        groups: dict[str, State] = {"header": {}, "state": {}, "best": {}}
        with np.load(io.BytesIO(stored), allow_pickle=False) as archive:
            for key in archive:
                group, _, name = key.partition("/")
                groups[group][name] = archive[key]
        header = Header.model_validate_json(groups["header"][""].tobytes())
        if header.format > FORMAT:
            raise Conflict("This run was stored by a newer hebblab. Upgrade hebblab to use it.")
        return cls(header, groups["state"], groups["best"])


def npz(arrays: State) -> bytes:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()
