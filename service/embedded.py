"""`hebblab serve`: the API in this process, and a Celery worker that lives as long as it does."""

import fcntl
import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from hebblab import discovery
from hebblab.errors import Conflict
from hebblab.settings import Settings
lazy import hebblab.migrations as migrations
lazy from hebblab.store import credentials, people
lazy from hebblab.store.database import Database

lazy from .server import listening

log = logging.getLogger(__name__)

SHUTDOWN_SECONDS = 8
"""How long runs get to reach the end of an epoch. Any that don't resume from their checkpoints."""


def run(settings: Settings) -> None:
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda *_: sys.exit())
    with _only_server(settings.data_dir), _worker() as migrated:
        # The lazy imports are slow, and happen here while the worker does the same.
        db, token_file = Database(settings.database_url), settings.token_file
        migrations.upgrade(db)
        migrated.set()
        key = _make_admin(db, token_file)
        with (
            listening(settings) as server,
            discovery.announced(discovery.Server(server.url, str(token_file))),
        ):
            click.echo(f"hebblab is at {server.url}, with {settings.workers} workers.")
            click.echo(f"The admin's token is in {token_file}. Ctrl-C stops the lab.")
            if key:
                click.echo(f"To sign in, open this once: {settings.link(key, server.url)}")
            server.run()


@contextmanager
def _only_server(data_dir: Path) -> Iterator[None]:
    with (data_dir / "serve-lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            message = f"A lab is already running on {data_dir}. Use it, or give another --data-dir."
            raise Conflict(message) from None
        yield


def _make_admin(db: Database, token_file: Path) -> str | None:
    """See that the admin has a token in the file. Returns the key of a link, if they need one."""
    first_start = not people.any_admin(db)
    admin = people.create(db, "admin", admin=True) if first_start else people.named(db, "admin")
    if not (admin and admin.admin):
        return None
    if not (token_file.exists() and credentials.holder(db, "api", token_file.read_text().strip())):
        token_file.unlink(missing_ok=True)
        token_file.touch(mode=0o600)
        token_file.write_text(credentials.issue(db, admin, "api", "admin-token").secret + "\n")
    # After the first start, output that is not a terminal is a log, and no place for a secret.
    wanted = first_start or (not admin.password_hash and sys.stdout.isatty())
    return credentials.issue(db, admin, "link").secret if wanted else None


@contextmanager
def _worker() -> Iterator[threading.Event]:
    """The worker leaves the database alone until the event is set."""
    begin, stop = threading.Event(), threading.Event()
    keeper = threading.Thread(target=_keep_worker, args=[begin, stop])
    keeper.start()
    try:
        yield begin
    finally:
        stop.set()
        keeper.join()


def _keep_worker(begin: threading.Event, stop: threading.Event) -> None:
    """Start the worker again whenever it dies, and end its whole process group at the last."""
    command = [sys.executable, "-P", "-m", "hebblab", "worker", "--until-stdin-closes"]
    while not stop.is_set():
        with subprocess.Popen(command, 0, stdin=subprocess.PIPE, start_new_session=True) as worker:
            while not (begin.wait(0.1) or stop.is_set()):
                pass
            if worker.stdin and begin.is_set():
                with suppress(BrokenPipeError):
                    worker.stdin.write(b".")
            while worker.poll() is None and not stop.wait(0.5):
                pass
            worker.terminate()
            with suppress(subprocess.TimeoutExpired):
                worker.wait(SHUTDOWN_SECONDS)
            with suppress(ProcessLookupError):
                os.killpg(worker.pid, signal.SIGKILL)
        if not stop.wait(1):
            log.warning("The worker ended with status %s. Starting another.", worker.returncode)
