"""Sixty people submit at once, while another's hour-long runs fill the workers."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from hebblab import Client
from support.specs import running, scripted

from .setting import IRIS, deployments, report, seconds, started

FLOODS = {
    "short epochs": {"rule": "mlp", "params": {"hidden": [256]}, "data": {"dataset": "digits"}},
    "60-second epochs": scripted(seconds=60, busy=True),
}


def delay(run):
    started_at, created = (datetime.fromisoformat(run.fields[f]) for f in ("started", "created"))
    return (started_at - created).total_seconds()


def measure(deployment, lab):
    heavy, people = lab.person(), [lab.person() for _ in range(60)]
    for name, spec in FLOODS.items():
        flood = [heavy.submit(spec | {"epochs": 10**6}) for _ in range(200)]
        for run in flood[:2]:
            running(run)
        time.sleep(6)
        delays = [delay(person.train(IRIS)) for person in people[:5]]
        report(deployment, f"one starts, behind {name}", f"{max(delays):.2f} s at worst")
        with ThreadPoolExecutor(60) as pool:

            def burst(pool=pool):
                runs = pool.map(Client.train, people, [IRIS] * 60)
                assert {run.status for run in runs} == {"succeeded"}

            times = [seconds(burst) for _ in range(5)]
        figure = f"{statistics.median(times):.1f} s (worst of five, {max(times):.1f} s)"
        report(deployment, f"60 finish, behind {name}", figure)
        lab.admin.cancel_queued(owner=heavy.user["name"])
        for run in flood[:2]:
            run.wait()


if __name__ == "__main__":
    for deployment in deployments(__doc__):
        with started(deployment) as lab:
            measure(deployment, lab)
