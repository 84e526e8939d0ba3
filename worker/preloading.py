"""Loading once, in the worker's main process, what every one of its processes needs.

They are forked from it, so they start at once and share its memory. A fork would break SQLite's
locks and the thread pools of Polars and Numba. So the main process keeps no connection, loads only
our own plugins, and reads no table.
"""

import gc
import sys
from importlib.metadata import entry_points
from typing import Literal

from hebblab.plugin import Epoch
from hebblab.registry import is_built_in

START_METHOD: Literal["fork", "spawn"] = "fork" if sys.platform == "linux" else "spawn"
"""The system libraries of macOS do not survive a fork."""


def preload() -> None:
    for point in filter(is_built_in, entry_points(group="hebblab")):
        point.load()
    Epoch(0, 1, 0).order(1)  # Numba is slow over its first kernel
    gc.freeze()  # or collecting would write to every shared page
