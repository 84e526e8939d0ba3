"""hebblab: a lab server for classic neural networks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hebblab.client import Client
    from hebblab.errors import Refusal
    from hebblab.experiments.local import experiment
    from hebblab.studies.local import open_bundle, study
    from hebblab.training.local import train

__version__ = "0.1.0"
__all__ = ["Client", "Refusal", "experiment", "open_bundle", "study", "train"]

# Imported on first use, so that `import hebblab` loads neither httpx nor Numba.
_HOMES = {
    "Client": "hebblab.client",
    "Refusal": "hebblab.errors",
    "experiment": "hebblab.experiments.local",
    "open_bundle": "hebblab.studies.local",
    "study": "hebblab.studies.local",
    "train": "hebblab.training.local",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hebblab' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
