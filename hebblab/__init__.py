"""hebblab: a lab server for classic neural networks."""

# Lazy, so that `import hebblab` loads neither httpx nor Numba.
lazy from hebblab.client import Client
lazy from hebblab.errors import Refusal
lazy from hebblab.experiments.local import experiment
lazy from hebblab.studies.local import open_bundle, study
lazy from hebblab.training.local import train

__version__ = "0.1.0"
__all__ = ["Client", "Refusal", "experiment", "open_bundle", "study", "train"]
