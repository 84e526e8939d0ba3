"""Run every benchmark in turn, or those whose names hold one of the words given."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
NOT_BENCHMARKS = {"__init__", "__main__", "setting"}
TRAINING = [[], ["--shuffle"], ["odd"]]


def commands():
    yield from (["benchmarks.training", *arguments] for arguments in TRAINING)
    yield ["benchmarks.training.defaults"]
    for file in sorted([*HERE.glob("*.py"), *HERE.glob("lab/*.py")]):
        if file.stem not in NOT_BENCHMARKS:
            yield [".".join(file.relative_to(HERE.parent).with_suffix("").parts)]


def main():
    # With these, OpenBLAS would hold the peers to an older processor's instructions.
    env = {
        k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    }
    failed = []
    for command in commands():
        name = " ".join(command)
        if any(word in name for word in sys.argv[1:] or [""]):
            print(f"\n## {name}\n", flush=True)
            done = subprocess.run([sys.executable, "-m", *command], cwd=HERE.parent, env=env)
            failed += [name] * bool(done.returncode)
    sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
