"""Fingerprints of the code that a rule's results depend on, and where compiled code is kept."""

import hashlib
import os
from functools import cache
from pathlib import Path

from platformdirs import user_cache_dir


def cache_folder() -> Path:
    return Path(os.environ.get("HEBBLAB_CACHE_DIR") or user_cache_dir("hebblab"))


def kernel_folder(code_hash: str) -> Path:
    return cache_folder() / "kernels" / code_hash[:16]


@cache
def source_hash(file: str) -> str:
    """Hash the shared kernels with `file`, or with its whole package if it is in one."""
    path = Path(file)
    in_package = path.with_name("__init__.py").exists()
    own = sorted(path.parent.rglob("*.py")) if in_package else [path]
    digest = hashlib.sha256()
    for source in [*sorted(Path(__file__).parent.glob("*.py")), *own]:
        digest.update(source.read_bytes())
    return digest.hexdigest()
