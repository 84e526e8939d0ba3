"""Every route, as each kind of person. A route that is missing from the table fails the test."""

import io
import secrets
import zipfile
from types import SimpleNamespace

import pytest

from support.classes import new_group, signed_up, small_dataset
from support.specs import scripted

PEOPLE = ("nobody", "stranger", "member", "leader", "admin", "owner")
OK, CSV = "ok", {"file": ("d.csv", "x,kind\n1,a\n2,b\n")}
INLINE = {"inputs": [[1, 2], [2, 1]], "targets": ["a", "b"]}
ROWS = {"inputs": [[1, 2]]}

# Who gets what, in the order of PEOPLE. The owner and the member belong to the leader's group.
ANYONE = (401, OK, OK, OK, OK, OK)
ADMIN = (401, 403, 403, 403, OK, 403)
MANAGERS = (401, 404, 403, OK, OK, 403)
READERS = {
    "private": (401, 404, 404, 404, 404, OK),
    "submitted": (401, 404, 404, OK, 404, OK),
    "group": (401, 404, OK, OK, 404, OK),
    "everyone": ANYONE,
}


def owner_alone(state):
    """Those who may read a thing are told that it is not theirs. The rest learn nothing."""
    return (*(403 if answer == OK else answer for answer in READERS[state][:-1]), OK)


def cancellers(state):
    return READERS[state] if state == "submitted" else owner_alone(state)


