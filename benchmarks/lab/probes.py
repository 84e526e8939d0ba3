"""How long probes take, with no server and through a lab."""

import numpy as np

import hebblab

from .setting import IRIS, deployments, median_ms, report, seconds, started

DIGITS = {"rule": "mlp", "params": {"hidden": [32]}, "data": {"dataset": "digits"}, "seed": 0}
PATTERNS = np.random.default_rng(0).choice([-1, 1], (40, 400)).tolist()


def without_a_server():
    network = hebblab.train(DIGITS | {"epochs": 20})
    memory = hebblab.train({"rule": "hopfield", "data": {"inputs": PATTERNS}, "seed": 0})
    for run, name in [
        *((network, name) for name in ("lesion", "noise", "inputs", "hidden")),
        *((memory, name) for name in ("basins", "spurious")),
    ]:
        run.probe(name)
        report("none", f"`{name}`", f"{median_ms(lambda r=run, n=name: r.probe(n), 3):.0f} ms")


def in_a_lab(deployment, client):
    run = client.train(IRIS)
    for _ in range(5):
        run.probe("lesion")
    report(deployment, "`lesion` on iris", f"{median_ms(lambda: run.probe('lesion')):.0f} ms")
    study = client.submit_study({"base": IRIS, "seeds": 20}).wait()
    report(deployment, "the same, on 20 seeds", f"{seconds(lambda: study.probe('lesion')):.1f} s")


if __name__ == "__main__":
    without_a_server()
    for deployment in deployments(__doc__):
        with started(deployment) as lab:
            in_a_lab(deployment, lab.admin)
