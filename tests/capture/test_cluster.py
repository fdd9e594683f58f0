"""Capturing on a real Dask cluster on loopback, and in several processes of one machine."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager

import dask
import psutil
import pytest
from helpers import BIN, FEE, FETCH, everything_in, json_lines, make_authority, run, text_of
from loopback import Reply, Site, html, in_turn

from recorder import Archive, InputError, verify
from recorder.capture.pool import cluster
from recorder.capture.pool.resources import size_for, usable_cores, usable_memory

SECRET = "k9Xw2-Pq7/Zr+5Lm"
# Workers outlive the test that starts them, which may be one that is given no browser.
BROWSER = {"RECORDER_BROWSER": os.environ.get("RECORDER_BROWSER", "")}


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class Dask:
    def __init__(self, folder, stack, protocol, env):
        self.folder, self.stack, self.workers = folder, stack, {}
        self.env = os.environ | BROWSER | env | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
        self.common = ["--host", "127.0.0.1", "--protocol", protocol, "--no-dashboard"]
        self.common += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", folder / "scheduler.json"]
        self.scheduler = self.start("scheduler", "scheduler", "--port", "0")

    def start(self, name, *arguments):
        log = self.stack.enter_context((self.folder / f"{name}.log").open("w"))
        command = [BIN / "dask", *arguments, *self.common]
        process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log, cwd=self.folder)
        self.stack.callback(lambda: (process.kill(), process.wait()))
        return process

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def add_workers(self, *names, options=()):
        for name in names:
            self.workers[name] = self.start(
                name, "worker", "--name", name, "--nthreads", "1", "--no-nanny", *options
            )
        wait_for(lambda: all("Registered to" in self.log(name) for name in names))

    @property
    def address(self):
        file = self.folder / "scheduler.json"
        return json.loads(
            wait_for(lambda: file.exists() and (text := file.read_text()).endswith("}") and text)
        )["address"]


@contextmanager
def running(folder, protocol="tcp", env=None):
    with ExitStack() as stack:
        yield Dask(folder, stack, protocol, env or {})


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    with running(tmp_path_factory.mktemp("dask"), env={"RECORDER_ACTOR": "service"}) as started:
        started.add_workers("one", "two")
        yield started


@pytest.fixture
def remote(plain, tmp_path):
    with Archive(tmp_path / "archive", cluster=plain.address) as opened:
        yield opened


class Crowd:
    """A page that counts how many ask for it at once. The first wait until `expected` of them have met."""

    def __init__(self, expected):
        self.changed, self.expected, self.now, self.most = threading.Condition(), expected, 0, 0

    def __call__(self, _):
        with self.changed:
            self.now += 1
            self.most = max(self.most, self.now)
            self.changed.notify_all()
            self.changed.wait_for(lambda: self.most >= self.expected, 20)
        time.sleep(0.1)
        with self.changed:
            self.now -= 1
        return html(FEE)


def test_host_limits_hold_across_workers(remote):
    with Site() as site:
        crowd = Crowd(3)
        captures = remote.capture_many(
            [site.add(crowd) for _ in range(12)], FETCH, limits={"pages_per_host": 3}
        )
        assert (crowd.most, {capture.worker.split()[0] for capture in captures}) == (3, {"one", "two"})
        # While one worker waits as it was asked to, the other is given no page of that host.
        busy = site.add(in_turn(Reply(status=503, headers={"Retry-After": "2"}), html(FEE)), "/busy")
        urls = [busy, site.add(Reply(FEE, delay=1)), site.add(FEE, "/later")]
        remote.capture_many(urls, FETCH, limits={"pages_per_host": 2})
        times = {path: time for path, _, time in reversed(site.log)}
        assert times["/later"] - times["/busy"] >= 2
    assert "service" not in {capture.actor for capture in captures}


def test_recrawl_on_the_cluster(remote, site):
    remote.add_source("Fees", site.add(f"<p>{FEE}.</p>"), render=False)
    (report,) = remote.recrawl()
    assert (report.result, bool(remote.get(remote.list()[0].capture_id).worker)) == ("first", True)


def test_secrets_are_refused_without_tls(remote, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", SECRET)
    (state := tmp_path / "state.json").write_text('{"cookies": [], "origins": []}')
    with Site() as site:
        url = site.add(FEE)
        for second, settings in (
            (url.replace("//", "//ann:pw@"), {}),
            (f"{url}#access_token=abc", {}),
            (url, {"login": {"storage_state": str(state)}}),
            (url, {"login": {"origin": site.origin, "headers_env": {"Key": "KEY"}}}),
            (url, {"steps": [{"action": "fill", "selector": "input", "value": SECRET}]}),
        ):
            with pytest.raises(InputError, match="not encrypted"):
                remote.capture_many([url, second], FETCH, **settings)
        assert site.log == []


@pytest.mark.browser
def test_killed_worker_costs_no_page(plain, tmp_path):
    with Site() as site:
        released, asked = threading.Event(), []
        site.add(
            lambda request: asked.append(1) or (released.wait(60) and Reply("", "text/javascript")), "/hold"
        )
        urls = [site.add(f"<p>{FEE}.</p><script src=/hold></script>") for _ in range(8)]
        command = [BIN / "recorder", "capture", *urls, "--cluster", plain.address, "--pages-per-host", "4"]
        with subprocess.Popen(
            [*command, "--json", "--archive", tmp_path],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            wait_for(lambda: len(asked) == 4)
            family = psutil.Process(plain.workers["two"].pid).children(recursive=True)
            plain.workers["two"].kill()
            released.set()
            process.stdout, errors = process.communicate(timeout=90)
            results, process.stdout = json_lines(process), None
    assert (process.returncode, errors) == (0, f"Stored 8 captures in {tmp_path} (8 complete).\n")
    assert Counter(result["url"] for result in results) == Counter(urls)
    assert {result["worker"].split()[0] for result in results} == {"one"}
    assert (len(json_lines(run("list", "--json", "--archive", tmp_path))), verify(tmp_path).faults) == (8, ())
    wait_for(lambda: not any(map(is_running, family)), 20)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.browser
def test_tls_cluster_from_no_workers_to_no_scheduler(tmp_path, monkeypatch):
    certificate, key = make_authority(tmp_path, "node", "subjectAltName=IP:127.0.0.1")
    env = {"DASK_DISTRIBUTED__COMM__TLS__CA_FILE": str(tmp_path / "ca.pem")}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        env |= {
            f"DASK_DISTRIBUTED__COMM__TLS__{role}__{n}": str(f)
            for n, f in (("CERT", certificate), ("KEY", key))
        }
    with running(tmp_path, "tls", env) as secure, Site(certificate=(certificate, key)) as site:
        monkeypatch.setenv("KEY", SECRET)
        monkeypatch.setattr(cluster, "FIRST_WORKER_SECONDS", 0.3)
        url = site.add(lambda request: html(f"<input><p>{FEE} for {request.headers['Key']}</p>"), "/")
        settings = {"login": {"origin": site.origin, "headers_env": {"Key": "KEY"}}}
        settings |= {"ca_file": str(tmp_path / "ca.pem")}
        settings |= {"steps": [{"action": "fill", "selector": "input", "value_env": "KEY"}]}
        with Archive(tmp_path / "a", cluster=secure.address) as archive:
            with pytest.raises(InputError, match="name your certificates"):
                archive.capture(url)
            with dask.config.set(
                {name.removeprefix("DASK_").lower().replace("__", "."): value for name, value in env.items()}
            ):
                with pytest.raises(InputError, match="has no workers"):
                    archive.capture(url)
                secure.add_workers("safe")
                capture = archive.capture(url, **settings)
                assert (capture.outcome, capture.worker.startswith("safe (tls://")) == ("complete", True)
                assert (FEE in text_of(archive, capture), site.requests("/")[-1]["Key"]) == (True, SECRET)
                logs = secure.log("safe") + secure.log("scheduler")
                assert SECRET.encode() not in everything_in(archive.path) + logs.encode()

                secure.add_workers(
                    "old", options=("--preload", "import recorder; recorder.__version__ = '0.0'")
                )
                with pytest.raises(InputError, match=r"runs version 0\.0 of evidence-recorder"):
                    archive.capture(site.add(Reply(FEE, delay=30)), FETCH, **settings)
                secure.workers["old"].kill()
                wait_for(lambda: "Remove worker" in secure.log("scheduler"))

                fatal = site.add(lambda _: secure.scheduler.kill() or Reply(FEE, delay=30))
                with pytest.raises(InputError, match="is gone"):
                    archive.capture(fatal, FETCH, **settings)
            assert len(archive.list()) == 1


def test_cluster_that_is_not_there(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        for given, message in (
            (address, "Cannot reach"),
            (f"http://{address}", "not a Dask"),
            ("", "not a Dask"),
        ):
            with Archive(tmp_path, cluster=given) as archive, pytest.raises(InputError, match=message):
                archive.capture(f"http://{address}/")
        monkeypatch.setitem(sys.modules, "distributed", None)
        with Archive(tmp_path, cluster=address) as archive, pytest.raises(InputError, match=r"\[cluster\]"):
            archive.capture(f"http://{address}/")


@pytest.mark.parametrize(
    ("cores", "gigabytes", "size"),
    [(2, 8, (1, 8)), (1, 8, (1, 4)), (2, 0.5, (1, 4)), (32, 128, (16, 8)), (32, 6, (4, 12))],
)
def test_size_follows_cores_and_memory(cores, gigabytes, size):
    assert size_for(cores, gigabytes * 1e9) == size


@pytest.mark.parametrize(
    "files",
    [
        {"": "0::/a/b", "a/cpu.max": "50000 100000", "a/b/cpu.max": "max 100000", "memory.max": "1000"},
        {
            "": "2:cpu,cpuacct:/a\n1:memory:/a",
            "cpu/cpu.cfs_quota_us": "100",
            "cpu/cpu.cfs_period_us": "100",
            "memory/a/memory.limit_in_bytes": "1000",
        },
    ],
)
def test_container_limits_count(tmp_path, files):
    for name, text in files.items():
        file = tmp_path / (f"sys/fs/cgroup/{name}" if name else "proc/self/cgroup")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    assert (usable_cores(tmp_path), usable_memory(tmp_path)) == (1, 1000)


def child_workers():
    return [
        process
        for process in psutil.Process().children()
        if is_running(process) and "recorder.capture.pool.child" in process.cmdline()
    ]


@pytest.mark.browser
def test_more_processes_share_a_batch_and_one_may_die(tmp_path, monkeypatch):
    monkeypatch.setenv("RECORDER_PROCESSES", "2")
    with Site() as site, Archive(tmp_path) as archive:
        killed, lock = [], threading.Lock()

        def page(_):
            with lock:
                child = archive._engine._machine._children[0]
                if not killed and wait_for(lambda: child.is_ready) and child.load:
                    killed.extend(child_workers())
                    killed[0].kill()
            return Reply(FEE, "text/plain")

        urls = [site.add(page) for _ in range(16)]
        captures = archive.capture_many(urls, limits={"pages_per_host": 2})
        assert [(capture.url, capture.reasons) for capture in captures] == [(url, ()) for url in urls]
        wait_for(lambda: archive._engine._machine._children[0].is_ready)
        assert FEE in text_of(archive, archive.capture(site.add(FEE)))
        assert (len(killed), len(archive.list()), archive.verify().faults) == (1, 17, ())
        (child,) = child_workers()
        family = [child, *child.children(recursive=True)]
    wait_for(lambda: not any(map(is_running, family)), 10)
