"""The doctor, readiness, metrics, backups, a full disk and a reverse proxy."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import ExitStack

import httpx
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

import hebblab
from support.classes import new_group, small_dataset
from support.labs import Deployed, Embedded
from support.servers import Redis, free_port, until
from support.specs import assert_as_if_undisturbed, saved, scripted

needs_redis = pytest.mark.skipif(not shutil.which("redis-server"), reason="Redis is not installed")


def broken_parts(lab, **env):
    done = lab.cli("doctor", check=False, env=env)
    parts = re.findall(r"^BROKEN +(\w+)", done.stdout, re.M)
    assert done.returncode == bool(parts), done.stderr
    assert "only-for-tests" not in done.stdout + done.stderr
    return parts


def ready(lab):
    return httpx.get(f"{lab.url}/readyz", verify=False).status_code == 200


def test_the_queue_and_the_metrics_show_what_is_running(lab, me):
    until(lambda: ready(lab))
    run = saved(me.submit(scripted(10**6, seconds=0.01)))
    queue = lab.admin.queue()
    assert [worker["slots"] for worker in queue["workers"]] == [2]
    assert (run.id, me.user["name"]) in [(job["run_id"], job["owner"]) for job in queue["running"]]
    families = text_string_to_metric_families(lab.http.get("/metrics").text)
    samples = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert samples["hebblab_runs", "running"] == len(queue["running"])
    assert samples["hebblab_request_seconds_count", "runs.submit", "201"] >= 1
    assert broken_parts(lab) == []


@needs_redis
def test_each_broken_part_is_named_and_runs_outlast_it(postgresql, tmp_path):
    with Redis() as redis, Deployed(tmp_path, postgresql, redis) as lab:
        until(lambda: ready(lab))
        (plugins := tmp_path / "plugins").mkdir()
        (plugins / "bad.py").write_text("1/0")
        assert broken_parts(lab, HEBBLAB_PLUGINS_DIR=str(plugins)) == ["plugins"]
        nowhere = postgresql.url("no_such_database")
        assert broken_parts(lab, HEBBLAB_DATABASE_URL=nowhere) == ["database"]

        redis.process.send_signal(signal.SIGSTOP)
        run = lab.admin.submit(scripted())
        until(lambda: not ready(lab))
        assert broken_parts(lab) == ["broker"]
        redis.stop()
        redis.start()
        assert_as_if_undisturbed(run)

        run = saved(lab.admin.submit(scripted(300, seconds=0.01)))
        os.killpg(lab.worker.pid, signal.SIGTERM)  # as a service manager does
        assert lab.worker.wait(60) == 0
        assert run.refresh().waiting_for == "a worker that has the rule scripted"
        assert (broken_parts(lab), ready(lab)) == (["workers"], False)
        lab.spawn("worker")
        assert_as_if_undisturbed(run)
        assert "lost on attempt" not in lab.log.read_text()


@needs_redis
def test_a_live_backup_moves_a_lab_to_postgresql_and_back(postgresql, tmp_path):
    for name in ("first", "second", "third"):
        (tmp_path / name).mkdir()
    with Embedded(tmp_path / "first", lease_seconds=3) as lab:
        ann = lab.person()
        ann.set_password("ann's password")
        group, dataset = new_group(lab, ann), small_dataset(ann)
        spec = scripted(4, extra=[1.5, "nan", "-inf", "inf"]) | {"data": {"dataset": dataset}}
        done = ann.train(spec | {"group": group["id"]})
        done.share(everyone=True)
        facts = (done.fields, done.metrics(), done.weights(), done.predict([[1, 2]]))
        probe = done.submit_probe("noise", repeats=2)
        report = probe.report()
        going = saved(ann.submit(scripted(500, seconds=0.01)))
        awaiting = going.submit_probe("noise", levels=[0])
        lab.cli("backup", tmp_path / "one.db")
        assert "exists" in lab.cli("backup", tmp_path / "one.db", check=False).stderr
        assert "already has users" in lab.cli("restore", tmp_path / "one.db", check=False).stderr
    assert (tmp_path / "one.db").stat().st_mode & 0o077 == 0

    with ExitStack() as stack:
        moved = Deployed(tmp_path / "second", postgresql, stack.enter_context(Redis()))
        stack.callback(moved.__exit__)
        (tmp_path / "cut.db").write_bytes((tmp_path / "one.db").read_bytes()[:-5000])
        assert "not a whole" in moved.cli("restore", tmp_path / "cut.db", check=False).stderr
        moved.cli("restore", tmp_path / "one.db")
        moved.spawn("worker")
        moved.start_api()
        assert_as_if_undisturbed(hebblab.Client(moved.url, ann.user["token"]).run(going.id))
        there = hebblab.Client(moved.url, ann.user["token"])
        assert [row["level"] for row in there.analysis(awaiting.id).report().table()] == [0]
        again = there.train(done.spec)
        moved.cli("backup", tmp_path / "two.db")

    back = Embedded(tmp_path / "third")
    back.cli("restore", tmp_path / "two.db")
    with back:
        login = {"name": ann.user["name"], "password": "ann's password"}
        assert back.http_as(None).post("/sign-in", json=login).status_code == 201
        run = back.admin.run(done.id)
        np.testing.assert_equal(
            (run.fields, run.metrics(), run.weights(), run.predict([[1, 2]])), facts
        )
        ann = hebblab.Client(back.url, ann.user["token"])
        assert ann.analysis(probe.id).report() == report
        listed = ann.runs(sort="-summary.extra")
        assert [run.id for run in listed] == [again.id, done.id, going.id]


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=60m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small disk cannot be mounted here")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_gives_a_clear_error_and_damages_nothing(tmp_path, small_disk):
    with Embedded(tmp_path, data_dir=small_disk, lease_seconds=5) as lab:
        done, going = lab.admin.train(scripted()), lab.admin.submit(scripted(600, seconds=0.01))
        saved(going)
        subprocess.run(["dd", "if=/dev/zero", f"of={small_disk}/filler"], capture_output=True)
        assert shutil.disk_usage(small_disk).free == 0
        upload = {"files": {"file": ("d.csv", "x,kind\n1,a\n2,b\n")}}
        for path, options in (("/runs", {"json": scripted()}), ("/datasets", upload)):
            response = lab.http.post(path, **options)
            assert response.status_code == 507
            assert "disk is full" in response.json()["detail"]
        until(lambda: "could not be stored" in lab.log.read_text())
        assert "disk" in broken_parts(lab)
        assert_as_if_undisturbed(done)
        (small_disk / "filler").unlink()
        assert_as_if_undisturbed(going)
        assert [run.id for run in lab.admin.runs()] == [going.id, done.id]
        assert list(lab.admin.datasets()) == []


NGINX = """
daemon off; pid nginx.pid; error_log stderr; events {{}}
http {{
    access_log off; client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; location /nets/lab/ {{ proxy_pass {lab}; }} }}
}}
"""


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
def test_it_works_behind_a_proxy_under_a_prefix(tmp_path):
    public = f"http://127.0.0.1:{(port := free_port())}/nets/lab"
    with Embedded(tmp_path, public_url=public) as lab, ExitStack() as stack:
        (tmp_path / "nginx.conf").write_text(NGINX.format(port=port, lab=lab.url))
        nginx = stack.enter_context(subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf"]))
        stack.callback(nginx.terminate)
        until(lambda: httpx.get(f"{public}/healthz").is_success, ignoring=httpx.TransportError)
        client = hebblab.Client(public, lab.token)
        assert_as_if_undisturbed(client.submit(scripted()))
        browser = httpx.Client(follow_redirects=True)
        assert browser.get(f"{public}/").url == f"{public}/sign-in"
        page = browser.get(link := client.create_user("ann")["link"]).text
        for address in re.findall(r'(?:href|src)="([^#].*?)"', page):
            assert browser.get(f"http://127.0.0.1:{port}{address}").is_success
        form = {
            "password": "long enough",
            "csrf_token": re.search(r'_token" value="(.*?)"', page)[1],
        }
        assert browser.post(link, data=form).url == f"{public}/runs/new"
        for part in ("runs/new", "runs", "studies", "datasets", "groups", "reference"):
            page = browser.get(f"{public}/{part}").text
            addresses = re.findall(r'(?:href|src|action|data-preview)="(/.*?)"', page)
            assert {address[:10] for address in addresses} == {"/nets/lab/"}
        assert [cookie.path for cookie in browser.cookies.jar] == ["/nets/lab"]
        assert lab.http.get("/openapi.json").json()["servers"] == [{"url": public}]
