"""Starting a lab to measure, and printing what was measured."""

import argparse
import statistics
import tempfile
import time
from contextlib import ExitStack, contextmanager

from hebblab.service.pool import WARM_SECONDS
from support.labs import Deployed, Embedded, descendants
from support.servers import PostgreSQL, Redis, until

IRIS = {"rule": "mlp", "data": {"dataset": "iris"}, "epochs": 100}


def deployments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", choices=["embedded", "deployed"])
    only = parser.parse_args().only
    return [only] if only else ["embedded", "deployed"]


@contextmanager
def started(deployment, **settings):
    """A lab with two workers that has finished starting, so that nothing else uses the cores."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="hebblab-benchmark-"))
        if deployment == "embedded":
            lab = stack.enter_context(Embedded(folder, **settings))
        else:
            servers = stack.enter_context(PostgreSQL()), stack.enter_context(Redis())
            lab = stack.enter_context(Deployed(folder, *servers, **settings))
        lab.admin.train(IRIS)
        until(lambda: not _warming(lab), 600)
        time.sleep(WARM_SECONDS + 2)
        yield lab


def _warming(lab):
    children = [child for process in lab.started for child in descendants(process)]
    return any(child.status() != "zombie" and child.nice() == 19 for child in children)


def seconds(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def median_ms(action, times=21):
    return 1000 * statistics.median(seconds(action) for _ in range(times))


def report(deployment, what, figure):
    print(f"| {deployment} | {what} | {figure} |", flush=True)
