"""Studies, finding and exports over HTTP, on both deployments."""

import csv
import json
import shutil
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import event

import hebblab
from hebblab.client import ServerError
from hebblab.service.app import create_app
from hebblab.service.lab import Lab
from hebblab.settings import Settings
from hebblab.store import filters, finding, people
from hebblab.store.database import Database
from hebblab.studies.verifying import verify
from support.classes import new_group, signed_up, small_dataset
from support.labs import PLUGINS
from support.servers import until
from support.specs import TINY, assert_as_if_undisturbed, scripted

SCRIPTED = {"rule": "scripted", "data": TINY, "epochs": 3}
IRIS = {
    "base": {"rule": "mlp", "data": {"dataset": "iris", "validation": 0.2}, "epochs": 20},
    "conditions": {"small": {"params": {"hidden": [1]}}, "linear": {"rule": "widrow_hoff"}},
    "seeds": 4,
}


def timeless(comparison):
    found = json.loads(json.dumps(comparison))
    return found | {"conditions": [row | {"train_seconds": 0} for row in found["conditions"]]}


def test_a_study_gives_what_it_does_with_no_server(me):
    response = me.http.post("/studies?wait=100", json=IRIS)
    assert (response.status_code, response.json()["status"]) == (201, "finished")
    study, local = me.study(response.json()["id"]), hebblab.study(IRIS)
    assert study.counts["succeeded"] == 8
    comparison = me.http.get(f"/studies/{study.id}/comparison").json()
    assert timeless(comparison) == timeless(local.comparison())
    np.testing.assert_equal(me.http.get(f"/studies/{study.id}/curves").json(), local.curves())
    assert [run.condition for run in study.runs] == ["small", "linear"] * 4
    assert_as_if_undisturbed(study.runs[5])


def test_one_file_reproduces_the_sonar_table(lab, me, shared, tmp_path):
    for part in ("train", "test"):
        shutil.copy(shared / f"data/sonar/sonar-{part}.csv", tmp_path)
    env = {"HEBBLAB_URL": lab.url, "HEBBLAB_TOKEN": me.user["token"]}
    spec = Path(__file__).parents[2] / "examples/sonar.yaml"
    assert "hidden=[12]" in lab.cli("submit", spec, env=env, cwd=tmp_path).stdout
    found = next(me.studies()).comparison()
    # From plain NumPy scripts: the first is a mean of 100 seeds, and the others of ten.
    reference = [0.826, 0.888, 0.880, 0.928, 0.911, 0.912]
    assert [row["mean"] for row in found["conditions"]] == pytest.approx(reference, abs=0.03)
    assert "split is fixed" in found["method"]


def test_a_dry_run_checks_and_counts_and_stores_nothing(me):
    found = me.dry_run(IRIS | {"folds": 3})
    assert (found["runs"], found["checked"], found["conditions"]) == (24, 24, ["small", "linear"])
    bad = IRIS | {"grid": {"params.activation": ["tanh"]}}
    for send in (me.dry_run, me.submit_study):
        with pytest.raises(ServerError, match=r"params\.activation.*'linear, activation=tanh'"):
            send(bad)
    assert list(me.runs()) == list(me.studies()) == []


def test_a_study_past_a_limit_is_refused_whole(lab, me):
    lab.admin.change_user(me.user["name"], limits={"queued_runs": 7})
    assert me.http.post("/studies", json=IRIS).status_code == 429
    assert (list(me.studies()), me.me()["stored_bytes"]) == ([], 0)


def test_extending_repeats_no_work_and_deleting_frees_it_all(me):
    study = me.submit_study({"base": SCRIPTED, "seeds": 2}).wait(60)
    before = [run.fields for run in study.runs]
    study.extend(seeds=3, conditions={"long": {"epochs": 5}}).wait(60)
    assert [run.fields for run in study.runs[:2]] == before
    cells = sorted((run.condition, run.spec["seed"], run.epoch) for run in study.runs)
    assert cells == [(name, s, n) for name, n in (("base", 3), ("long", 5)) for s in range(3)]
    study.runs[0].delete()
    assert study.comparison()["conditions"][0]["deleted"] == 1
    assert study.extend().wait(60).counts["succeeded"] == 6
    study.delete()
    assert (list(me.runs()), me.me()["stored_bytes"]) == ([], 0)


