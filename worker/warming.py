"""Compiles the rules' kernels into the cache in the background, ahead of the first runs."""

import faulthandler
import logging
import os
from contextlib import suppress
from itertools import product
from typing import Any

from hebblab.data.dataset import digest
from hebblab.kernels.sources import kernel_folder
from hebblab.plugin import Task
from hebblab.registry import installed
from hebblab.settings import Settings
from hebblab.training.local import train
from hebblab.training.provenance import cpu, libraries

_ROWS = [[0, 0, 1, 0], [0, 1, 1, 1], [1, 0, 0, 1], [1, 1, 0, 0]]
_SAMPLES: dict[Task, dict[str, Any]] = {
    "classification": {"inputs": _ROWS, "targets": ["a", "a", "b", "c"]},
    "regression": {"inputs": _ROWS, "targets": [0.1, 0.2, 0.3, 0.4], "task": "regression"},
    "clustering": {"inputs": _ROWS},
    "projection": {"inputs": _ROWS},
    "memory": {"inputs": _ROWS},
    "association": {"inputs": _ROWS, "targets": _ROWS},
    "sequence": {"sequences": [["a", "b", "c"], ["b", "a"]]},
    "control": {"world": "pole", "settings": {"steps": 5}},
}


def warm() -> None:
    os.nice(19)
    plugins_dir = Settings().plugins_dir
    registry = installed(plugins_dir)
    for complaint in registry.complaints:
        logging.getLogger(__name__).error(complaint)
    compiler = digest(cpu(), *libraries().values())[:8]
    for name, entry in registry.rules.items():
        done = kernel_folder(entry.source_hash) / f"{name}-{compiler}.warm"
        if done.exists():
            continue
        faulthandler.dump_traceback_later(600, exit=True)
        for params, task in product(entry.rule.variants, _SAMPLES.keys() & entry.rule.tasks):
            spec = {"rule": name, "params": params, "data": _SAMPLES[task], "epochs": 1}
            with suppress(Exception, SystemExit):  # a real run will report it to its owner
                train(spec, plugins_dir=plugins_dir)
        with suppress(OSError):
            done.parent.mkdir(parents=True, exist_ok=True)
            done.touch()


if __name__ == "__main__":
    warm()
