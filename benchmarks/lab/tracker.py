"""The service beside MLflow on SQLite, which only records runs. It needs `mlflow` installed.

Each side is timed while the other is not running.
"""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
from mlflow import MlflowClient
from mlflow.entities import Metric, Param

from support.servers import free_port, until

from .setting import IRIS, deployments, median_ms, report, seconds, started

XOR = {"rule": "mlp", "data": {"dataset": "xor"}, "params": {"hidden": [4]}}
WORK = {
    "one": "a 100-epoch run on iris, ms",
    "study": "a study of such runs, ms a run",
    "store": "storing epoch metrics, µs a value",
    "curves": "curves of 10 runs × 5,000 epochs, thinned, ms",
    "best": "the best 100 runs by a metric, ms",
}


@contextmanager
def mlflow_server():
    with tempfile.TemporaryDirectory() as folder:
        url = f"http://127.0.0.1:{(port := free_port())}"
        command = [sys.executable, "-m", "mlflow", "server", "--port", str(port), "--workers", "2"]
        command += ["--backend-store-uri", "sqlite:///mlflow.db"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=folder, **quiet) as server:
            try:
                until(lambda: httpx.get(f"{url}/health").is_success, 300, httpx.TransportError)
                yield url
            finally:
                server.terminate()


def theirs():
    began = time.perf_counter()
    with mlflow_server() as url:
        client, http = MlflowClient(url), httpx.Client(base_url=url)

        def record(epochs=100):
            run_id = client.create_run("0").info.run_id
            params = [Param(f"setting{n}", "1") for n in range(10)]
            for first in range(0, epochs, 900):
                steps = range(first, min(first + 900, epochs))
                values = [Metric("train_loss", 1 / (1 + step), 0, step) for step in steps]
                client.log_batch(run_id, values, params if not first else ())
            client.set_terminated(run_id)
            return run_id

        record()
        times = {"start": time.perf_counter() - began, "one": median_ms(record)}
        with ThreadPoolExecutor(2) as pool:
            times["study"] = 1000 * seconds(lambda: list(pool.map(record, [100] * 100))) / 100
        long = []
        times["store"] = 1e6 * seconds(lambda: long.extend(map(record, [5000] * 10))) / 50_000
        path = "/ajax-api/2.0/mlflow/metrics/get-history-bulk-interval"
        query = {"run_ids": long, "metric_key": "train_loss", "max_results": 320}
        times["curves"] = median_ms(
            lambda: http.get(path, params=query).raise_for_status().json(), 7
        )
        best = {"order_by": ["metrics.train_loss"], "max_results": 100}
        times["best"] = median_ms(lambda: client.search_runs(["0"], **best), 7)
    return times


def ours(deployment):
    with started(deployment) as lab:
        client = lab.admin
        client.submit_study({"base": IRIS, "seeds": 100}).wait()
        times = {"one": median_ms(lambda: client.train(IRIS))}
        times["best"] = median_ms(lambda: list(client.runs(100, sort="summary.train_loss")))
        study = {"base": IRIS, "seeds": 1000}
        times["study"] = seconds(lambda: client.submit_study(study, wait=100).wait())
        times["store"] = median_ms(lambda: client.train(XOR | {"epochs": 10**6}), 3) / 1000
        long = [client.train(XOR | {"epochs": 5000}) for _ in range(10)]
        times["curves"] = median_ms(lambda: client.compare(long, points=320))
    return times


if __name__ == "__main__":
    chosen, peer = deployments(__doc__), theirs()
    report("MLflow", "start to first recorded run", f"{peer['start']:.1f} s")
    for deployment in chosen:
        times = ours(deployment)
        for key, what in WORK.items():
            ratio = peer[key] / times[key]
            report(deployment, what, f"{times[key]:.3g} against {peer[key]:.3g}: {ratio:.1f}×")
