"""What each release stored still opens whole. `make.py` wrote the folders, which never change."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import hebblab
from hebblab.registry import installed
from hebblab.service import backups
from hebblab.service.app import create_app
from hebblab.service.lab import Lab
from hebblab.settings import Settings
from hebblab.store.database import Database
from support.labs import Embedded
from support.servers import PASSWORD

FOLDERS = sorted(file.parent for file in Path(__file__).parent.glob("*/expected.json"))
pytestmark = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


@pytest.fixture
def expected(folder):
    return json.loads((folder / "expected.json").read_text())


def assert_holds(now, then, where="", tolerance=1e-9):
    """All that was said then is said now. Fields may have been added."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert_holds(now[name], value, f"{where}.{name}", tolerance)
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for at, value in enumerate(then):
            assert_holds(now[at], value, f"{where}[{at}]", tolerance)
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=tolerance, abs=tolerance), where
    else:
        assert now == then, where


def assert_predicts(run, weights, stored):
    np.testing.assert_equal({name: w.tolist() for name, w in weights.items()}, stored["weights"])
    assert_holds(run.predict(stored["inputs"]), stored["answer"], run.id, tolerance=1e-4)


def test_the_data_folder_is_served_whole(folder, expected, tmp_path):
    shutil.copytree(folder / "data", tmp_path / "data")
    with Embedded(tmp_path) as lab:
        login = {"name": expected["person"], "password": PASSWORD}
        ann = lab.client_for(lab.http_as(None).post("/sign-in", json=login).json())
        for path, answer in expected["read"].items():
            assert_holds(ann.http.get(path).json(), answer, path)
        for run_id, stored in expected["runs"].items():
            assert_predicts(run := ann.run(run_id), run.weights(), stored)
        assert ann.run(expected["queued"]).wait(120).status == "succeeded"
        onward = next(ann.runs(name="first try")).continued(epochs=1)
        assert onward.wait(120).status == "succeeded"
        (dataset,) = ann.datasets()
        assert ann.correct_dataset(dataset["id"], types={"p0": "category"})["rows"] == 30


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_backup_restores_whole(folder, expected, database, tmp_path, request):
    url = f"sqlite:///{tmp_path}/lab.db"
    if database == "postgresql":
        url = request.getfixturevalue("postgresql").new_database()
    backups.restore(Database(url), folder / "backup.db")
    http = create_app(Lab(Settings(data_dir=tmp_path, database_url=url))).test_client()
    login = {"name": expected["person"], "password": PASSWORD}
    headers = {"Authorization": f"Bearer {http.post('/api/v1/sign-in', json=login).json['token']}"}
    for path, answer in expected["read"].items():
        assert_holds(http.get(f"/api/v1{path}", headers=headers).json, answer, path)
    for run_id, stored in expected["runs"].items():
        content = http.get(f"/api/v1/runs/{run_id}/weights", headers=headers).data
        assert {k: w.tolist() for k, w in np.load(io.BytesIO(content)).items()} == stored["weights"]


def test_the_bundle_opens_whole(folder, expected):
    runs = {run.id: run for run in hebblab.open_bundle(folder / "bundle.zip").runs}
    assert runs.keys() == {path.split("/")[2] for path in expected["read"] if "/metrics" in path}
    for run_id, run in runs.items():
        then = expected["read"][f"/runs/{run_id}"]
        fields = {name: then[name] for name in ("name", "status", "epoch", "provenance", "notes")}
        assert_holds(vars(run), fields, run_id)
        assert_holds(run.spec, {k: v for k, v in then["spec"].items() if k not in ("name", "tags")})
        curves = expected["read"][f"/runs/{run_id}/metrics"]["metrics"]
        np.testing.assert_equal(run.metrics, {k: np.array(v, float) for k, v in curves.items()})
    for run_id, stored in expected["runs"].items():
        assert_predicts(runs[run_id], runs[run_id].weights, stored)


def test_every_rule_that_was_stored_is_still_there_and_the_last_folder_has_all(folder, expected):
    stored = {expected["read"][f"/runs/{run_id}"]["rule"] for run_id in expected["runs"]}
    ours = {name for name, rule in installed().rules.items() if rule.plugin.startswith("hebblab.")}
    assert stored == ours if folder == FOLDERS[-1] else stored <= ours
