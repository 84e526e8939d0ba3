"""Workers in network namespaces of their own, sharing only PostgreSQL and Redis."""

import secrets
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from support.labs import Deployed
from support.servers import PostgreSQL, Redis, postgresql_folder, until
from support.specs import assert_as_if_undisturbed, saved, scripted

NETWORK = "198.18.77"  # reserved for tests, and here a bridge that leads nowhere else


def ip(command):
    subprocess.run(["ip", *command.split()], check=True, capture_output=True)


@pytest.fixture
def hosts():
    """The name of a bridge, and of two namespaces that are joined to it."""
    if not (shutil.which("ip") and shutil.which("redis-server") and postgresql_folder()):
        pytest.skip("iproute2, Redis or PostgreSQL is not installed")
    bridge = f"hb{secrets.token_hex(3)}"
    try:
        ip(f"link add {bridge} type bridge")
    except subprocess.CalledProcessError:
        pytest.skip("making network namespaces needs root")
    with ExitStack() as stack:
        stack.callback(ip, f"link delete {bridge}")
        # With no address of its own, a bridge takes a port's, and loses it when that port is cut.
        ip(f"link set {bridge} address 02:00:00:00:00:01 up")
        ip(f"address add {NETWORK}.1/24 dev {bridge}")
        for number in (2, 3):
            ip(f"netns add {(name := f'{bridge}n{number}')}")
            stack.callback(ip, f"netns delete {name}")
            ip(f"link add {name} type veth peer name eth0 netns {name}")
            ip(f"link set {name} master {bridge} up")
            ip(f"-n {name} address add {NETWORK}.{number}/24 dev eth0")
            ip(f"-n {name} link set eth0 up")
        yield bridge, f"{bridge}n2", f"{bridge}n3"


def test_a_run_moves_off_a_worker_that_is_cut_off_which_later_rejoins(hosts, tmp_path):
    bridge, first, second = hosts

    def worker_in(namespace):
        return lab.spawn("worker", before=["ip", "netns", "exec", namespace])

    with (
        PostgreSQL([f"{NETWORK}.1"]) as postgresql,
        Redis([f"{NETWORK}.1"]) as redis,
        Deployed(tmp_path, postgresql, redis, lease_seconds=4, workers=1) as lab,
    ):
        lab.kill(lab.worker)
        worker_in(first)
        run = saved(lab.admin.submit(scripted(1200, seconds=0.01)))
        other = worker_in(second)
        ip(f"link set {first} nomaster")
        until(lambda: f"run {run.id}: lost on attempt 1" in lab.log.read_text())
        saved(run, run.refresh().epoch + 1)
        ip(f"link set {first} master {bridge}")
        assert_as_if_undisturbed(run)
        lab.kill(other)
        assert_as_if_undisturbed(lab.admin.submit(scripted()))
