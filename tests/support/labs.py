"""Whole labs, started by the commands that their users would type."""

import os
import re
import secrets
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
from platformdirs import user_cache_dir

import hebblab
from support.servers import free_port, until

PLUGINS = Path(__file__).parent / "plugins"
HEBBLAB = [sys.executable, "-P", "-m", "hebblab"]


class Lab:
    """What the two deployments share. `settings` are HEBBLAB_ variables, in lower case."""

    def __init__(self, folder, **settings):
        self.folder, self.port, self.started, self.people = Path(folder), free_port(), [], []
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.folder / "log"
        (self.folder / "hebblab.py").write_text(
            "raise SystemExit('imported from the working folder')"
        )
        settings = {
            "data_dir": self.folder / "data",
            "port": self.port,
            "workers": 2,
            "plugins_dir": PLUGINS,
            "cache_dir": os.environ.get("HEBBLAB_CACHE_DIR") or user_cache_dir("hebblab"),
        } | settings
        self.env = (
            {name: value for name, value in os.environ.items() if not name.startswith("HEBBLAB_")}
            | {f"HEBBLAB_{name.upper()}": str(value) for name, value in settings.items()}
            | {"HOME": str(self.folder), "TMPDIR": str(self.folder)}
        )

    @property
    def database_url(self):
        embedded = f"sqlite:///{self.env['HEBBLAB_DATA_DIR']}/hebblab.db"
        return self.env.get("HEBBLAB_DATABASE_URL", embedded)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            print(self.log.read_text())
            self.__exit__()
            raise
        self.http = self.http_as(self.token)
        self.admin = hebblab.Client(self.url, self.token)
        return self

    def __exit__(self, *error):
        for process in self.started:
            self.kill(process)

    def spawn(self, *arguments, before=()):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [*before, *HEBBLAB, *arguments],
                cwd=self.folder,
                env=self.env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.started.append(process)
        return process

    def kill(self, process):
        """End a process that this lab started, and all its descendants, as a power cut would."""
        if process.poll() is None:
            for victim in [psutil.Process(process.pid), *descendants(process)]:
                with suppress(psutil.NoSuchProcess):
                    victim.send_signal(signal.SIGKILL)
            process.wait()

    def cli(self, *arguments, check=True, env=None, **options):
        done = subprocess.run(
            [*HEBBLAB, *map(str, arguments)],
            env=self.env | (env or {}),
            capture_output=True,
            text=True,
            **options,
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def wait_until_healthy(self):
        def healthy():
            assert self.api.poll() is None, self.log.read_text()
            return httpx.get(f"{self.url}/healthz", verify=False).is_success

        until(healthy, 120, ignoring=httpx.TransportError)

    def http_as(self, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(
            base_url=f"{self.url}/api/v1", headers=headers, timeout=120, verify=False
        )

    def person(self):
        """A client for a new user. Its `http` sends raw requests as that user."""
        return self.client_for(self.admin.create_user(f"user-{secrets.token_hex(4)}"))

    def client_for(self, user):
        client = hebblab.Client(self.url, user["token"])
        client.http, client.user = self.http_as(user["token"]), user
        self.people.append(client)
        return client

    def pool_processes(self):
        """The processes that train runs."""
        found = []
        for child in (child for process in self.started for child in descendants(process)):
            with suppress(psutil.NoSuchProcess):
                found += [child] * any(f.path.endswith(".note") for f in child.open_files())
        return found


def descendants(process):
    with suppress(psutil.NoSuchProcess):
        return (
            psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
        )
    return []


class Embedded(Lab):
    """`hebblab serve`."""

    def start(self):
        self.start_api()
        self.token = Path(self.env["HEBBLAB_DATA_DIR"], "admin-token").read_text().strip()

    def start_api(self):
        self.api = self.spawn("serve")
        self.wait_until_healthy()


class Deployed(Lab):
    """The commands of docker-compose.yml, on PostgreSQL and Redis."""

    def __init__(self, folder, postgresql, redis, **settings):
        self.postgresql, self.redis = postgresql, redis
        urls = {"database_url": postgresql.new_database(), "broker_url": redis.url()}
        super().__init__(folder, **urls | settings)

    def start(self):
        self.cli("migrate")
        self.worker = self.spawn("worker")
        self.token = re.search(r"hebb_\S+", self.cli("admin", "create", "admin").stdout)[0]
        self.start_api()

    def start_api(self):
        self.api = self.spawn("api")
        self.wait_until_healthy()