def test_cancelled_and_failed_runs_can_go_on_bit_for_bit(lab, me):
    data = {"dataset": "moons", "validation": 0.2}
    base = SCRIPTED | {"params": {"seconds": 0.01}, "data": data, "stop": {"patience": 999}}
    lab.admin.change_user(me.user["name"], limits={"run_seconds": 0.3})
    study = me.submit_study({"base": base | {"epochs": 200}, "seeds": 3}).wait(60)
    assert study.comparison()["conditions"][0]["failed"] == 3
    lab.admin.change_user(me.user["name"], limits={"run_seconds": None})
    study.retry()
    until(lambda: study.refresh().counts["running"])
    assert study.cancel().wait(60).counts["cancelled"] >= 1
    assert study.retry().done
    for run in study.retry(cancelled=True).runs:
        assert_as_if_undisturbed(run)


def test_a_single_run_goes_ahead_of_its_owners_study(me):
    study = me.submit_study(
        {"base": SCRIPTED | {"params": {"seconds": 0.01}, "epochs": 10**6}, "seeds": 9}
    )
    until(lambda: study.refresh().counts["running"] == 2)
    assert me.submit(scripted()).wait(60).status == "succeeded"


def test_cloning_and_continuing(me):
    first = me.train({"rule": "mlp", "data": {"dataset": "iris"}, "epochs": 3})
    assert me.compare([first, first.clone(epochs=5).wait()]).differences == {"epochs": [3, 5]}
    assert first.clone(rule="perceptron").wait().status == "succeeded"
    changes = {"params": {"optimizer": "adam"}, "data": {"dataset": "wine"}}
    fresh = me.train({"rule": "mlp", "epochs": 3, "seed": first.spec["seed"], **changes})
    assert first.clone(**changes).wait().spec == fresh.spec  # so no default is carried over
    np.testing.assert_equal(first.continued(epochs=0).wait().weights(), first.weights())
    assert first.continued(epochs=50).wait().summary["train_loss"] < first.summary["train_loss"]


def test_any_runs_are_pooled_by_their_settings_and_repeats_count_once(me):
    spec = {"rule": "widrow_hoff", "data": {"dataset": "wine"}}
    runs = [me.train(spec | {"epochs": n, "seed": seed}) for n in (1, 9) for seed in (0, 1, 2, 2)]
    assert len({run.spec["params"]["learning_rate"] for run in runs}) > 1  # each from its split
    found = me.choose(runs).comparison()
    assert [(row["name"], row["n"]) for row in found["conditions"]] == [
        ("epochs=1", 3),
        ("epochs=9", 3),
    ]


def test_finding_by_labels_dates_settings_and_scores(me):
    a = me.train(scripted(2, losses=[0.5], busy=True) | {"name": "100% mine", "tags": ["x y"]})
    b = me.train(scripted(10, losses=[0.25], predict_fault="none") | {"name": "1000 more"})
    b.change(tags=["x", "X Y"], notes="two\nlines")
    assert (me.run(b.id).tags, b.notes) == (["x", "X Y"], "two\nlines")
    assert (b.change(name="Éa").spec["name"], b.spec["tags"]) == ("Éa", b.tags)
    tokyo, created = timezone(timedelta(hours=9)), datetime.fromisoformat(b.created)
    just_before = (created - timedelta(microseconds=200)).astimezone(tokyo).isoformat()
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).date().isoformat()
    for search, wanted in [
        ({"tag": "x y"}, [a]),
        ({"name": "0% M"}, [a]),
        ({"name": "éA"}, [b]),
        ({"where": "params.busy=True AND params.seconds<.01"}, [a]),
        ({"where": "params.predict_fault='none'"}, [b]),
        ({"since": just_before}, [b]),
        ({"until": just_before}, [a]),
        ({"since": tomorrow}, []),
        ({"where": "epochs>9"}, [b]),
        ({"where": "params.busy=true"}, [a]),
        ({"where": "params.predict_fault != none"}, [a]),
        ({"where": "params.losses=[0.5] and seed=1"}, [a]),
        ({"where": "summary.train_loss<=0.25"}, [b]),
        ({"where": "params.predict_fault>1"}, []),
        ({"sort": "epochs", "limit": 1}, [a]),
        ({"sort": "-params.losses"}, [a, b]),
        ({"sort": "-params.busy"}, [a, b]),
    ]:
        assert [run.id for run in me.runs(**search)] == [run.id for run in wanted], search
    for sort in ("epochs", "params.busy", "params.none", "owner", "group", "tags", "seed"):
        assert len(list(me.connection.items("/runs", sort=sort, limit=1))) == 2
    for query in (
        "where=colour=red",
        "where=epochs>many",
        "where=epochs",
        "tag=a&tag=b",
        "until=2028",
        "where=epochs=1 or epochs=2",
        "sort=summary.test_acuracy",
    ):
        assert me.http.get(f"/runs?{query}").status_code == 422


