"""Store a small lab in this version's formats: python tests/formats/make.py NUMBER

The new folder gets a data folder, a backup, a bundle, and what the lab answered about them. Its
accounts and keys are made for the purpose, and open nothing else.
"""

import io
import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1]))

from support.labs import Embedded
from support.servers import PASSWORD

RNG = np.random.default_rng(0)
PICTURES = RNG.integers(2, size=(3, 16))
BITS = np.abs(np.repeat(PICTURES, 10, axis=0) - (RNG.random((30, 16)) < 0.1))
LABELS = np.repeat(["Éire", "=oak", "007"], 10)
SMALL = {
    "cnn": {"filters": [2], "hidden": [3]},
    "elman": {"hidden": 3},
    "evolution": {"population": 4},
    "mlp": {"hidden": [3], "momentum": 0.5},
    "rbf": {"hidden": 3},
    "som": {"rows": 2, "cols": 3},
}
PASSING = ("join_url", "limits", "method", "stored_bytes")
"""Fields that depend on the server that is asked, and not on what is stored."""


def material(task, dataset):
    """A run's `data` for a task, and inputs to predict for."""
    rows = BITS[::10].tolist()
    return {
        "memory": ({"inputs": PICTURES.tolist()}, rows),
        "association": ({"inputs": PICTURES.tolist(), "targets": np.eye(3).tolist()}, rows),
        "sequence": ({"sequences": [list("abcabd")]}, [list("abc")]),
        "control": ({"world": "pole", "settings": {"steps": 50}}, [[[0.1, 0, 0.02, 0]]]),
    }.get(task, ({"dataset": dataset, "target": "kind"}, rows))


def populate(lab):
    """Returns a person, the paths of what they can read, and questions for their runs."""
    ann, bo = (lab.client_for(lab.admin.create_user(name)) for name in ("Ann Ås", "bo"))
    ann.set_password(PASSWORD)
    group = ann.group(lab.admin.create_group("Neural nets", ["Ann Ås"])["id"])
    bo.http.post("/me/groups", json={"code": group["code"]}).raise_for_status()
    lines = [[*(f"p{n}" for n in range(16)), "kind"], *np.column_stack([BITS, LABELS]).tolist()]
    file = {"file": ("pictures.csv", "\n".join(map(";".join, lines)))}
    dataset = ann.http.post("/datasets", files=file).json()["id"]

    runs, questions = [], {}
    for rule in ann.rules():
        for task in [t for at, t in enumerate(rule["tasks"]) if at == 0 or t == "control"]:
            data, inputs = material(task, dataset)
            spec = {"rule": rule["name"], "params": SMALL.get(rule["name"], {}), "data": data}
            runs.append(run := ann.train(spec | {"epochs": min(3, rule["epochs"]), "seed": 1}))
            assert run.status == "succeeded", run.error
            questions[run.id] = inputs
    mlp = next(run for run in runs if run.rule == "mlp")
    mlp.change(name="first try", notes="two\nlines", tags=["a", "β"]).share(["Neural nets"])
    xor = {"data": {"dataset": "xor"}, "epochs": 5}
    mlp.continued(epochs=2).wait()
    ann.train(xor | {"rule": "widrow_hoff", "params": {"learning_rate": 1e6}})
    bo.train(xor | {"rule": "perceptron", "group": "Neural nets"})
    report = ann.submit_experiment("letters", seeds=1).wait()
    grid = {"params.hidden": [[1], [2]]}
    study = ann.submit_study({"base": xor | {"rule": "mlp"}, "grid": grid, "seeds": 2}).wait()
    asking = ann.http.post(f"/runs/{mlp.id}/probes?wait=60", json={"probe": "inputs"})
    probe = asking.raise_for_status().json()["id"]

    paths = ["/me", f"/groups/{group['id']}", f"/datasets/{dataset}"]
    paths += [f"/studies/{study.id}", f"/studies/{study.id}/comparison", f"/runs/{mlp.id}/sharing"]
    paths += [f"/analyses/{one}{part}" for one in (probe, report.id) for part in ("", "/result")]
    parts = ("", "/metrics", "/confusion")
    paths += [f"/runs/{run.id}{part}" for run in ann.runs() for part in parts]
    return ann, paths, questions


def answers(ann, paths, questions):
    def weights(run_id):
        arrays = np.load(io.BytesIO(ann.run(run_id).weights_file()))
        return {name: array.tolist() for name, array in arrays.items()}

    def read(path):
        found = ann.http.get(path).raise_for_status().json()
        return {field: value for field, value in found.items() if field not in PASSING}

    return {
        "person": ann.user["name"],
        "read": {path: read(path) for path in paths},
        "runs": {
            run_id: {"inputs": inputs, "answer": ann.run(run_id).predict(inputs)}
            | {"weights": weights(run_id)}
            for run_id, inputs in questions.items()
        },
    }


def main(folder):
    (folder / "data").mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        (none := Path(scratch, "plugins")).mkdir()
        with Embedded(scratch, plugins_dir=none) as lab:
            ann, paths, questions = populate(lab)
            expected = answers(ann, paths, questions)
            ann.choose().export("bundle.zip", folder / "bundle.zip")
            lab.api.terminate()
            lab.api.wait()
            lab.api = lab.spawn("api")  # with no worker, so that this run is stored unfinished
            lab.wait_until_healthy()
            expected["queued"] = ann.submit({"rule": "hebb", "data": {"dataset": "and"}}).id
            lab.cli("backup", Path(scratch, "backup.db"))
        shutil.copyfile(Path(scratch, "backup.db"), folder / "backup.db")
        with closing(sqlite3.connect(Path(scratch, "data/hebblab.db"))) as database:
            database.execute("VACUUM INTO ?", [str(folder / "data/hebblab.db")])
    (folder / "expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main(Path(__file__).parent / sys.argv[1])
