"""Finding and starting a browser: its sandbox, its own traffic, its temporary files, and other systems."""

import asyncio
import json
import os
import re
import shutil
import signal
import ssl
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from helpers import BIN, FEE, FETCH, ROOT, json_lines, make_authority, openssl, run
from loopback import Reply, Site
from playwright.async_api import Error, async_playwright

from recorder import Archive, BrowserError
from recorder.capture.browser import download, programs
from recorder.capture.http import tls
from recorder.capture.pool import background

FULL_CHROMIUM = shutil.which("chromium")
CHROMIUM = shutil.which("chromium-headless-shell") or FULL_CHROMIUM
# With these switches, a browser that a test starts can reach no other host, whatever the recorder passes.
LOOPBACK_ONLY = "--no-proxy-server '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'"
START_CHROMIUM = f'PATH="{os.environ["PATH"]}" exec {CHROMIUM} "$@" {LOOPBACK_ONLY}'
MISSING_LIBRARY = (
    "echo 'chrome: error while loading shared libraries: libnss3.so: cannot open shared object file' >&2; "
    "exit 127"
)
SNAP_STUB = "echo \"Command '$0' requires the chromium snap to be installed.\" >&2; exit 1"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")


def script(path, commands):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{commands}\n")
    path.chmod(0o755)
    return path


def failing_once(path, commands):
    return script(path, f'if [ ! -e "$0.ran" ]; then : > "$0.ran"; {commands}; fi\n{START_CHROMIUM}')


def build_of(capture):
    return capture.evidence["rendered_dom"].browser.build.split()[0]


@pytest.fixture
def temporary(monkeypatch):
    """The temporary directory of all that the test starts. It is short, since Chromium puts sockets there."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield Path(folder)


@pytest.fixture
def bare_system(tmp_path, monkeypatch):
    """A system with no browser, whose installer only fails. Gives the one folder on its PATH."""
    monkeypatch.delenv("RECORDER_BROWSER", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path / "playwright"))
    monkeypatch.setattr(download, "INSTALLER", [script(tmp_path / "installer", "exit 3")])
    return tmp_path / "bin"


# The sandbox


@pytest.fixture(scope="module")
def sandbox_of(site, tmp_path_factory):
    """Captures a page as a user other than root. Gives the browser's name and whether its sandbox was on."""
    folder = tmp_path_factory.mktemp("sandbox")
    become_user = (
        [shutil.which("unshare"), "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
    )
    if become_user and (not become_user[0] or subprocess.run([*become_user, "true"]).returncode):
        pytest.skip("needs an ordinary user, or user namespaces")

    def capture(**variables):
        command = [
            *become_user,
            BIN / "recorder",
            "capture",
            site.add(FEE),
            "--json",
            "--archive",
            folder / "a",
        ]
        result = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
        assert result.returncode == 0, result.stderr
        browser = json_lines(result)[0]["evidence"]["screenshot"]["browser"]
        return browser["build"].split()[0], browser["sandbox"]

    if not capture(RECORDER_BROWSER=script(folder / "control", START_CHROMIUM))[1]:
        pytest.skip("this system has no sandbox")
    return capture


@pytest.mark.browser
@pytest.mark.parametrize(
    "crash", ["kill -SEGV $$", 'echo "FATAL:sandbox_linux.cc: out of memory: $*" >&2; exit 1']
)
def test_crash_at_the_start_leaves_the_sandbox_on(sandbox_of, tmp_path, crash):
    assert sandbox_of(RECORDER_BROWSER=failing_once(tmp_path / "browser", crash)) == ("browser", True)
    assert (tmp_path / "browser.ran").exists()


@pytest.mark.browser
def test_sandbox_goes_off_only_when_no_browser_can_have_one(sandbox_of, tmp_path):
    # These switches make Chromium find what it finds on a system that forbids user namespaces.
    without_sandbox = f"{START_CHROMIUM} --disable-namespace-sandbox --disable-setuid-sandbox"
    system = {"PATH": tmp_path / "bin", "PLAYWRIGHT_BROWSERS_PATH": tmp_path, "RECORDER_BROWSER": ""}
    script(tmp_path / "bin/chromium", without_sandbox)
    assert sandbox_of(**system) == ("chromium", False)
    script(tmp_path / "bin/google-chrome", START_CHROMIUM)
    assert sandbox_of(**system) == ("google-chrome", True)


# The browser's own traffic

USES_THE_BROWSER = """
import sys, time
from loopback import Reply, Site
from recorder import Archive

use, folder = sys.argv[1:]
with Site() as site, Archive(folder) as archive:
    form = "<form><input name=email><input name=street><input name=city><textarea></textarea></form>"
    # Only the tunnel can resolve this name for a headless browser, so the page proves that it is used.
    url = site.add(f"<p lang=fr>Le permis coûte 85 livres.</p>{form}").replace("127.0.0.1", "localhost")
    if use == "capture":
        assert archive.capture(url).outcome == "complete"
    elif use == "print":
        archive.capture(url, modes=["http_fetch"])
        archive.export(output=f"{folder}.pdf")
    else:
        archive.login("portal", url, lambda: bool(site.log) and time.monotonic() > site.log[0][2] + 5)
    if use != "login":
        time.sleep(5)  # the browser's services start a little after it does
"""


USES = ("capture", "print", "login")


def net_log_of(use, folder):
    # In a network namespace with loopback alone, so that even a failure reaches no other host.
    offline = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "offline"]
    if not FULL_CHROMIUM or not shutil.which("unshare") or subprocess.run([*offline, "true"]).returncode:
        pytest.skip("needs full Chromium and network namespaces")
    screen = ["xvfb-run", "-a"] if use == "login" else []
    if screen and not shutil.which("xvfb-run"):
        pytest.skip("needs xvfb-run")
    log = folder / "net-log.json"
    browser = script(folder / "browser", f'exec {FULL_CHROMIUM} "$@" --log-net-log={log}')
    variables = {
        "RECORDER_BROWSER": browser,
        "RECORDER_HOME": folder / "home",
        "PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'tests'}",
    }
    command = [*offline, *screen, sys.executable, "-c", USES_THE_BROWSER, use, folder / "archive"]
    subprocess.run(command, env=os.environ | variables, check=True, timeout=180)
    return log


