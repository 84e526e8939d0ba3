"""What the pages do and refuse, on both deployments, with no browser."""

import ast
import json
import shlex
from pathlib import Path

import httpx
import pytest

from support.classes import new_group, signed_up, small_dataset
from support.pages import PASSWORD, Visitor, complaint, texts, values
from support.servers import until
from support.specs import scripted

EXAMPLES = sorted(Path(__file__).parents[2].glob("examples/rules/*.yaml"))
embedded = pytest.mark.parametrize("deployment", ["embedded"], indirect=True)


@pytest.fixture
def visitor(lab, me):
    return Visitor(lab.url, me.user["link"])


@embedded
def test_the_cookie_is_strict_and_opens_only_pages(lab, me, visitor):
    account = visitor.get("/account")
    assert "unsafe" not in account.headers["Content-Security-Policy"]
    [cookie] = visitor.cookies.jar
    assert (cookie.has_nonstandard_attr("HttpOnly"), cookie._rest["SameSite"]) == (True, "Lax")
    assert visitor.get("/api/v1/me").status_code == 401
    bearer = {"Authorization": f"Bearer {me.user['token']}"}
    assert httpx.get(f"{lab.url}/runs", headers=bearer).status_code == 302
    run = me.train(scripted())
    for address in ("/runs/new", "/datasets", "/account/tokens", f"/runs/{run.id}/delete"):
        assert visitor.post(address, data={"name": "x"}).status_code == 400

    kept = dict(visitor.cookies)
    visitor.send_form(visitor.page("/runs"), "header form")
    assert httpx.get(f"{lab.url}/account", cookies=kept).status_code == 302
    door = visitor.get("/runs?rule=som", headers={"Accept": "text/html"})
    back = visitor.send_form(visitor.page(door.url), name=me.user["name"], password=PASSWORD)
    assert back.address == f"{lab.url}/runs?rule=som"
    link = lab.admin.reset_user(me.user["name"])
    assert visitor.get("/account").url == f"{lab.url}/sign-in"
    assert "admin reset your password" in visitor.page(link).text


@embedded
def test_a_stranger_sees_and_changes_nothing(lab, visitor):
    owner = lab.person()
    dataset, group = small_dataset(owner), new_group(lab, owner)
    run = owner.train(scripted() | {"data": {"dataset": dataset}, "name": "secret"})
    study = owner.submit_study({"base": scripted()}).wait()
    token = values(visitor.page("/account").select_one("main form"))
    below = (
        "details clone continue study insides arithmetic probes weights spec.json figures/weights"
    )
    for address in [
        *(f"/runs/{run.id}/{part}" for part in below.split()),
        *(f"/studies/{study.id}{part}" for part in ("", "/details", "/probes", "/spec.json")),
        *(f"/{page}?runs={run.id}" for page in ("compare", "results", "export/runs.csv")),
        *(f"/runs/{run.id}", f"/datasets/{dataset}", f"/groups/{group['id']}"),
    ]:
        assert visitor.get(address).status_code == 404, address
    assert "d.csv" not in visitor.page("/runs/new", **{"data.dataset": dataset}).text
    changes = [f"/runs/{run.id}/{part}" for part in ("details", "sharing", "cancel", "delete")]
    for address in [*changes, f"/studies/{study.id}/retry", f"/datasets/{dataset}/delete"]:
        assert visitor.post(address, data=token).status_code == 404, address
    for address in ("/admin", "/admin/people", "/admin/plugins"):
        assert visitor.get(address).status_code == 403

    run.share(everyone=True)
    assert texts(visitor.page("/runs"), "tbody a") == ["secret"]
    for address in changes:
        assert visitor.post(address, data=token).status_code == 403, address
    insides = visitor.page(f"/runs/{run.id}/insides")
    assert "not shared with you" in insides.text
    assert "Decision boundary" not in insides.text
    assert [one["value"] for one in insides.select("[name^=input]")] == ["0", "0"]


@embedded
def test_every_rule_has_a_form_that_starts_with_data_that_suit_it(lab, me, visitor):
    for example in EXAMPLES:
        form = visitor.page("/runs/new", rule=example.stem, epochs="0")
        spec = json.loads(shlex.split(form.find(id="curl").text)[-1])
        assert spec["rule"] == example.stem
        checked = me.http.post("/studies/dry-run", json={"base": spec})
        assert checked.status_code == 200, checked.text


