"""Real PostgreSQL and Redis servers, on free ports, that last as long as a `with` block."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
import redis

PASSWORD = "only-for-tests"


def until(condition, seconds=60, ignoring=()):
    """Wait for `condition()` to be true, and return it."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := condition():
                return result
        except ignoring:
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.03)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def postgresql_folder():
    """Where the server's programs are. Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).parent


class Server:
    stop_signal = signal.SIGKILL

    def __init__(self, hosts=("127.0.0.1",)):
        self.hosts, self.port = hosts, free_port()

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="hebblab-test-"))
        self.prepare()
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        self.options = {"cwd": self.folder, "stdout": subprocess.DEVNULL}

    def start(self):
        self.process = subprocess.Popen(self.command(), **self.options)
        until(self.answers, ignoring=(psycopg.OperationalError, redis.RedisError))

    def stop(self):
        self.process.send_signal(signal.SIGCONT)
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class PostgreSQL(Server):
    stop_signal = signal.SIGQUIT  # at once, with crash recovery at the next start

    def prepare(self):
        super().prepare()
        self.options["stderr"] = subprocess.DEVNULL
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # it refuses to run as root
            self.options["user"] = "nobody"
            shutil.chown(self.folder, "nobody")
        arguments = ["data", "-Uhebblab", "-Ascram-sha-256", "--pwfile=password", "-EUTF8", "-N"]
        subprocess.run([postgresql_folder() / "initdb", *arguments], check=True, **self.options)
        with (self.folder / "data/pg_hba.conf").open("a") as rules:
            rules.write("host all all samenet scram-sha-256\n")

    def command(self):
        where = ["-p", str(self.port), "-h", ",".join(self.hosts), "-k", ""]
        return [postgresql_folder() / "postgres", "-D", "data", *where]

    def url(self, database="postgres"):
        return f"postgresql://hebblab:{PASSWORD}@{self.hosts[0]}:{self.port}/{database}"

    def answers(self):
        with psycopg.connect(self.url()):
            return True

    def new_database(self):
        name = f"lab_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Server):
    def command(self):
        where = ["--port", str(self.port), "--bind", *self.hosts]
        return ["redis-server", *where, "--save", "", "--requirepass", PASSWORD]

    def url(self):
        return f"redis://:{PASSWORD}@{self.hosts[0]}:{self.port}/0"

    def answers(self):
        return self.ask("PING")

    def ask(self, *command):
        with redis.Redis.from_url(self.url()) as client:
            return client.execute_command(*command)