@pytest.fixture(scope="module")
def net_logs(tmp_path_factory):
    """The uses run side by side, since each spends most of its time waiting."""
    with ThreadPoolExecutor(len(USES)) as threads:
        return {use: threads.submit(net_log_of, use, tmp_path_factory.mktemp(use)) for use in USES}


@pytest.mark.browser
@pytest.mark.parametrize("use", USES)
def test_full_chromium_asks_for_nothing_but_the_page(net_logs, use):
    events = json.loads(net_logs[use].result().read_text())["events"]
    addresses = [event.get("params", {}).get(name) for event in events for name in ("url", "host")]
    hosts = set(map(host_of, filter(is_remote, addresses)))
    assert events and hosts - {"127.0.0.1"} == (set() if use == "print" else {"localhost"})


def host_of(address):
    parts = urlsplit(address if ":/" in address else f"//{address}")
    # The browser's own look-ups are logged under a blank name. Only the page's has an unusual port.
    return "localhost" if parts.hostname == "~notfound" and (parts.port or 0) > 1024 else parts.hostname


def is_remote(address):
    return isinstance(address, str) and not address.startswith(("about:", "file:", "data:"))


@pytest.mark.browser
def test_playwright_s_features_are_kept(site, tmp_path, monkeypatch, archive):
    spy = script(tmp_path / "browser", f'printf "%s\\n" "$@" > "$0.switches"\n{START_CHROMIUM}')
    monkeypatch.setenv("RECORDER_BROWSER", str(spy))
    assert archive.capture(site.add(FEE)).outcome == "complete"
    for name in ("disable", "enable"):
        lists = re.findall(rf"(?m)^--{name}-features=(.*)", (tmp_path / "browser.switches").read_text())
        playwright_s, in_force = (set(features.split(",")) for features in lists)
        assert playwright_s - in_force == set(), "add these to recorder/capture/browser/switches.py"


# Temporary files

LITTERS = 'mkdir "$TMPDIR/org.chromium.Chromium.$$"'


@pytest.mark.browser
@pytest.mark.parametrize("processes", ["1", "2"])
def test_batch_leaves_no_temporary_files(site, tmp_path, temporary, processes):
    # Playwright's own browser is absent, and the next one crashes once.
    failing_once(tmp_path / "bin/chromium-headless-shell", f"{LITTERS}; kill -SEGV $$")
    variables = {
        "PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PLAYWRIGHT_BROWSERS_PATH": tmp_path / "playwright",
        "RECORDER_BROWSER": "",
        "RECORDER_PROCESSES": processes,
    }
    urls = [site.add(FEE) for _ in range(16 if processes == "2" else 1)]
    assert run("capture", *urls, "--archive", tmp_path / "archive", env=variables).returncode == 0
    assert (tmp_path / "bin/chromium-headless-shell.ran").exists()
    assert list(temporary.iterdir()) == []