@embedded
def test_a_clone_is_the_same_run_and_a_slip_is_not_dropped(me, visitor):
    spec = {
        "rule": "perceptron",
        "params": {"learning_rate": 0.25, "shuffle": False, "margin": 0.5},
        "data": {"inputs": [[0, 1.5], [2, -1], [1, 1]], "targets": ["1", "it's, so", "1"]},
        "initial_weights": {"W": [[1, -1]]},
        "stop": {"accuracy": 1},
        "tags": ["a, b", "c"],
        "epochs": 3,
        "seed": 7,
    }
    run = me.train(spec)
    form = visitor.page(f"/runs/{run.id}/clone")
    python = ast.parse(form.find(id="python").text).body[1].value
    assert (
        ast.literal_eval(python) == json.loads(shlex.split(form.find(id="curl").text)[-1]) == spec
    )
    handed = visitor.page(form.find(id="link").text)
    once, twice = (visitor.send_form(handed).address for _ in range(2))
    assert once == twice != visitor.send_form(handed, epochs="4").address
    assert me.run(once.path.rpartition("/")[2]).wait().spec == run.spec
    onward = visitor.send_form(visitor.page(f"/runs/{run.id}/continue"))
    assert me.run(onward.address.path.rpartition("/")[2]).spec["from_run"] == run.id

    slip = visitor.send_form(visitor.page("/runs/new?rule=mlp&params.hiden=3&params.momentum=2"))
    assert "Did you mean 'hidden'" in complaint(slip, "params.hiden")
    assert "less than 1" in complaint(slip, "params.momentum")
    unfit = visitor.send_form(visitor.page("/runs/new?rule=hopfield&data.dataset=iris"))
    assert "binary" in " ".join(texts(unfit, "[role=alert]"))
    assert len(list(me.runs())) == 4


def test_the_list_filters_sorts_and_pages(me, visitor):
    assert "You have no runs yet" in visitor.page("/runs").text
    for name, loss in (("middle", 0.5), ("<b>low", 0.1), ("high", 0.9)):
        me.train(scripted(losses=[loss]) | {"name": name})
    me.submit_study({"base": scripted(losses=[0.7]) | {"name": "studied"}}).wait()
    page = visitor.page("/runs", sort="-summary.train_loss", limit=2, in_study="false", rule="")
    assert texts(page, "tbody a") == ["high", "middle"]
    following = visitor.page(page.address.join(page.select_one("[rel=next]")["href"]))
    assert texts(following, "tbody a") == ["<b>low"]
    assert texts(visitor.page("/runs", in_study="true"), "tbody a") == ["studied"]
    assert "cannot read" in complaint(visitor.page("/runs", where="what"), "where").lower()


def test_the_board_counts_only_what_was_handed_in(lab, me, visitor):
    group = new_group(lab, me)
    private, mended, failing = (signed_up(lab, group) for _ in range(3))
    private.train(scripted())
    bad, handed = scripted(overflow_at=1), {"group": group["name"]}
    for person, specs in ((mended, [bad, bad, scripted()]), (failing, [scripted(), bad, bad, bad])):
        for spec in specs:
            person.http.post("/runs?wait=60", json=spec | handed)
    board = visitor.page(f"/groups/{group['id']}")
    assert texts(board, "#idle + p") == [private.user["name"]]
    assert texts(board, "#failing ~ p a") == [failing.user["name"]]
    rows = {row.th.text: texts(row, "td")[1:4:2] for row in board.select("tbody tr")}
    assert rows == {
        private.user["name"]: ["nothing yet", "0"],
        mended.user["name"]: ["succeeded", "3"],
        failing.user["name"]: ["diverged", "4"],
    }
    asking = {"Hebblab-Cursor": board.main["data-cursor"]}
    assert visitor.get(board.address, headers=asking).status_code == 204
    private.train(scripted() | handed)
    assert visitor.get(board.address, headers=asking).status_code == 200

    members = visitor.page(f"/groups/{group['id']}/members", who=mended.user["name"])
    link = visitor.send_form(members, "#person dialog form[method=post]").find(id="link").text
    seen = Visitor(lab.url, link).page(f"/groups/{group['id']}").text
    assert "You are a member" in seen
    assert not any(secret in seen for secret in (group["code"], failing.user["name"]))
    roster = {"file": ("class.csv", f"{group['name']} ann\n")}
    [line] = texts(visitor.send_form(members, "[enctype]", files=roster), "#links")
    assert line.startswith(f"{group['name']} ann {lab.url}/welcome?key=")


