"""What a kind of analysis is given, and the ways in which it can end."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from hebblab.journal import Journal
from hebblab.settings import Limits
from hebblab.store.analyses import Result
from hebblab.store.reading import Reader


@dataclass(frozen=True)
class Order:
    """`reader` reads as the owner. Work that is not in a step of the `journal` may be repeated."""

    reader: Reader
    limits: Limits
    request: dict[str, Any]
    journal: Journal = field(default_factory=Journal)
    seconds: float = math.inf
    """The time that it has, if it is tried outside the queue."""
    id: str = ""
    """That of the analysis, once it is queued."""


Kind = Callable[[Order], Result]
"""A `Refusal` fails the analysis with that message."""


class Later(Exception):
    """Raise this to leave the worker, and be called again when these runs or studies have ended."""

    def __init__(self, awaited: Collection[str]) -> None:
        self.awaited = awaited
