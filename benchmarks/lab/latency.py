"""How long each everyday request takes, through the client and the command line."""

import tempfile

from support.labs import Embedded

from .setting import IRIS, deployments, median_ms, report, seconds, started


def measure(deployment, lab):
    client = lab.admin
    for _ in range(30):  # so that every process has loaded its kernels
        run = client.train(IRIS)
    long = [client.train(IRIS | {"epochs": 5000}) for _ in range(10)]
    run.predict([[5, 3, 1, 0.2]])
    for what, action in {
        "submit 100 epochs on iris and hold the result": lambda: client.train(IRIS),
        "get a run": run.refresh,
        "list 100 runs": lambda: list(client.runs(limit=100)),
        "predict one row": lambda: run.predict([[5, 3, 1, 0.2]]),
        "download weights": run.weights,
        "compare 10 runs of 5,000 epochs, thinned": lambda: client.compare(long, points=200),
    }.items():
        report(deployment, what, f"{median_ms(action, 101):.1f} ms")
    memory = max(process.memory_info().rss for process in lab.pool_processes())
    report(deployment, "largest worker process", f"{memory / 1e6:.0f} MB")
    env = {"HEBBLAB_URL": lab.url, "HEBBLAB_TOKEN": lab.token}
    for command in (["--help"], ["runs"], ["show", run.id]):
        time = median_ms(lambda command=command: lab.cli(*command, env=env), 5)
        report(deployment, f"`hebblab {command[0]}`", f"{time:.0f} ms")


def first_run(**settings):
    with tempfile.TemporaryDirectory() as folder:
        lab = Embedded(folder, **settings)
        try:
            return seconds(lambda: lab.__enter__().admin.train(IRIS))
        finally:
            lab.__exit__()


if __name__ == "__main__":
    for deployment in deployments(__doc__):
        with started(deployment) as lab:
            measure(deployment, lab)
        if deployment == "embedded":
            report(deployment, "start to first finished run", f"{first_run():.1f} s")
            with tempfile.TemporaryDirectory() as empty:
                report(deployment, "the same, compiling", f"{first_run(cache_dir=empty):.1f} s")