@embedded
def test_labels_sharing_and_a_misread_file(lab, me, visitor):
    form = visitor.page("/datasets")
    content = {"file": ("d.csv", "1,5\t2\n2,5\t-999\n3,5\t4\n")}
    refused = visitor.send_form(form, files=content, encoding="klingon")
    assert "text encoding" in complaint(refused, "encoding")
    first = visitor.send_form(form, files=content, separator="tab", decimal=",")
    second = visitor.send_form(first, "form.card", missing="-999")
    dataset = me.http.get(second.address.path).json()
    assert dataset["preview"] == [[1.5, 2], [2.5, None], [3.5, 4]]

    run, other = me.train(scripted() | {"tags": ["old"]}), lab.person()
    details = visitor.page(f"/runs/{run.id}/details")
    visitor.send_form(details, "main form:has([name=tags])", name="new", tags="", notes="a\nb")
    visitor.send_form(details, "#sharing form", everyone="true")
    seen = other.http.get(f"/runs/{run.id}").json()
    assert (seen["name"], seen["tags"], seen["notes"]) == ("new", [], "a\nb")
    study = visitor.send_form(
        visitor.page(f"/runs/{run.id}/study"), vary0="epochs", values0="2, -1"
    )
    assert "greater than or equal to 0" in complaint(study, "values0")


@embedded
def test_an_admin_sees_the_lab_and_sets_limits(lab, me, visitor):
    lab.http.patch(f"/users/{me.user['id']}", json={"admin": True})
    other = lab.person()
    run = other.submit(scripted(10**6, seconds=0.01))
    until(lambda: other.user["name"] in visitor.page("/admin").find(id="running").text)
    page = visitor.page(f"/admin/people/{other.user['id']}")
    visitor.post("/admin/cancel", params={"run": run.id}, data=values(page.select_one("form.card")))
    assert other.http.get(f"/runs/{run.id}?wait=60").json()["status"] == "cancelled"
    wrong = visitor.send_form(page, "form.card", **{"limits.epochs": "many"})
    assert "valid number" in complaint(wrong, "limits.epochs")
    visitor.send_form(page, "form.card", **{"limits.epochs": "12"})
    assert other.http.get("/me").json()["limits"]["epochs"] == 12
    assert "scripted.py" in texts(visitor.page("/admin/plugins"), "tbody th")
    assert other.user["name"] in visitor.page("/admin/people", limit=1000).text


@embedded
def test_the_reference_has_every_route(lab):
    paths = lab.http.get("/openapi.json").json()["paths"]
    text = httpx.get(f"{lab.url}/reference").text
    for path, methods in paths.items():
        for method in methods:
            assert f"<b>{method.upper()}</b><code>{path}</code>" in text


@embedded
def test_what_is_typed_to_try_is_what_the_api_is_asked(me, visitor):
    content = "size,zone,y\n" + "".join(
        f"{n},{['true', 'b'][n % 2]},{n * 1.5}\n" for n in range(20)
    )
    table = me.http.post("/datasets", files={"file": ("d.csv", content)}).json()["id"]
    run = me.train(
        scripted() | {"data": {"dataset": table, "target": "y", "features": ["size", "zone"]}}
    )
    form = visitor.page(f"/runs/{run.id}/insides")
    answer = visitor.send_form(form, "form", **{"input.0": "2.5", "input.1": "true"})
    assert texts(answer, ".answer") == [f"{run.predict([[2.5, 'true']])['predictions'][0]:.5g}"]
    assert "'size'" in visitor.send_form(form, "form", **{"input.0": "big"}).text

    run = me.train({"rule": "elman", "data": {"sequences": [[1, 2, 3] * 5]}, "seed": 1})
    form = visitor.page(f"/runs/{run.id}/insides")
    answer = visitor.send_form(form, "form", text="1 2", generate="4")
    assert texts(answer, ".answer") == ["3"]
    assert "3 1 2 3" in answer.text


@embedded
def test_the_form_for_a_run_takes_only_so_many_unknown_settings(visitor):
    for unknown in {"a." * 1500 + "a": 1}, {f"k{n}": 1 for n in range(101)}:
        assert visitor.get("/runs/new", params=unknown).status_code == 413


@embedded
def test_a_probes_page_says_when_it_shows_only_a_corner_of_a_table(me, visitor):
    run = me.train(
        {"rule": "mlp", "params": {"hidden": [40]}, "data": {"dataset": "xor"}, "epochs": 1}
    )
    probe = run.submit_probe("hidden")
    first = probe.report().table()[0]
    page = visitor.page(f"/probes/{probe.id}")
    assert "first of 4 rows and 43 columns" in page.text
    assert texts(page, "tbody tr:first-child > *")[3] == f"{first['unit 0']:.4g}".replace("-", "−")


@embedded
def test_the_symbol_that_is_offered_to_try_can_be_typed(me, visitor):
    run = me.train({"rule": "elman", "data": {"sequences": [["a b", "c", "a b"]]}, "epochs": 1})
    assert visitor.page(f"/runs/{run.id}/insides").select_one("#text")["value"] == "c"
