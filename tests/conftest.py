import os
import shutil

import pytest
from hypothesis import HealthCheck, settings
from loopback import Site

from recorder import Archive

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """No test reads or writes the real user's key, profiles or logins, or uses their proxy."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RECORDER_HOME", str(tmp_path_factory.mktemp("home")))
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