RUN_ROUTES = {
    "GET /runs/{run_id}": (READERS.get, None),
    "GET /runs/{run_id}/metrics": (READERS.get, None),
    "GET /runs/{run_id}/confusion": (READERS.get, None),
    "GET /runs/{run_id}/figures": (READERS.get, None),
    "GET /runs/{run_id}/figures/{figure}": (READERS.get, None),
    "GET /runs/{run_id}/weights": (READERS.get, None),
    "GET /runs/{run_id}/probes": (READERS.get, None),
    "POST /runs/{run_id}/predict": (READERS.get, ROWS),
    "POST /runs/{run_id}/predict/file": (READERS.get, {"file": ("new.csv", "1,2\n")}),
    "GET /compare?runs={run_id}": (READERS.get, None),
    "GET /compare/conditions?runs={run_id}": (READERS.get, None),
    "GET /compare/curves?runs={run_id}": (READERS.get, None),
    "GET /export/{file}?runs={run_id}": (READERS.get, None),
    "POST /runs/{run_id}/clone?wait=60": (READERS.get, {"data": INLINE}),
    "POST /runs/{run_id}/continue?wait=60": (READERS.get, {"data": INLINE}),
    "POST /runs/{run_id}/cancel": (cancellers, None),
    "PATCH /runs/{run_id}": (owner_alone, {}),
    "GET /runs/{run_id}/sharing": (owner_alone, None),
    "PUT /runs/{run_id}/sharing": (owner_alone, {}),
    "DELETE /runs/{run_id}": (owner_alone, None),
}
NOISE = {"probe": "noise", "settings": {"levels": [1], "repeats": 1}}
ROW_ROUTES = {
    "GET /runs/{run_id}/arithmetic?count=1": None,
    "GET /runs/{run_id}/replay/weights?epoch=1": None,
    "GET /runs/{run_id}/figures/weights?epoch=1": None,
    "POST /runs/{run_id}/probes?wait=60": NOISE,
    "POST /studies/{study_id}/probes?wait=60": NOISE,
}
"""These need the run's dataset too."""
ANALYSIS_ROUTES = dict.fromkeys(
    [
        "GET /analyses/{analysis_id}",
        "GET /analyses/{analysis_id}/result",
        "GET /analyses/{analysis_id}/studies",
        "GET /analyses/{analysis_id}/export/{file}",
        "POST /analyses/{analysis_id}/cancel",
        "DELETE /analyses/{analysis_id}",
    ]
)
STUDY_ROUTES = {
    "GET /studies/{study_id}": (READERS.get, None),
    "GET /studies/{study_id}/comparison": (READERS.get, None),
    "GET /studies/{study_id}/curves": (READERS.get, None),
    "GET /export/{file}?study={study_id}": (READERS.get, None),
    "POST /studies/{study_id}/cancel": (cancellers, None),
    "POST /studies/{study_id}/extend": (owner_alone, {}),
    "POST /studies/{study_id}/retry": (owner_alone, None),
    "PATCH /studies/{study_id}": (owner_alone, {}),
    "GET /studies/{study_id}/sharing": (owner_alone, None),
    "PUT /studies/{study_id}/sharing": (owner_alone, {}),
    "DELETE /studies/{study_id}": (owner_alone, None),
}
DATASET_ROUTES = {
    "GET /datasets/{dataset_id}": (READERS.get, None),
    "POST /datasets/{dataset_id}/corrections": (owner_alone, {"header": True}),
    "GET /datasets/{dataset_id}/sharing": (owner_alone, None),
    "PUT /datasets/{dataset_id}/sharing": (owner_alone, {}),
    "DELETE /datasets/{dataset_id}": (owner_alone, None),
}
OTHER_ROUTES = {
    "GET /rules": (ANYONE, None),
    "GET /rules/{name}": (ANYONE, None),
    "GET /worlds": (ANYONE, None),
    "GET /worlds/{world}": (ANYONE, None),
    "GET /probes": (ANYONE, None),
    "GET /analyses": (ANYONE, None),
    "GET /experiments": (ANYONE, None),
    "GET /experiments/{experiment}": (ANYONE, None),
    "POST /experiments/{experiment}": (ANYONE, {"options": {"seeds": 1}}),
    "GET /runs": (ANYONE, None),
    "POST /runs": (ANYONE, scripted(0)),
    "GET /studies": (ANYONE, None),
    "POST /studies": (ANYONE, {"base": scripted(0)}),
    "POST /studies/dry-run": (ANYONE, {"base": scripted(0)}),
    "GET /export/{file}?group={group}": ((401, 404, 403, OK, 403, 403), None),
    "GET /datasets": (ANYONE, None),
    "POST /datasets": (ANYONE, CSV),
    "GET /me": (ANYONE, None),
    "PUT /me/password": ((401, 422, 422, 422, 422, 422), {"password": "short"}),
    "POST /me/groups": ((401, 422, 422, 422, 422, 422), {"code": "wrong"}),
    "GET /tokens": (ANYONE, None),
    "POST /tokens": (ANYONE, {"name": "laptop"}),
    "DELETE /tokens/{token_id}": (READERS["private"], None),
    "GET /users": (ADMIN, None),
    "POST /users": (ADMIN, {"name": f"new {secrets.token_hex(4)}"}),
    "PATCH /users/{user}": (ADMIN, {"limits": {"epochs": 9}}),
    "GET /queue": (ADMIN, None),
    "POST /queue/cancel": (ADMIN, {"run": "none"}),
    "GET /metrics": (ADMIN, None),
    "GET /groups": (ANYONE, None),
    "POST /groups": (ADMIN, {"name": f"new {secrets.token_hex(4)}"}),
    "GET /groups/{group}": ((401, 404, OK, OK, OK, OK), None),
    "DELETE /groups/{group}/code": (MANAGERS, None),
    "POST /groups/{group}/code": (MANAGERS, None),
    "POST /groups/{group}/roster": (MANAGERS, {"file": ("r.txt", f"new {secrets.token_hex(4)}")}),
    "PUT /groups/{group}/members/{user}": (MANAGERS, {"role": "member"}),
    "POST /users/{user}/reset": ((401, 404, 404, OK, OK, 404), None),
    "DELETE /groups/{group}/members/{user}": ((401, 404, 404, OK, OK, 404), None),
    "DELETE /users/{user}": (ADMIN, None),
    "DELETE /groups/{group}": ((401, 404, 403, OK, 404, 404), None),
}
OPEN_ROUTES = {
    "GET /healthz",
    "GET /readyz",
    "POST /sign-in",
    "POST /join",
    "POST /join/preview",
    "POST /welcome",
}


@pytest.fixture
def cast(lab, me):
    owner, leader, stranger, member = me, lab.person(), lab.person(), lab.person()
    group = new_group(lab, leader)
    for person in (member, owner):
        person.join(group["code"])
    https = [lab.http_as(None), stranger.http, member.http, leader.http, lab.http, owner.http]
    return SimpleNamespace(**locals())