def test_runs_with_no_seed_in_common_are_told_so(me):
    runs = [me.train(scripted(n) | {"seed": 10 * n + k}) for n in (1, 2) for k in range(2)]
    (pair,) = me.choose(runs).comparison()["pairs"]
    assert (pair["lost"], pair["verdict"][:17]) == (0, "no seed in common")


def test_a_study_that_would_copy_too_much_inline_data_is_refused(me):
    data = {"inputs": np.eye(100).tolist(), "targets": ["a", "b"] * 50}
    response = me.http.post("/studies", json={"base": SCRIPTED | {"data": data}, "seeds": 10_000})
    assert (response.status_code, list(me.studies())) == (413, [])


def test_lists_are_the_same_for_people_with_many_runs(lab, me, monkeypatch):
    other, db = lab.person(), Database(lab.database_url)
    own, shared, _private = me.train(scripted()), other.train(scripted()), other.train(scripted())
    shared.share(everyone=True)
    for few in (0, 2000):
        monkeypatch.setattr(filters, "FEW_RUNS", few)
        found = finding.find(db, people.named(db, me.user["name"]), finding.Search())
        assert [run.id for run in found.items] == [shared.id, own.id]


def test_a_groups_work_for_marking(lab, me):
    group = new_group(lab, me)
    busy, idle = signed_up(lab, group), signed_up(lab, group)
    run = busy.train(scripted() | {"group": group["id"], "name": "=cmd()"})
    busy.train(scripted() | {"name": "private"})
    sheet = b"".join(me.choose(group=group["name"]).exported("marks.csv")).decode()
    rows = [(r["owner"], r["name"], r["status"]) for r in csv.DictReader(sheet.splitlines())]
    assert rows == [
        (run.owner, "'=cmd()", "succeeded"),
        (idle.user["name"], "", "nothing submitted"),
    ]


def test_exports_from_the_command_line_and_a_bundle_that_verifies(lab, me, tmp_path):
    data = {"dataset": small_dataset(me)}
    parent = me.train(scripted() | {"data": data})
    study = me.submit_study({"base": SCRIPTED | {"data": data, "from_run": parent.id}, "seeds": 2})
    env = {"HEBBLAB_URL": lab.url, "HEBBLAB_TOKEN": me.user["token"]}
    for file in ("bundle.zip", "curves.png"):
        lab.cli("export", file, study.wait(60).id, env=env, cwd=tmp_path)
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert lab.cli("verify", tmp_path / "bundle.zip").stdout == "2 identical\n"
    bundle = hebblab.open_bundle(tmp_path / "bundle.zip", PLUGINS)
    assert bundle.runs[1].predict([[3, 1]]) == study.runs[1].predict([[3, 1]])
    assert timeless(bundle.comparison()) == timeless(study.comparison())

    me.delete_dataset(data["dataset"])
    without = hebblab.open_bundle(study.export("bundle.zip", tmp_path / "bundle.zip"), PLUGINS)
    assert {one.verdict for one in verify(without)} == {"unverified"}
    refused = lab.cli(
        "export", "table.md", study.id, "--metric", "nope", env=env, cwd=tmp_path, check=False
    )
    assert "train_loss" in refused.stderr
    assert not list(tmp_path.glob("*table.md*"))


def test_no_list_makes_a_query_for_each_row(lab, me):
    settings = Settings(data_dir=lab.folder / "data", database_url=lab.database_url)
    here, statements = Lab(settings), []
    browser = create_app(here).test_client()
    event.listen(here.db.engine, "before_cursor_execute", lambda *_: statements.append(1))

    def queries(path):
        statements.clear()
        response = browser.get(
            f"/api/v1{path}", headers={"Authorization": me.http.headers["Authorization"]}
        )
        assert (response.status_code, bool(response.data)) == (200, True)
        response.close()
        return len(statements)

    paths = [
        "/runs?sort=summary.train_loss",
        "/studies",
        "/datasets",
        "/groups",
        "/export/runs.csv",
    ]
    counts = []
    for more in (1, 5):
        for _ in range(more):
            small_dataset(me)
            group = new_group(lab, me)["id"]
            me.submit_study({"base": SCRIPTED, "seeds": 2, "group": group}).wait(60)
        counts.append([queries(path) for path in [*paths, "/compare/conditions"]])
    assert counts[0] == counts[1]
