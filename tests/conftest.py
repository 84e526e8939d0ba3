"""Fixtures that any test may use."""

import gc
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the tests start hundreds of processes

import pytest
from hypothesis import settings

from support import labs, servers

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def shared():
    """The folder of reference files that are not ours to ship: `data/` and worked examples."""
    folder = os.environ.get("HEBBLAB_TEST_FILES")
    if not folder:
        pytest.skip("HEBBLAB_TEST_FILES does not name the folder of reference files")
    return Path(folder)


@pytest.fixture(scope="session")
def postgresql():
    if not servers.postgresql_folder():
        pytest.skip("PostgreSQL is not installed")
    with servers.PostgreSQL() as server:
        yield server


@pytest.fixture(scope="session", params=["embedded", "deployed"])
def deployment(request):
    if request.param == "deployed" and not shutil.which("redis-server"):
        pytest.skip("Redis is not installed")
    return request.param


def _start_lab(request, deployment, stack, **settings):
    folder = request.getfixturevalue("tmp_path_factory").mktemp(deployment)
    if deployment == "embedded":
        return stack.enter_context(labs.Embedded(folder, **settings))
    postgresql, redis = request.getfixturevalue("postgresql"), stack.enter_context(servers.Redis())
    return stack.enter_context(labs.Deployed(folder, postgresql, redis, **settings))


@pytest.fixture(scope="session")
def shared_labs():
    """pytest would stop one deployment's lab, and start it again, whenever the other had a turn."""
    with ExitStack() as stack:
        yield stack, {}


@pytest.fixture(scope="session")
def lab(request, deployment, shared_labs):
    """A running lab that tests share, each as its own user."""
    stack, started = shared_labs
    if deployment not in started:
        started[deployment] = _start_lab(request, deployment, stack, grace_seconds=1)
    return started[deployment]


@pytest.fixture
def own_lab(request, deployment):
    """Starts a lab, with the settings given, that the test is free to break."""
    with ExitStack() as stack:
        yield lambda **settings: _start_lab(request, deployment, stack, **settings)


@pytest.fixture
def me(lab):
    """The client of a new user of the shared lab. All whom the test makes are erased after it."""
    yield lab.person()
    while lab.people:
        lab.http.delete(f"/users/{lab.people.pop().user['name']}")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Tests that start and break whole labs are slowest, so they are not left to the end."""
    items.sort(key=lambda item: item.path.parent.name not in ("worker", "deployment"))
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has every server and file, so a skip there hides a fault."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"nothing may skip in CI: {report.longrepr[2]}"
    return report