def answers(cast, route, body, **ids):
    method, path = route.format(**ids).split()
    options = {"files" if body and "file" in body else "json": body}
    statuses = [http.request(method, path, **options).status_code for http in cast.https]
    return tuple(OK if status < 300 else status for status in statuses)


def audience(cast, state):
    return {"groups": [cast.group["id"]] * (state == "group"), "everyone": state == "everyone"}


def listed(cast, path, thing_id):
    pages = [http.get(path).json() for http in cast.https[1:]]
    return (401, *(OK if thing_id in [i["id"] for i in p["items"]] else 404 for p in pages))


def test_the_tables_cover_every_route(lab):
    paths = lab.http_as(None).get("/openapi.json").json()["paths"]
    routes = {f"{m.upper()} {p.removeprefix('/api/v1')}" for p in paths for m in paths[p]}
    walked = {
        route.split("?")[0].replace("figures/weights", "figures/{figure}")
        for route in RUN_ROUTES
        | ROW_ROUTES
        | ANALYSIS_ROUTES
        | STUDY_ROUTES
        | DATASET_ROUTES
        | OTHER_ROUTES
    }
    assert routes == walked | OPEN_ROUTES


@pytest.mark.parametrize("state", READERS)
def test_who_may_do_what_with_a_run(cast, state):
    spec = scripted() | {"data": {"dataset": small_dataset(cast.owner)}}
    run = cast.owner.train(spec | {"group": cast.group["name"] if state == "submitted" else None})
    run.share(**audience(cast, state))
    assert listed(cast, "/runs", run.id) == READERS[state]
    continuing = scripted(0) | {"data": INLINE, "from_run": run.id}
    assert answers(cast, "POST /studies?wait=60", {"base": continuing}) == READERS[state]
    assert answers(cast, "POST /runs?wait=60", continuing) == READERS[state]
    assert answers(cast, "POST /runs?wait=60", run.spec) == READERS["private"]  # its dataset
    for route, (expected, body) in RUN_ROUTES.items():
        found = answers(cast, route, body, run_id=run.id, file="runs.csv", figure="learning_curve")
        assert found == expected(state), route
        if route.startswith("PUT"):
            run.share(**audience(cast, state))


def test_replays_and_probes_need_both_the_run_and_its_dataset(cast):
    dataset = small_dataset(cast.owner)
    base = {"rule": "perceptron", "data": {"dataset": dataset}, "epochs": 1}
    study = cast.owner.submit_study({"base": base}).wait(60)
    ids = {"study_id": study.id, "run_id": study.runs[0].id}
    for of_run, of_data in ("everyone", "private"), ("private", "everyone"), ("everyone", "group"):
        study.share(**audience(cast, of_run))
        cast.owner.share_dataset(dataset, **audience(cast, of_data))
        narrower = of_run if of_data == "everyone" else of_data
        for route, body in ROW_ROUTES.items():
            assert answers(cast, route, body, **ids) == READERS[narrower], route


def test_an_analysis_is_its_owners_alone_and_so_are_the_data_that_it_brings(cast):
    dataset, common = small_dataset(cast.owner), small_dataset(cast.owner)
    run = cast.owner.train(scripted() | {"data": {"dataset": common}, "group": cast.group["id"]})
    run.share(everyone=True, datasets=True)
    forgetting = {"probe": "forgetting", "settings": {"data": {"dataset": dataset}}}
    assert answers(cast, f"POST /runs/{run.id}/probes?wait=60", forgetting) == READERS["private"]
    [analysis] = cast.owner.analyses()
    assert listed(cast, "/analyses", analysis.wait(60).id) == READERS["private"]
    for route in ANALYSIS_ROUTES:
        found = answers(cast, route, None, analysis_id=analysis.id, file="forgetting.csv")
        assert found == READERS["private"], route


