"""Passwords, tokens, rosters, resets and erasing."""

import csv
import json
import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from hebblab.client import ServerError
from support.classes import new_group, signed_up, small_dataset
from support.specs import running, scripted


@pytest.fixture
def door(lab):
    return lab.http_as(None)


def sign_in(door, name, password):
    return door.post("/sign-in", json={"name": name, "password": password}).status_code


def follow(door, link, password):
    return door.post("/welcome", json={"key": link.partition("key=")[2], "password": password})


def test_a_link_works_once_and_a_revoked_token_not_at_all(lab, me, door):
    name, link = me.user["name"], me.user["link"]
    assert sign_in(door, name, "") == 401
    assert follow(door, link, "short").status_code == 422
    token = follow(door, link, "long enough").json()
    assert follow(door, link, "long enough").status_code == 404
    assert sign_in(door, f" {name.upper()}", "long enough") == 201
    assert lab.http_as(token["token"]).get("/me").json()["name"] == name
    assert token["token"] not in json.dumps(list(me.tokens()))
    me.revoke_token(token["id"])
    assert lab.http_as(token["token"]).get("/me").status_code == 401


def test_a_link_is_no_api_token(lab, me):
    assert lab.http_as(me.user["link"].partition("key=")[2]).get("/me").status_code == 401


def test_changing_a_password_needs_the_present_one(me, door):
    me.set_password("the first one")
    with pytest.raises(ServerError, match="current"):
        me.set_password("the second one", "a guess")
    me.set_password("the second one", "the first one")
    answers = [sign_in(door, me.user["name"], f"the {n} one") for n in ("first", "second")]
    assert answers == [401, 201]


def test_names_that_look_the_same_are_the_same(lab, me):
    name = f"Zoë {secrets.token_hex(3)}"
    lab.admin.create_user(name)
    for twin in (
        name.upper(),
        name.replace("ë", "e\u0308"),
        name.replace(" ", "  "),
        me.user["id"],
    ):
        with pytest.raises(ServerError, match="taken"):
            lab.admin.create_user(twin)


def test_guessing_one_password_locks_out_nobody_else_in_the_room(lab, me, door):
    group = new_group(lab, me)
    victim, *room = (signed_up(lab, group).user["name"] for _ in range(9))
    with ThreadPoolExecutor(8) as pool:
        guesses = list(pool.map(lambda n: sign_in(door, victim, f"guess {n}"), range(30)))
        assert sorted(guesses) == [401] * 10 + [429] * 20
        for password, status in (("a typo", 401), ("a password", 201)):
            assert set(pool.map(sign_in, [door] * 8, room, [password] * 8)) == {status}
    assert follow(door, me.reset_user(victim), "a new password").status_code == 201
    assert sign_in(door, victim, "a new password") == 201


def test_joining_tells_what_leaders_can_do_and_a_replaced_code_is_dead(lab, me, door):
    group = new_group(lab, me)
    typed = group["code"].lower().replace("-", " ").replace("0", "o")
    preview = door.post("/join/preview", json={"code": typed}).json()
    assert preview["leaders"] == [me.user["name"]]
    assert "reset your password" in preview["terms"]
    me.new_code(group["id"])
    assert door.post("/join/preview", json={"code": typed}).status_code == 422
    me.new_code(group["id"], closed=True)
    assert door.post("/join/preview", json={"code": "-"}).status_code == 422


def test_a_reset_revokes_everything_and_the_member_sees_it(lab, me, door):
    student = signed_up(lab, new_group(lab, me))
    link = me.reset_user(student.user["name"])
    assert student.http.get("/me").status_code == 401
    assert sign_in(door, student.user["name"], "a password") == 401
    back = lab.http_as(follow(door, link, "a new password").json()["token"])
    (notice,) = back.get("/me").json()["notices"]
    assert notice.startswith(f"{me.user['name']} reset your password")


def test_a_leader_resets_only_an_account_that_is_wholly_their_groups(lab, me):
    group = new_group(lab, me)
    outsider, in_two, an_admin = lab.person(), signed_up(lab, group), signed_up(lab, group)
    outsider.join(group["code"])
    in_two.join(new_group(lab, lab.person())["code"])
    lab.admin.change_user(an_admin.user["name"], admin=True)
    for person in (outsider, in_two, an_admin):
        assert me.http.post(f"/users/{person.user['name']}/reset").status_code == 403
        assert person.me()["notices"] == []


def test_a_leader_cannot_pull_a_stranger_into_their_group(lab, me, tmp_path):
    group, stranger = new_group(lab, me), lab.person()
    (tmp_path / "roster.txt").write_text(stranger.user["name"])
    assert me.enrol(group["id"], tmp_path / "roster.txt")[0]["status"] == "taken"
    with pytest.raises(ServerError):
        me.set_role(group["id"], stranger.user["name"], "member")
    assert list(stranger.groups()) == []


def test_from_a_roster_to_a_students_first_run_on_the_command_line(lab, me, tmp_path):
    group, tag = new_group(lab, me), secrets.token_hex(3)
    roster = tmp_path / "class.csv"
    roster.write_text(f"Surname;Username\nÅs;007{tag}\nBo;=bo{tag}\n", "utf-16")
    leader = {"HEBBLAB_URL": lab.url, "HEBBLAB_TOKEN": me.user["token"]}
    printed = lab.cli("group", "roster", group["name"], roster, env=leader).stdout
    first, second = csv.DictReader(printed.splitlines())
    assert (first["name"], second["name"]) == (f"007{tag}", f"'=bo{tag}")
    assert [row["status"] for row in me.enrol(group["id"], roster)] == ["member", "member"]

    def student(*arguments, **options):
        home = {"HOME": str(tmp_path)}
        return lab.cli(*arguments, env=home, start_new_session=True, **options)

    assert "reset your password" in student("login", first["link"], input="my secret\n" * 2).stdout
    spec = json.dumps(scripted() | {"group": group["name"]})
    student("submit", "-", input=spec)
    assert [run.owner for run in me.runs(group=group["id"])] == [first["name"]]
    assert (tmp_path / ".hebblab/logins.json").stat().st_mode & 0o077 == 0
    assert "Signed out" in student("logout").stdout
    assert student("runs", check=False).returncode == 1


def test_erasing_a_person_takes_all_their_work_and_nobody_elses(lab, me):
    person = lab.person()
    dataset = small_dataset(person)
    person.share_dataset(dataset, everyone=True)
    mine = me.train(scripted() | {"data": {"dataset": dataset}})
    theirs = running(person.submit(scripted(10**6, seconds=0.01)))
    theirs.share(everyone=True)
    lab.admin.erase_user(person.user["name"])
    assert person.http.get("/me").status_code == 401
    for path in (f"/runs/{theirs.id}", f"/datasets/{dataset}"):
        assert me.http.get(path).status_code == 404
    assert len(mine.predict([[1, 2]])["predictions"]) == 1
    assert lab.http.delete("/users/admin").status_code == 409


def test_no_secret_is_stored_or_logged(lab, me, door, tmp_path):
    me.set_password("a memorable password")
    sign_in(door, me.user["name"], "a memorable password")
    link = lab.person().user["link"].partition("key=")[2]
    lab.cli("backup", tmp_path / "backup.db")
    for place in (lab.log, tmp_path / "backup.db"):
        for secret in (me.user["token"], lab.token, link, "a memorable password", "only-for-tests"):
            assert secret.encode() not in place.read_bytes()
