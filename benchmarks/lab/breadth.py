"""Each feature through HTTP, the client and the command line, at the usual size and ten times."""

import itertools
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from .setting import deployments, median_ms, started


class Size(NamedTuple):
    rows: int
    epochs: int
    seeds: int
    questions: int


SIZES = {"usual": Size(2_000, 200, 20, 100), "×10": Size(20_000, 2_000, 200, 1_000)}
COLUMNS = 23
EXAMPLES = Path(__file__).parents[2] / "examples"


def table(rows):
    rng = np.random.default_rng(rows)
    kinds = rng.integers(3, size=rows)
    values = rng.normal(size=(3, COLUMNS))[kinds] + 2 * rng.normal(size=(rows, COLUMNS))
    return pl.DataFrame(values).with_columns(kind=np.array(["oak", "elm", "ash"])[kinds])


def features(lab, size):
    """For each feature: a request as (method, path, options), a client's call, and a command."""
    client, out = lab.admin, Path(lab.folder, "out")
    frame, file, asked = table(size.rows), Path(lab.folder, "t.csv"), Path(lab.folder, "rows.json")
    frame.write_csv(file, float_precision=5)
    rows = frame.drop("kind").head(size.questions).rows()
    asked.write_text(str([list(row) for row in rows]))
    data = {"dataset": client.upload(file)["id"]}
    run = client.train({"rule": "mlp", "data": data, "epochs": 20, "seed": 1})
    base = {"rule": "mlp", "data": {"dataset": "iris"}, "epochs": size.epochs}
    grid = {"params.hidden": [[n] for n in (1, 2, 3, 5, 8, 13)]}
    study = client.submit_study({"base": base, "grid": grid, "seeds": size.seeds}).wait()
    long, ten = study.runs[0], [run.id for run in study.runs[:10]]
    at, upload = f"/runs/{run.id}", {"files": {"file": (file.name, file.read_bytes())}}
    fresh = itertools.count()

    def get(path, **query):
        return "GET", path, {"params": query}

    def exporting(name):
        request = get(f"/export/{name}", study=study.id)
        return request, lambda: study.export(name, out), ["export", name, study.id, "-o", out]

    def drawing(run, name, kind):
        return (
            get(f"/runs/{run.id}/figures/{name}.{kind}"),
            lambda: run.figure(name).save(out.with_suffix(f".{kind}")),
            ["figures", run.id, name, "--format", kind, "-o", lab.folder],
        )

    return {
        "upload": (("POST", "/datasets", upload), lambda: client.upload(file), ["upload", file]),
        "predict rows": (
            ("POST", f"{at}/predict", {"json": {"inputs": rows}}),
            lambda: run.predict(rows),
            ["predict", run.id, "--inputs", asked],
        ),
        "predict a file": (
            ("POST", f"{at}/predict/file", upload),
            lambda: run.predict_file(file),
            ["predict", run.id, "--file", file, "-o", out],
        ),
        "a run's metrics": (get(f"/runs/{long.id}/metrics"), long.metrics, None),
        "learning curves, as a spec": drawing(long, "learning_curve", "json"),
        "decision boundary, as a spec": drawing(run, "boundary", "json"),
        "decision boundary, as PNG": drawing(run, "boundary", "png"),
        "arithmetic, in the last epoch": (
            get(f"{at}/arithmetic", epoch=20),
            lambda: run.arithmetic(epoch=20),
            ["arithmetic", run.id, "--epoch", 20, "--no-weights"],
        ),
        "weights at an earlier epoch": (
            get(f"{at}/replay/weights", epoch=10),
            lambda: run.weights_at(10),
            ["weights", run.id, "--epoch", 10, "-o", out],
        ),
        "probe by lesions": (
            ("POST", f"{at}/probes?wait=300", {"json": {"probe": "lesion"}}),
            lambda: run.probe("lesion"),
            ["probe", run.id, "lesion"],
        ),
        "compare 10 runs": (
            get("/compare", runs=",".join(ten)),
            lambda: client.compare(ten),
            ["compare", *ten],
        ),
        "compare a study": (
            get(f"/studies/{study.id}/comparison"),
            study.comparison,
            ["compare", study.id],
        ),
        "a study's mean curves": (get(f"/studies/{study.id}/curves"), study.curves, None),
        "export runs.csv": exporting("runs.csv"),
        "export curves.csv": exporting("curves.csv"),
        "export curves.pdf": exporting("curves.pdf"),
        "export bundle.zip": exporting("bundle.zip"),
        "back up the lab": (None, None, lambda: ["backup", f"{out}{size.rows}-{next(fresh)}.db"]),
    }


COMMANDS = (
    "--help",
    "runs",
    "rules",
    "whoami",
    "experiment list",
    f"submit {EXAMPLES}/rules/mlp.yaml",
    f"train {EXAMPLES}/rules/mlp.yaml",
    "doctor",
)


def timed(lab, request, call, command):
    env = {"HEBBLAB_URL": lab.url, "HEBBLAB_TOKEN": lab.token}
    ways = (
        request and (lambda: lab.http.request(*request[:2], **request[2]).raise_for_status()),
        call,
        command and (lambda: lab.cli(*(command() if callable(command) else command), env=env)),
    )
    return [f"{median_ms(way, 3):,.0f}" if way else "" for way in ways]


if __name__ == "__main__":
    for deployment in deployments(__doc__):
        rows = {}
        with started(deployment) as lab:
            for command in COMMANDS:
                name = f"`hebblab {command.partition(' /')[0]}`"
                rows[name] = [timed(lab, None, None, command.split())]
            for size in SIZES.values():
                for feature, ways in features(lab, size).items():
                    rows.setdefault(feature, []).append(timed(lab, *ways))
        print(f"| {deployment}, ms: {' / '.join(SIZES)} | HTTP | Client | Command |")
        for feature, times in rows.items():
            cells = (" / ".join(filter(None, pair)) for pair in zip(*times, strict=True))
            print(f"| {feature} | {' | '.join(cells)} |", flush=True)
