"""A lab outlives the coming, the going and the editing of its plugins."""

import io
import zipfile

import numpy as np
import pytest

from hebblab.client import ServerError
from hebblab.scaffold import write_package
from support.labs import PLUGINS, Embedded
from support.specs import assert_as_if_undisturbed, saved, scripted

IRIS = {"data": {"dataset": "iris"}, "epochs": 3}


def test_a_warm_restart_takes_up_the_plugins_as_they_now_are_and_loses_no_work(tmp_path):
    def add(name):
        return write_package(name, "classification", tmp_path / name)[0].rename(
            folder / f"{name}.py"
        )

    (folder := tmp_path / "plugins").mkdir()
    script = (PLUGINS / "scripted.py").read_text()
    (folder / "scripted.py").write_text(script)
    (folder / "edited.py").write_text(script.replace('"scripted"', '"edited"'))
    (folder / "future.py").write_text("HEBBLAB_API = 2")
    old = add("old")
    with Embedded(tmp_path, plugins_dir=folder) as lab:
        admin, http = lab.admin, lab.http
        complaint = "The plugin future.py did not load (it was written for plugin API 2"
        assert complaint in http.get("/queue").json()["problems"][0]
        assert complaint in lab.cli("doctor", check=False).stdout
        stored = [admin.train({"rule": "old", "seed": seed, **IRIS}) for seed in (1, 2)]
        weights = stored[0].weights()
        add("new")
        with pytest.raises(ServerError, match="no rule is called 'new'"):
            admin.submit({"rule": "new", **IRIS})
        edited = admin.submit(scripted(500, seconds=0.2) | {"rule": "edited"})
        kept = saved(admin.submit(scripted(500, seconds=0.01)))
        saved(edited)
        orphan = admin.submit({"rule": "old", **IRIS, "epochs": 10**6})

        old.unlink()
        (folder / "edited.py").write_text(
            (folder / "edited.py").read_text().replace("params.seconds", "0")
        )
        lab.api.terminate()
        assert lab.api.wait(60) == 0
        lab.start_api()

        assert admin.train({"rule": "new", **IRIS}).status == "succeeded"
        assert_as_if_undisturbed(kept)
        assert kept.notices == []
        assert "lost on attempt" not in lab.log.read_text()
        assert "the run started again" in edited.wait(60).notices[0]
        assert edited.metrics()["epoch"] == list(range(1, 501))
        assert orphan.refresh().waiting_for == "a worker that has the rule old"

        assert {run.id for run in admin.runs(rule="old")} == {run.id for run in (*stored, orphan)}
        assert admin.compare(stored).differences == {"seed": [1, 2]}
        np.testing.assert_equal(stored[0].weights(), weights)
        both = {"runs": ",".join(run.id for run in stored)}
        assert http.get("/compare/conditions", params=both).json()["conditions"][0]["n"] == 2
        assert stored[1].id in http.get("/export/runs.csv", params=both).text
        bundle = zipfile.ZipFile(io.BytesIO(http.get("/export/bundle.zip", params=both).content))
        assert f"checkpoints/{stored[0].id}.npz" in bundle.namelist()
        with pytest.raises(ServerError, match="needs the rule 'old', which is not installed"):
            stored[0].predict([[1, 2, 3, 4]])
