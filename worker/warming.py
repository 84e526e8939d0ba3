"""Compiles the rules' kernels into the cache in the background, ahead of the first runs."""

import faulthandler
import logging
import os
from contextlib import suppress
from typing import Any

from hebblab.plugin import Task
from hebblab.registry import installed
from hebblab.settings import Settings
from hebblab.training.local import train

_ROWS = [[0, 0, 1], [0, 1, 1], [1, 0, 0], [1, 1, 0]]
_SAMPLES: dict[Task, dict[str, Any]] = {
    "classification": {"inputs": _ROWS, "targets": ["a", "a", "b", "c"]},
    "regression": {"inputs": _ROWS, "targets": [0.1, 0.2, 0.3, 0.4], "task": "regression"},
    "clustering": {"inputs": _ROWS},
    "memory": {"inputs": _ROWS},
    "sequence": {"sequences": [["a", "b", "c"], ["b", "a"]]},
}


def warm() -> None:
    plugins_dir = Settings().plugins_dir
    for complaint in installed(plugins_dir).complaints:
        logging.getLogger(__name__).error(complaint)
    for name, entry in installed(plugins_dir).rules.items():
        faulthandler.dump_traceback_later(600, exit=True)
        for params in entry.rule.variants:
            for task in _SAMPLES.keys() & entry.rule.tasks:
                spec = {"rule": name, "params": params, "data": _SAMPLES[task], "epochs": 1}
                with suppress(Exception, SystemExit):  # a real run will report it to its owner
                    train(spec, plugins_dir=plugins_dir)


if __name__ == "__main__":
    os.nice(19)
    warm()
