"""The functions that run in the API's pool of processes."""

from pathlib import Path

from hebblab import strict_json
from hebblab.plugin import Epoch
from hebblab.registry import installed
from hebblab.training.checkpoint import Checkpoint
from hebblab.training.predicting import Question, answer


def warm() -> None:
    """Load a first kernel, which Numba is slow over."""
    Epoch(0, 1, 0).order(1)


def predict(plugins_dir: Path | None, checkpoint: bytes, question: Question) -> bytes:
    trained = Checkpoint.from_bytes(checkpoint)
    return strict_json.dumps(answer(installed(plugins_dir), trained, question))
