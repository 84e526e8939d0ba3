"""docker-compose.yml, as far as it can be checked with no Docker engine."""

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import labs, servers
from support.specs import assert_as_if_undisturbed

ROOT = Path(__file__).parents[2]
PASSWORDS = {"POSTGRES_PASSWORD": servers.PASSWORD, "REDIS_PASSWORD": servers.PASSWORD}


def compose_config(**env):
    command = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if (
        not shutil.which(command[0])
        or subprocess.run([*command, "version"], capture_output=True).returncode
    ):
        pytest.skip("Docker Compose is not installed")
    arguments = ["--env-file", os.devnull, "config", "--format", "json"]
    inherited = {name: os.environ[name] for name in ("PATH", "HOME")}
    return subprocess.run(
        [*command, *arguments], cwd=ROOT, env=inherited | env, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def services():
    done = compose_config(**PASSWORDS)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("missing", PASSWORDS)
def test_there_is_no_default_secret(missing):
    done = compose_config(**{name: "x" for name in PASSWORDS if name != missing})
    assert done.returncode != 0
    assert missing in done.stderr


def test_only_the_api_is_published_and_nothing_runs_as_root(services):
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
    assert {name for name in services if "healthcheck" not in services[name]} == {"migrate"}
    assert re.findall(r"^USER (\w+)", (ROOT / "Dockerfile").read_text(), re.M) == ["hebblab"]
    assert all("build" in service or service["user"] != "root" for service in services.values())
    assert "container_name" not in services["worker"]  # or it could not be scaled


def test_its_commands_make_a_working_lab(services, postgresql, tmp_path):
    if not shutil.which("redis-server"):
        pytest.skip("Redis is not installed")

    class Composed(labs.Deployed):
        def start(self):
            self.cli(*services["migrate"]["command"][1:])
            self.token = re.search(r"hebb_\S+", self.cli("admin", "create", "me").stdout)[0]
            for _ in range(2):
                self.spawn(*services["worker"]["command"][1:])
            self.api = self.spawn(*services["api"]["command"][1:], "--host", "127.0.0.1")
            self.wait_until_healthy()

    with ExitStack() as stack:
        redis = stack.enter_context(servers.Redis())
        lab = stack.enter_context(Composed(tmp_path, postgresql, redis))
        assert_as_if_undisturbed(lab.admin.submit({"rule": "mlp", "data": {"dataset": "iris"}}))
        *_, check = services["api"]["healthcheck"]["test"]
        subprocess.run([labs.HEBBLAB[0], "-c", check.replace("8642", str(lab.port))], check=True)
        assert lab.cli(*services["worker"]["healthcheck"]["test"][2:]).returncode == 0
