"""Processes and messages go wrong, and runs end as if they had not."""

import shutil
import signal
import time

import pytest
from sqlalchemy import update

from hebblab.broker.tickets import TASK, celery_app
from hebblab.client import ServerError
from hebblab.store.database import Database
from hebblab.store.tables import Job
from support.labs import Deployed, Embedded
from support.servers import Redis, until
from support.specs import assert_as_if_undisturbed, running, saved, scripted


def signal_pool(lab, number):
    processes = until(lambda: len(found := lab.pool_processes()) == 3 and found)
    for process in processes:
        process.send_signal(number)
    return processes


def replace_pool(lab):
    """Kill every process, and wait for as many new ones, so that the next blow is not late."""
    killed = signal_pool(lab, signal.SIGKILL)
    until(lambda: len(set(lab.pool_processes()) - set(killed)) == len(killed))


def test_a_killed_process_costs_a_run_nothing(own_lab):
    lab = own_lab()
    lab.admin.train(scripted())
    replace_pool(lab)  # while idle
    before_its_first_heartbeat = running(lab.admin.submit(scripted(2, seconds=1.5)))
    replace_pool(lab)
    assert_as_if_undisturbed(before_its_first_heartbeat)

    run = saved(lab.admin.submit(scripted(400, seconds=0.01)))
    epochs = [run.epoch]
    signal_pool(lab, signal.SIGKILL)
    run.wait(120, progress=lambda run: epochs.append(run.epoch))
    assert epochs == sorted(epochs)
    assert_as_if_undisturbed(run)
    assert lab.log.read_text().count("lost on attempt 1") == 2


def test_a_lab_that_is_killed_outright_resumes_its_runs(own_lab):
    lab = own_lab(lease_seconds=3)
    run = saved(lab.admin.submit(scripted(300, seconds=0.01)))
    lab.__exit__()
    if hasattr(lab, "worker"):
        lab.spawn("worker")
    lab.start_api()
    assert_as_if_undisturbed(run)


def test_a_paused_process_writes_nothing_but_a_slow_epoch_keeps_its_lease(own_lab):
    lab = own_lab(lease_seconds=3)
    slow = lab.admin.train(scripted(1, seconds=5))
    assert "lost on attempt" not in lab.log.read_text()
    assert_as_if_undisturbed(slow)

    run = saved(lab.admin.submit(scripted(300, seconds=0.01)))
    while True:
        paused = signal_pool(lab, signal.SIGSTOP)
        # A process that is paused in the middle of a write would hold the lock.
        if not any(f.path.endswith("-lock") for process in paused for f in process.open_files()):
            break
        signal_pool(lab, signal.SIGCONT)
    until(lambda: run.refresh().status == "queued")
    for process in paused:
        process.send_signal(signal.SIGCONT)
    assert_as_if_undisturbed(run)


def test_a_slow_database_does_not_end_a_healthy_run(lab, me):
    run = saved(me.submit(scripted(3, seconds=2)))
    with Database(lab.database_url).write() as session:
        session.execute(update(Job).values(crashes=0))
        time.sleep(4)  # past the time to renew a lease and the grace period together
    assert_as_if_undisturbed(run)
    assert f"run {run.id}: lost" not in lab.log.read_text()


@pytest.mark.skipif(not shutil.which("redis-server"), reason="Redis is not installed")
def test_a_worker_whose_runs_all_end_while_redis_is_down_takes_more(postgresql, tmp_path):
    with Redis() as redis, Deployed(tmp_path, postgresql, redis, workers=1) as lab:
        lab.admin.train(scripted())
        runs = [running(lab.person().submit(scripted(1, seconds=4))) for _ in range(2)]
        redis.stop()
        until(lambda: all(run.refresh().status != "running" for run in runs))
        time.sleep(1)  # nothing shows when the worker has tried to acknowledge their tickets
        redis.start()
        assert lab.admin.submit(scripted()).wait(60).status == "succeeded"


def test_doubled_tickets_train_a_run_once(lab, me):
    broker = lab.env.get("HEBBLAB_BROKER_URL", f"folder://{lab.folder}/data/tickets")
    run = running(me.submit(scripted(150, seconds=0.01)))
    with celery_app(broker) as app:
        for _ in range(5):
            app.send_task(TASK)
        run.wait(60)
        app.send_task(TASK)
    assert me.train(scripted()).status == "succeeded"
    assert_as_if_undisturbed(run)
    assert lab.log.read_text().count(f"run {run.id}: succeeded") == 1


def test_a_hang_that_holds_the_gil_ends_with_its_traceback(tmp_path):
    with Embedded(tmp_path, lease_seconds=2, predict_seconds=4) as lab:
        run = lab.admin.submit(scripted(fault="hang_with_gil"))
        other = lab.person().train(scripted())
        other.predict([[1, 2, 3]])
        with pytest.raises(ServerError, match="took over 4 s"):
            other.predict([[1, 2, 3]], {"predict_fault": "hang_with_gil"})
        assert (run.wait(120).status, run.stop_reason) == ("failed", "crashed")
        assert "hung" in until(lambda: run.refresh().traceback and run.error)
        assert "misbehave" in run.traceback
