"""Probes and far replays in a lab, through the API, the client and the command line."""

import csv
import json

import numpy as np
import pytest
from sqlalchemy import update

import hebblab
from hebblab.errors import Refusal
from hebblab.store.database import Database
from hebblab.store.tables import Run
from support.servers import until
from support.specs import scripted

IRIS = {"rule": "mlp", "params": {"hidden": [3]}, "data": {"dataset": "iris"}, "epochs": 6}
SEEDED = IRIS | {"seed": 4}


def cli_of(lab, me):
    env = {"HEBBLAB_URL": lab.url, "HEBBLAB_TOKEN": me.user["token"]}
    return lambda *arguments, **options: lab.cli(*arguments, env=env, **options)


def test_a_lab_probes_as_a_local_run_does(me):
    run, local = me.train(SEEDED), hebblab.train(SEEDED)
    assert run.probes() == [one | {"unavailable": None} for one in local.probes()]
    new = {"dataset": {"file": np.array([[5, 3, 1, 0.5], [7, 3, 6, 2], [6, 2, 4, 1]])}}
    for name, settings in [("lesion", {"repeats": 3}), ("hidden", {"by": ["target"]})]:
        assert run.probe(name, **settings) == json.loads(json.dumps(local.probe(name, **settings)))
    map_ = {"rule": "competitive", "data": new, "epochs": 2, "seed": 0}
    found = [
        train(map_).probe("forgetting", data=new).table() for train in (me.train, hebblab.train)
    ]
    assert found[0] == found[1]
    assert [one.name for one in me.analyses(run=run.id)] == ["hidden", "lesion"]


def test_a_probe_of_a_study_awaits_its_runs(me):
    spec = {"base": IRIS, "seeds": 3, "grid": {"params.hidden": [[2], [4]]}}
    study = me.submit_study({"base": scripted(10**6, seconds=0.01)})
    waiting = study.submit_probe("noise")
    assert (waiting.status, waiting.waiting_for) == ("queued", "its runs to end")
    study.cancel()
    with pytest.raises(Refusal, match="None of these runs has succeeded"):
        waiting.report()
    report = me.submit_study(spec).probe("noise", levels=[0.5], repeats=2)
    assert report.table() == hebblab.study(spec).probe("noise", levels=[0.5], repeats=2).table()


def test_mistakes_are_refused_at_once_and_queue_nothing(me):
    run, study = me.train(SEEDED), me.submit_study({"base": IRIS}).wait(60)
    for path in f"/runs/{run.id}/probes", f"/studies/{study.id}/probes":
        for probe, settings, status, field in [
            ("lesions", {}, 422, "probe"),
            ("lesion", {"share": 1}, 422, "share"),
            ("lesion", {"units": [3]}, 422, "units"),
            ("forgetting", {"data": {"dataset": "irises"}}, 422, "data.dataset"),
            ("forgetting", {"data": {"dataset": "iris"}, "epochs": 10**8}, 422, "epochs"),
            ("basins", {}, 409, None),
        ]:
            problem = me.http.post(path, json={"probe": probe, "settings": settings}).json()
            assert (problem["status"], problem["field"]) == (status, field)
    assert list(me.analyses()) == []


def test_a_repeated_request_queues_one_probe(me):
    path, once = f"/runs/{me.train(scripted()).id}/probes", {"Idempotency-Key": "k"}
    first, second = (me.http.post(path, json={"probe": "noise"}, headers=once) for _ in range(2))
    assert first.headers["Location"] == second.headers["Location"]
    assert len(list(me.analyses())) == 1


def test_a_long_probe_shows_progress_and_can_be_cancelled(lab, me):
    spec = scripted()
    slow = {"data": spec["data"], "epochs": 10**5, "params": {"seconds": 0.01}}
    analysis = me.train(spec).submit_probe("forgetting", **slow)
    until(lambda: analysis.refresh().progress > 0)
    [job] = until(lambda: [j for j in lab.admin.queue()["running"] if j["run_id"] == analysis.id])
    assert job["kind"] == "probe"
    assert analysis.cancel().wait(60).status == "cancelled"
    with pytest.raises(Refusal, match="is cancelled, so it has no result"):
        analysis.report()


def test_a_rule_that_raises_fails_only_the_probe(me):
    spec = scripted()
    analysis = me.train(spec).submit_probe(
        "forgetting", data=spec["data"], params={"fault": "raise"}
    )
    with pytest.raises(Refusal, match="ZeroDivisionError") as refused:
        analysis.report()
    assert refused.value.status == 424
    assert "misbehave" in analysis.traceback


def test_tables_and_figures_can_be_taken_away(lab, me, tmp_path):
    cli, run = cli_of(lab, me), me.train(SEEDED)
    out = cli("probe", run.id, "lesion", "--set", "units=[0, 2]", "-o", tmp_path, "--format", "svg")
    assert [line[:8].strip() for line in out.stdout.splitlines()] == ["removed", "none", "0, 2"]
    with (tmp_path / "lesion.csv").open() as file:
        assert float(next(csv.DictReader(file))["score"]) == run.summary["test_accuracy"]
    [analysis] = me.analyses()
    for file in ("lesion.csv", "lesion.svg"):
        exported = me.http.get(f"/analyses/{analysis.id}/export/{file}")
        assert exported.content == (tmp_path / file).read_bytes()
    assert "lesion.csv" in me.http.get(f"/analyses/{analysis.id}/export/x.txt").json()["detail"]
    assert f"{analysis.id} deleted" in cli("delete", analysis.id).stdout


def far(lab, run, **fields):
    """Make a run seem to have taken an hour."""
    with Database(lab.database_url).write() as session:
        session.execute(update(Run).filter_by(id=run.id).values(train_seconds=3600, **fields))
    return run


def test_a_far_replay_is_queued_and_the_client_waits_for_it(lab, me):
    run, local = me.train(SEEDED), hebblab.train(SEEDED)
    near = run.figure("weights", epoch=2)
    assert list(me.analyses()) == []
    far(lab, run)
    assert run.figure("weights", epoch=2) == near != run.figure("weights")
    assert near == json.loads(json.dumps(local.figure("weights", epoch=2)))
    assert run.arithmetic(epoch=5, count=2) == local.arithmetic(epoch=5, count=2)
    for _ in range(2):
        np.testing.assert_equal(run.weights_at(3), local.weights_at(3))
    names = [one.name for one in me.analyses(kind="replay") if one.expires]
    assert names == ["weights at epoch 3", "arithmetic at epoch 5", "weights at epoch 2"]


def test_a_far_replay_that_fails_says_why_and_can_be_asked_for_again(lab, me):
    run = far(lab, me.train(SEEDED))
    with pytest.raises(Refusal, match="first: epoch 2 has 120 updates") as refused:
        run.arithmetic(epoch=2, first=121)
    assert refused.value.status == 422
    assert list(me.analyses()) == []
