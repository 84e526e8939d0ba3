"""What a run's result depends on, beyond its spec."""

import platform
from functools import cache
from importlib.metadata import version
from typing import Any

from llvmlite.binding import get_host_cpu_name
from numba import config

from hebblab.data.dataset import digest
from hebblab.training.plan import Plan

_LIBRARIES = ("hebblab", "numba", "numpy", "polars", "scikit-learn", "scipy")


@cache
def cpu() -> str:
    """The kind of processor that kernels are compiled for. Rounding differs between kinds."""
    return f"{platform.machine()} {config.CPU_NAME or get_host_cpu_name()}"


@cache
def libraries() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def provenance(plan: Plan) -> dict[str, Any]:
    test = plan.data.selections.get("test")
    return {
        "data_hash": plan.data.hash,
        "split_hash": plan.data.split_hash,
        "test_hash": digest(plan.data.hash, test.rows) if test else None,
        "rows": plan.data.rows,
        "plugin": plan.installed.plugin,
        "plugin_version": plan.installed.version,
        "source_hash": plan.installed.source_hash,
        "libraries": libraries() | plan.data.libraries,
        "cpu": cpu(),
    }
