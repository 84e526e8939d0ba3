"""Time uploads through HTTP beside pandas: python benchmarks/uploads.py [MB [KIND]...]"""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import numpy as np
import pandas as pd
import polars as pl
import psutil

import hebblab

KINDS: dict[str, dict[str, Any]] = {
    "plain": {},
    "marks": {"null_value": "NA"},
    "decimal-commas": {"separator": ";", "decimal_comma": True},
    "aligned": {"separator": "\t"},
    "totalled": {},
}
_PANDAS: dict[str, dict[str, Any]] = {
    "decimal-commas": {"sep": ";", "decimal": ","},
    "aligned": {"sep": r"\s+"},
}


def write(path: Path, kind: str, megabytes: float) -> None:
    """Twenty numbers to six places, and a label."""
    rng, rows = np.random.default_rng(0), int(megabytes * 1e6 / (213 if kind == "aligned" else 194))
    values = rng.normal(size=(20, rows))
    values[rng.random(values.shape) < 0.001 * (kind == "marks")] = np.nan
    columns = {f"x{at}": column for at, column in enumerate(values)}
    frame = pl.DataFrame(columns | {"kind": rng.choice(["oak", "elm", "ash"], rows)}).fill_nan(None)
    text = frame.write_csv(float_precision=6, **KINDS[kind]).replace("\t", "  ")
    path.write_text(text + "Total,1,2\n" * (kind == "totalled"))


@contextmanager
def serving(folder: Path) -> Iterator[tuple[hebblab.Client, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, data = f"http://127.0.0.1:{port}", folder / "lab"
    options = ["serve", "--data-dir", str(data), "--port", str(port), "--workers", "1"]
    server = subprocess.Popen(
        [sys.executable, "-P", "-m", "hebblab", *options],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"HOME": str(folder), "XDG_CACHE_HOME": str(Path.home() / ".cache")},
    )
    try:
        while server.poll() is None:
            with suppress(httpx.TransportError):
                if httpx.get(f"{url}/healthz").is_success:
                    break
            time.sleep(0.1)
        process = psutil.Process(server.pid)
        psutil.cpu_percent()
        for _ in range(30):  # until the worker has loaded its kernels
            if psutil.cpu_percent(0.5) < 10:
                break
        yield hebblab.Client(url, (data / "admin-token").read_text()), process
    finally:
        server.terminate()
        server.wait()


def seconds(action: Callable[..., object], *arguments: Any, **options: Any) -> float:
    began = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - began


def watched(lab: hebblab.Client, server: psutil.Process, path: Path) -> tuple[float, float]:
    """The memory that an upload adds to the lab's processes, and another request's longest wait."""
    processes = [server, *server.children(recursive=True)]

    def memory() -> int:
        return sum(process.memory_info().rss for process in processes)

    before = most = memory()
    slowest = 0.0
    with ThreadPoolExecutor() as threads:
        upload = threads.submit(lab.upload, path)
        while not upload.done():
            most, slowest = max(most, memory()), max(slowest, seconds(lab.dataset, "xor"))
            time.sleep(0.01)
        upload.result()
    return most - before, slowest


def main(megabytes: str = "100", *kinds: str) -> None:
    print("kind             MB  pandas s  upload s  ratio  added MB  slowest other request s")
    with TemporaryDirectory() as folder, serving(Path(folder)) as (lab, server):
        path = Path(folder, "table.csv")
        for kind in kinds or KINDS:
            write(path, kind, float(megabytes))
            added, slowest = watched(lab, server, path)
            theirs = min(
                seconds(pd.read_csv, path, low_memory=kind != "totalled", **_PANDAS.get(kind, {}))
                for _ in range(2)
            )
            ours = min(seconds(lab.upload, path) for _ in range(2))
            print(
                f"{kind:14} {path.stat().st_size / 1e6:4.0f} {theirs:9.2f} {ours:9.2f} "
                f"{ours / theirs:6.2f} {added / 1e6:9.0f} {slowest:8.2f}"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
