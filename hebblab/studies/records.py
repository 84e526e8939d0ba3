"""Runs as comparisons and exports see them, wherever they are kept."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from hebblab import strict_json
from hebblab.comparing import flattened
from hebblab.training.loop import Metrics


@dataclass(frozen=True, kw_only=True)
class Record:
    """A run, less its spec, metrics and weights. The fields mean what they do in the API."""

    id: str
    name: str | None = None
    owner: str | None = None
    group: str | None = None
    study: str | None = None
    condition: str | None = None
    seed: int
    fold: int | None = None
    status: str
    stop_reason: str | None
    epoch: int = 0
    best_epoch: int | None = None
    train_seconds: float = 0
    presentations: int = 0
    loss: str = ""
    created: str | None = None
    tags: Sequence[str] = ()
    notes: str | None = None
    error: str | None = None
    settings: Mapping[str, Any]
    summary: Mapping[str, float] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)


class Selection(Protocol):
    """Some runs: in a lab's database, in memory, or in a bundle."""

    @property
    def planned(self) -> Mapping[str, int]:
        """For a whole study, how many runs each condition should have. Otherwise empty."""

    def records(self) -> Iterator[Record]:
        """Oldest first."""

    def metrics(self, run_ids: Sequence[str]) -> Iterator[tuple[str, Metrics]]:
        """Those of each run that has any."""

    def spec(self, run_id: str) -> dict[str, Any]: ...

    def confusion(self, run_id: str) -> dict[str, Any]:
        """A classifier's matrices, by the part of the data that each is for."""

    def checkpoint(self, run_id: str) -> bytes | None:
        """Of a selected run, or of one that it continues, if there is one that may be read."""

    def dataset(self, name: str) -> bytes | None:
        """The stored form of a dataset that a spec names, if it may be read."""


def settings_of(spec: Mapping[str, Any]) -> dict[str, Any]:
    """A resolved spec by dotted path, less its seed, fold and labels, with long values cut."""
    flat = dict(flattened(spec))
    for path in ("seed", "data.fold", "name", "tags"):
        flat.pop(path, None)
    for path, value in flat.items():
        if isinstance(value, list) and len(text := strict_json.dumps(value)) > 200:
            flat[path] = _digest(value, text.decode())
    return flat


def brief(value: Any) -> str:
    """A value as short text, which differs if the value does."""
    text = value if isinstance(value, str) and value.isprintable() else json.dumps(value)
    return text if len(text) <= 60 else _digest(value, text)


def _digest(value: Any, text: str) -> str:
    start = f"{len(value):,} items" if isinstance(value, list) else text[:40]
    return f"{start} #{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}"
