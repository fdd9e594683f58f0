import os
import shutil
import time
from datetime import datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest
from helpers import ROOT
from hypothesis import HealthCheck, settings
from loopback import Site

from recorder import Archive

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Only a test marked `browser` finds one, so that the others stay quick and need none."""
    with pytest.MonkeyPatch.context() as patch:
        if not item.get_closest_marker("browser"):
            patch.setenv("RECORDER_BROWSER", "this-test-needs-the-browser-marker")
        return (yield)


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """No test reads or writes the real user's key, profiles or logins, or uses their proxy."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RECORDER_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("RECORDER_JUDGE", "none")
        # sqlite-utils imports NumPy where it is installed, whose idle threads would slow every command.
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        patch.setenv("NODE_COMPILE_CACHE", str(tmp_path_factory.mktemp("driver")))
        patch.setenv("LLM_USER_PATH", str(tmp_path_factory.mktemp("llm")))
        for name in [*os.environ]:
            if name.lower().endswith("_proxy") or name in ("RECORDER_KEY", "RECORDER_ARCHIVE"):
                patch.delenv(name)
        yield


@pytest.fixture(scope="module")
def site():
    with Site() as server:
        yield server


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One archive, and so one warm browser, for a whole file of tests."""
    with Archive(tmp_path_factory.mktemp("shared")) as opened:
        yield opened


@pytest.fixture
def archive(tmp_path):
    with Archive(tmp_path / "archive") as opened:
        yield opened


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    program = os.environ.get("RECORDER_BROWSER") or shutil.which("chromium-headless-shell")
    return browser_type_launch_args | ({"executable_path": program} if program else {})


@pytest.fixture
def stories(tmp_path):
    """A working copy of the manual's example sites, served on a free port. Gives the folder and the port."""
    folder = shutil.copytree(ROOT / "examples/stories", tmp_path / "stories")
    # Just after a checkout, Last-Modified would echo the response's time and be set aside.
    for file in folder.iterdir():
        os.utime(file, (time.time() - 3600,) * 2)

    class Files(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with Site(handler=partial(Files, directory=folder)) as server:
        for file in folder.glob("*.toml"):
            file.write_text(file.read_text().replace("8400", str(server.port)))
        yield folder, server.port


@pytest.fixture
def clock(monkeypatch):
    """Set its `error` to make this process's clock run that far ahead."""

    class Clock(datetime):
        error = timedelta(0)

        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + cls.error

    monkeypatch.setattr("recorder.model.base.datetime", Clock)
    return Clock
