"""The worker's main process. It runs Celery, and no rule's code."""

import multiprocessing
import os
import secrets
import signal
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from celery import signals

import hebblab.migrations as migrations
from hebblab.broker.tickets import celery_app
from hebblab.settings import Settings
from hebblab.store import workers
from hebblab.store.database import Database, Unavailable

from . import notes, tasks
from .preloading import START_METHOD, preload
from .warming import warm


def run(settings: Settings, tied: bool) -> None:
    """Work until SIGTERM or Ctrl-C.

    If `tied`, begin when a byte comes on standard input, and end when that closes.
    """
    preload()
    if tied and not os.read(0, 1):
        return
    db = Database(settings.database_url)
    migrations.check(db)
    db.engine.dispose()
    app = celery_app(settings.broker_url, current=True)
    app.conf.update(
        include=[tasks.__name__],
        task_acks_late=True,
        worker_prefetch_multiplier=1,  # or a busy worker would hoard tickets
        worker_enable_remote_control=False,
        worker_pool_start_method=START_METHOD,
        worker_proc_alive_timeout=60,
        worker_lost_wait=1,
        worker_max_memory_per_child=tasks.RETIRE_BYTES // 1024,
        worker_redirect_stdouts=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
    )
    if tied:
        threading.Thread(target=_stop_when_stdin_closes, daemon=True).start()
    name = f"{socket.gethostname()}-{secrets.token_hex(3)}"
    with tempfile.TemporaryDirectory(prefix="hebblab-worker-") as parent:
        folder = notes.share(Path(parent) / name)
        signals.worker_shutting_down.connect(lambda **_: notes.ask_to_stop(folder), weak=False)
        warming = multiprocessing.get_context(START_METHOD).Process(target=warm)  # type: ignore[attr-defined]
        warming.start()
        try:
            worker = app.Worker(
                hostname=name,
                concurrency=settings.workers + 1,  # one is spare
                quiet=True,
                without_gossip=True,
                without_mingle=True,
                without_heartbeat=True,
            )
            worker.start()
        finally:
            warming.kill()
            warming.join()
            with suppress(*Unavailable):
                workers.forget(db, name)
    sys.exit(worker.exitcode)


def _stop_when_stdin_closes() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
