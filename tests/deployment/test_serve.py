"""Starting and stopping `hebblab serve`."""

import json
import signal
import stat

import psutil
import pytest

from support.labs import Embedded, descendants
from support.servers import until
from support.specs import assert_as_if_undisturbed, saved, scripted


def all_ended(processes):
    def ended(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(ended, processes))


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_however_it_is_ended_nothing_is_left_running_and_nothing_is_lost(tmp_path, ending):
    with Embedded(tmp_path, lease_seconds=5) as lab:
        lab.admin.train(scripted()).predict([[1, 2, 3]])  # which starts the API's own processes
        run = saved(lab.admin.submit(scripted(400, seconds=0.01)))
        children = descendants(lab.api)
        lab.api.send_signal(ending)
        assert lab.api.wait(60) == (-ending if ending == signal.SIGKILL else 0)
        until(lambda: all_ended(children))
        assert f"run {run.id}: handed back" in lab.log.read_text()
        assert "No lab is running" in lab.cli("runs", check=False).stderr
        lab.start_api()
        assert_as_if_undisturbed(run)


def test_it_is_private_and_found_by_clients_on_its_machine(tmp_path):
    with Embedded(tmp_path) as lab:
        for private, mode in (("", 0o700), ("admin-token", 0o600), ("hebblab.db", 0o600)):
            assert stat.S_IMODE((tmp_path / "data" / private).stat().st_mode) == mode
        sockets = psutil.Process(lab.api.pid).net_connections()
        assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}
        assert lab.token not in lab.log.read_text()
        assert json.loads(lab.cli("runs", "--json").stdout) == []
        elsewhere = lab.cli("runs", env={"HEBBLAB_URL": f"{lab.url}/other"}, check=False)
        assert "Set HEBBLAB_TOKEN" in elsewhere.stderr
        assert "already running" in lab.cli("serve", check=False).stderr
        taken = lab.cli("serve", "--data-dir", tmp_path / "second", check=False)
        assert "another --port" in taken.stderr