@pytest.mark.parametrize("state", READERS)
def test_who_may_do_what_with_a_study(cast, state):
    base = scripted() | {"data": {"dataset": small_dataset(cast.owner)}}
    group = cast.group["name"] if state == "submitted" else None
    study = cast.owner.submit_study({"base": base, "group": group}).wait(60)
    study.share(**audience(cast, state))
    assert listed(cast, "/studies", study.id) == READERS[state]
    assert listed(cast, "/runs", study.runs[0].id) == READERS[state]
    for http, answer in zip(cast.https[1:], READERS[state][1:], strict=True):
        bundle = zipfile.ZipFile(io.BytesIO(http.get("/export/bundle.zip?rule=scripted").content))
        assert (f"checkpoints/{study.runs[0].id}.npz" in bundle.namelist()) == (answer == OK)
        has_data = any(name.startswith("datasets/") for name in bundle.namelist())
        assert has_data == (http is cast.owner.http)
    for route, (expected, body) in STUDY_ROUTES.items():
        found = answers(cast, route, body, study_id=study.id, file="runs.csv")
        assert found == expected(state), route
        if route.startswith("PUT"):
            study.share(**audience(cast, state))


@pytest.mark.parametrize("state", ["private", "group", "everyone"])
def test_who_may_do_what_with_a_dataset(cast, state):
    dataset, common = small_dataset(cast.owner), small_dataset(cast.owner)
    cast.owner.share_dataset(dataset, **audience(cast, state))
    cast.owner.share_dataset(common, everyone=True)
    assert listed(cast, "/datasets", dataset) == READERS[state]
    for field in ("dataset", "test", "validation", "monitor"):
        spec = scripted(0) | {"data": {"dataset": common, field: dataset}}
        assert answers(cast, "POST /runs?wait=60", spec) == READERS[state], field
        varied = {
            "base": scripted(0) | {"data": {"dataset": common}},
            "grid": {f"data.{field}": [dataset]},
        }
        for route in ("POST /studies?wait=60", "POST /studies/dry-run"):
            assert answers(cast, route, varied) == READERS[state], field
    for route, (expected, body) in DATASET_ROUTES.items():
        assert answers(cast, route, body, dataset_id=dataset) == expected(state), route
        if route.startswith("PUT"):
            cast.owner.share_dataset(dataset, **audience(cast, state))


def test_who_may_do_what_with_people_and_groups(lab, cast):
    ids = {
        "name": "mlp",
        "world": "pole",
        "experiment": "letters",
        "file": "marks.csv",
        "token_id": cast.owner.create_token("spare")["id"],
        "group": cast.group["id"],
        "user": signed_up(lab, cast.group).me()["id"],
    }
    in_the_group = (401, 404, OK, OK, OK, OK)
    assert answers(cast, "POST /runs", scripted(0) | {"group": ids["group"]}) == in_the_group
    for route, (expected, body) in OTHER_ROUTES.items():
        assert answers(cast, route, body, **ids) == expected, route


def test_only_leaders_see_a_groups_code_and_members(cast):
    seen = cast.member.group(cast.group["id"])
    assert (seen["code"], seen["join_url"], seen["members"]) == (None, None, None)
    assert len(cast.leader.group(cast.group["id"])["members"]) == 2


def test_leaving_a_group_ends_what_was_shared_with_it(cast):
    run = cast.owner.train(scripted())
    run.share([cast.group["name"]])
    assert cast.member.run(run.id).owner == cast.owner.user["name"]
    cast.member.remove_member(cast.group["id"], cast.member.user["name"])
    assert cast.member.http.get(f"/runs/{run.id}").status_code == 404
    cast.leader.delete_group(cast.group["id"])  # which must not leave it shared with no group
    assert cast.stranger.http.get(f"/runs/{run.id}").status_code == 404


def test_sharing_a_run_offers_to_share_its_dataset(cast):
    dataset = small_dataset(cast.owner)
    run = cast.owner.train(scripted() | {"data": {"dataset": dataset}})
    assert run.share([cast.group["id"]])["unshared_datasets"] == [{"id": dataset, "name": "d.csv"}]
    assert run.share([cast.group["id"]], datasets=True)["unshared_datasets"] == []
    assert cast.member.train(run.spec).summary == run.summary


def test_a_run_can_be_handed_in_later_and_withdrawn(cast):
    run, name = cast.owner.train(scripted()), cast.group["name"]
    assert run.change(group=name).group == name
    assert [one.id for one in cast.leader.runs(group=name, owner=run.owner)] == [run.id]
    run.change(group=None)
    assert list(cast.leader.runs(group=name)) == []