@pytest.mark.browser
def test_failed_start_leaves_no_temporary_files(site, tmp_path, temporary, archive, monkeypatch):
    monkeypatch.setenv("RECORDER_BROWSER", str(script(tmp_path / "browser", f"{LITTERS}; kill -SEGV $$")))
    with pytest.raises(BrowserError, match="ended by SIGSEGV as it started"):
        archive.capture(site.add(FEE))
    assert list(temporary.iterdir()) == []


@pytest.mark.browser
def test_program_that_never_closes_its_archive_leaves_no_temporary_files(site, tmp_path, temporary):
    program = "import sys, recorder; print(recorder.Archive(sys.argv[1]).capture(sys.argv[2]).outcome)"
    browser = script(tmp_path / "browser", f"{LITTERS}\n{START_CHROMIUM}")
    with (tmp_path / "output").open("w") as output:  # a pipe would also wait for whatever outlives it
        command = [sys.executable, "-c", program, tmp_path / "archive", site.add(FEE)]
        subprocess.run(command, stdout=output, stderr=output, env=os.environ | {"RECORDER_BROWSER": browser})
    assert list(temporary.iterdir()) == []
    assert (tmp_path / "output").read_text().endswith("complete\n")


@pytest.mark.browser
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("moment", ["starting", "loading"])
def test_interruption_leaves_no_temporary_files(tmp_path, temporary, sent, moment):
    pause = 1 if moment == "starting" else 0
    browser = script(tmp_path / "browser", f'{LITTERS}; : > "$0.ran"; sleep {pause}\n{START_CHROMIUM}')
    with Site() as site:
        site.add(Reply("", delay=60), "/slow.js")
        url = site.add("<script src=/slow.js></script>")
        with subprocess.Popen(
            [BIN / "recorder", "capture", url, "--archive", tmp_path / "archive"],
            env=os.environ | {"RECORDER_BROWSER": browser},
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
        ) as process:
            has_begun = {
                "starting": (tmp_path / "browser.ran").exists,
                "loading": lambda: site.requests("/slow.js"),
            }
            assert soon(has_begun[moment]) and list(temporary.iterdir())
            if sent == signal.SIGINT:
                os.killpg(process.pid, sent)  # a terminal sends Ctrl-C to the whole group
            else:
                process.send_signal(sent)
    assert soon(lambda: not list(temporary.iterdir())), list(temporary.iterdir())


def soon(condition):
    deadline = time.monotonic() + 40
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


# Finding a browser


@pytest.mark.browser
def test_browsers_that_cannot_start_are_passed_over(site, bare_system, archive):
    script(bare_system / "chromium-headless-shell", MISSING_LIBRARY)
    script(bare_system / "chromium-browser", SNAP_STUB)
    script(bare_system / "microsoft-edge", START_CHROMIUM)
    assert build_of(archive.capture(site.add(FEE))) == "microsoft-edge"


def test_each_cause_is_reported_with_its_mend(site, tmp_path, bare_system, archive, capfd, temporary):
    script(bare_system / "chromium", MISSING_LIBRARY)
    script(bare_system / "chromium-browser", SNAP_STUB)
    script(bare_system / "google-chrome", "echo 'The profile is locked.' >&2; exit 21")
    (bare_system / "msedge").write_text("#!/absent/interpreter\n")
    (bare_system / "msedge").chmod(0o755)
    script(
        tmp_path / "installer",
        """: > "$TMPDIR/part.zip"; echo '|###   | 40% of 110 MiB'
        echo 'Error: getaddrinfo EAI_AGAIN downloads.test' >&2; echo '    at lookup (node:dns)' >&2
        exit 1""",
    )
    with pytest.raises(BrowserError) as raised:
        archive.capture(site.add(FEE))
    _, library, snap, crash, unrunnable, not_downloaded, advice = str(raised.value).splitlines()
    assert re.search(r"/chromium lacks the library libnss3\.so\..*install-deps chromium", library)
    assert re.search(r"/chromium-browser is only a stub.*snap install chromium", snap)
    assert crash.endswith("/google-chrome ended with status 21 as it started, saying: The profile is locked.")
    assert "/msedge did not start" in unrunnable
    assert not_downloaded.endswith("could not be downloaded: Error: getaddrinfo EAI_AGAIN downloads.test")
    assert "RECORDER_BROWSER" in advice
    printed = capfd.readouterr()
    assert (printed.out, "40% of 110 MiB" in printed.err, "node:dns" in printed.err) == ("", True, False)
    assert list(temporary.iterdir()) == []


async def where_playwright_looks():
    async with async_playwright() as playwright:
        with pytest.raises(Error) as raised:
            await playwright.chromium.launch()
    return re.search("Executable doesn't exist at (.*)", raised.value.message)[1]


@pytest.mark.browser
@pytest.mark.usefixtures("temporary")
def test_browser_is_downloaded_once_when_none_works(site, tmp_path, bare_system, capfd):
    asking = background.Background()
    target = Path(asking.submit(where_playwright_looks()).result())
    asking.close()
    script(bare_system / "chromium-browser", SNAP_STUB)
    browser = script(tmp_path / "downloaded", START_CHROMIUM)
    install = f'echo "100% with $*"; /bin/mkdir -p {target.parent}; /bin/cp {browser} {target}'
    script(tmp_path / "installer", install)
    for _ in range(2):
        with Archive(tmp_path / "archive") as archive:
            assert build_of(archive.capture(site.add(FEE))) == "playwright-chromium"
    assert capfd.readouterr().err.count("100% with --only-shell") == 1


@pytest.mark.browser
def test_window_without_a_screen_says_so(site, tmp_path, archive, monkeypatch, temporary):
    if not FULL_CHROMIUM:
        pytest.skip("needs full Chromium")
    browser = script(tmp_path / "browser", f'exec {FULL_CHROMIUM} "$@" {LOOPBACK_ONLY}')
    monkeypatch.setenv("RECORDER_BROWSER", str(browser))
    monkeypatch.setenv("RECORDER_HOME", str(tmp_path / "home"))
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(BrowserError, match="needs a screen"):
        archive.login("portal", site.add(FEE))
    assert list(temporary.iterdir()) == []


# Other systems, by imitation


@pytest.mark.browser
@pytest.mark.usefixtures("bare_system")
@pytest.mark.parametrize(
    ("platform", "variable", "place"),
    [
        ("darwin", "HOME", "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
        ("darwin", "HOME", "Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge"),
        ("win32", "LOCALAPPDATA", "Google/Chrome/Application/chrome.exe"),
        ("win32", "PROGRAMFILES(X86)", "Microsoft/Edge/Application/msedge.exe"),
    ],
)
def test_chrome_and_edge_are_found_off_path(site, tmp_path, archive, monkeypatch, platform, variable, place):
    monkeypatch.setattr(programs, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setenv(variable, str(tmp_path))
    program = script(tmp_path / place, START_CHROMIUM)
    assert archive.capture(site.add(FEE)).evidence["screenshot"].browser.build.startswith(program.name)


@pytest.mark.browser
def test_browser_starts_under_jupyter_s_loop_policy_on_windows(site, archive, monkeypatch):
    class LoopWithoutProcesses(asyncio.SelectorEventLoop):
        async def subprocess_exec(self, *_, **__):
            raise NotImplementedError

    monkeypatch.setattr(background, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(asyncio, "new_event_loop", LoopWithoutProcesses)
    monkeypatch.setattr(asyncio, "ProactorEventLoop", asyncio.SelectorEventLoop, raising=False)
    assert archive.capture(site.add(FEE)).outcome == "complete"


@pytest.mark.parametrize("platform", ["darwin", "win32"])
@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_certificates_in_the_environment_are_trusted_off_linux(
    tmp_path, archive, monkeypatch, request, platform, variable
):
    # There truststore adds only the certificates loaded into the context, which is all a plain one knows.
    monkeypatch.setattr(tls, "truststore", SimpleNamespace(SSLContext=ssl.SSLContext))
    monkeypatch.setattr(tls, "sys", SimpleNamespace(platform=platform, version_info=sys.version_info))
    request.addfinalizer(tls.tls_context.cache_clear)
    certificate = make_authority(tmp_path, "site", "subjectAltName=IP:127.0.0.1")
    (folder := tmp_path / "authorities").mkdir()
    shutil.copy(tmp_path / "ca.pem", folder)
    openssl("rehash", ".", cwd=folder)
    trusted = {
        "SSL_CERT_FILE": tmp_path / "ca.pem",
        "SSL_CERT_DIR": f"{tmp_path / 'absent'}{os.pathsep}{folder}",
    }
    outcomes = []
    with Site(certificate=certificate) as site:
        for value in (tmp_path / "absent", trusted[variable]):
            monkeypatch.setenv(variable, str(value))
            tls.tls_context.cache_clear()
            outcomes.append(archive.capture(site.add(FEE), modes=FETCH).outcome)
    assert outcomes == ["failed", "complete"]
    assert "Test root for site" in str(tls.tls_context(None).get_ca_certs())
