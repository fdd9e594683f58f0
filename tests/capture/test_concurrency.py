"""How many pages are open at once. The machine's load is made up, so nothing here depends on its speed."""

import asyncio
import random
import threading
import time
from dataclasses import dataclass

import pytest
from helpers import in_own_thread
from loopback import Reply, Site

from recorder import Archive, InputError
from recorder.capture.pool import concurrency, load
from recorder.capture.pool.concurrency import LATE_AFTER, READING_SECONDS, AdaptiveSlots, Concurrency
from recorder.capture.pool.host_queue import HostQueue
from recorder.capture.pool.load import Load, LoadMeter
from recorder.capture.request import requests_for

IDLE, BUSY, SATURATED = (Load(busy, False, False) for busy in (0.2, 0.93, 1))
USUAL, CORES, TIME_LIMIT = 8, 2, 30


def after_readings(policy, reading, late_share=0):
    for _ in range(100):
        policy.adjust(reading, policy.limit, int(late_share * policy.limit))
    return policy.limit


def at_its_most():
    policy = Concurrency(lambda: USUAL)
    for _ in range(100):
        policy.page_ended(was_late=False)
    assert after_readings(policy, IDLE) == 48
    return policy


@pytest.mark.parametrize(
    ("reading", "late_share", "limit"),
    [
        (BUSY, 0, 48),
        (IDLE, 0.1, 48),
        (SATURATED, 0, USUAL),
        (SATURATED, 0.5, 2),
        (IDLE, 0.5, USUAL),
        (Load(0.2, is_short_of_memory=True, is_short_of_files=False), 0, 2),
        (Load(0.2, is_short_of_memory=False, is_short_of_files=True), 0, USUAL),
    ],
)
def test_the_limit_follows_the_load_and_recovers(reading, late_share, limit):
    policy = at_its_most()
    assert after_readings(policy, reading, late_share) == limit
    assert after_readings(policy, IDLE) == 48


def test_idle_processors_alone_earn_only_three_times_the_usual():
    policy = Concurrency(lambda: USUAL)
    policy.adjust(IDLE, open_pages=3, late_pages=0)
    assert policy.limit == USUAL
    assert after_readings(policy, IDLE) == 3 * USUAL
    for _ in range(10):
        policy.page_ended(was_late=True)
    assert after_readings(policy, IDLE) == USUAL


@dataclass
class ModelPage:
    started: float
    stages: list[list]
    """Each is whether it takes a processor, and the seconds left of it."""


def simulate(pages):
    """Shares two processors evenly. Returns their busy share, the most pages at once and the longest time."""
    policy, waiting, open_pages = Concurrency(lambda: USUAL), list(pages), []
    tick, now, used, recently, most, longest = READING_SECONDS / 10, 0, 0, 0, 0, 0
    while waiting or open_pages:
        for _ in range(10):
            while waiting and len(open_pages) < policy.limit:
                open_pages.append(ModelPage(now, waiting.pop(0)))
            working = sum(page.stages[0][0] for page in open_pages)
            now, most = now + tick, max(most, len(open_pages))
            recently += tick * min(working, CORES)
            for page in [*open_pages]:
                stage = page.stages[0]
                stage[1] -= tick * min(CORES / working, 1) if stage[0] else tick
                if stage[1] <= 0 and page.stages.pop(0) and not page.stages:
                    open_pages.remove(page)
                    longest = max(longest, now - page.started)
                    policy.page_ended(now - page.started > LATE_AFTER * TIME_LIMIT)
        late = sum(now - page.started > LATE_AFTER * TIME_LIMIT for page in open_pages)
        policy.adjust(Load(recently / CORES / READING_SECONDS, False, False), len(open_pages), late)
        used, recently = used + recently, 0
    return used / CORES / now, most, longest


def model_pages(count, work, wait):
    rng = random.Random(count)
    stages = ((False, wait / 10), (True, work / 2), (False, wait), (True, work / 2))
    return [[[works, seconds * rng.uniform(0.7, 1.3)] for works, seconds in stages] for _ in range(count)]


def test_pages_that_mostly_wait_keep_the_processors_busy():
    busy, most, _ = simulate(model_pages(200, work=0.5, wait=5))
    assert busy > 0.8 and most > 2 * USUAL


def test_pages_that_mostly_work_stay_near_the_usual_number():
    busy, most, _ = simulate(model_pages(40, work=0.7, wait=0.3))
    assert busy > 0.95 and most < 1.5 * USUAL


def test_heavy_pages_after_light_ones_do_not_run_out_of_time():
    _, _, longest = simulate(model_pages(100, work=0.5, wait=5) + model_pages(60, work=3, wait=1))
    assert longest < TIME_LIMIT


def test_waiting_pages_start_when_the_limit_rises_and_the_next_batch_begins_anew(monkeypatch):
    monkeypatch.setattr(concurrency, "READING_SECONDS", 0)
    policy, readings, opened = Concurrency(lambda: 4), [SATURATED], []
    slots = AdaptiveSlots(policy, lambda: lambda: readings[-1])

    async def page(may_end):
        async with slots.slot(TIME_LIMIT):
            opened.append(page)
            await may_end.wait()

    async def batch():
        may_end = asyncio.Event()
        pages = asyncio.gather(*(page(may_end) for _ in range(20)))
        for reading, expected in ((SATURATED, 4), (IDLE, 12)):
            readings.append(reading)
            for _ in range(50):
                await asyncio.sleep(0)
            assert len(opened) == expected
        may_end.set()
        await pages

    in_own_thread(asyncio.run, batch())
    assert (len(opened), policy.limit) == (20, 4)


@pytest.mark.parametrize(
    ("limits", "used"),
    [
        (
            {"proc/self/cgroup": "0::/a", "a/cpu.max": "1000 100000", "a/memory.max": "1000"},
            {"a/cpu.stat": "usage_usec 9000000", "a/memory.current": "900"},
        ),
        (
            {
                "proc/self/cgroup": "2:cpu,cpuacct:/a\n1:memory:/a",
                "cpu/a/cpu.cfs_quota_us": "1000",
                "cpu/a/cpu.cfs_period_us": "100000",
                "memory/a/memory.limit_in_bytes": "1000",
            },
            {"cpuacct/a/cpuacct.usage": "9000000000", "memory/a/memory.usage_in_bytes": "900"},
        ),
    ],
)
def test_a_full_container_counts_on_an_idle_machine(tmp_path, monkeypatch, limits, used):
    cores, memory = load.psutil.cpu_times(percpu=True), load.psutil.virtual_memory()
    monkeypatch.setattr(load.psutil, "cpu_times", lambda percpu: cores)
    monkeypatch.setattr(load.psutil, "virtual_memory", lambda: memory._replace(available=memory.total))
    monkeypatch.setattr(load, "process_time", lambda: 0)

    def write(files):
        for name, text in files.items():
            file = tmp_path / (name if name.startswith("proc") else f"sys/fs/cgroup/{name}")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)

    write(limits)
    meter = LoadMeter(tmp_path)
    assert meter.read()[:2] == (0, False)
    write(used)
    assert meter.read()[:2] == (1, True)
    write({"a/memory.stat": "inactive_file 500", "memory/a/memory.stat": "total_inactive_file 500"})
    assert not meter.read().is_short_of_memory


def test_a_host_that_joins_late_goes_before_a_long_list():
    urls = [*(f"http://long.test/{n}" for n in range(300)), "http://late.test/"]
    *long_list, late = requests_for(urls, ["http_fetch"], None, {}, None)
    queue = HostQueue(long_list)
    taken = queue.take(10)
    again = queue.add(late, shares_cache=False)
    assert queue.take(2) == [again, 10]
    assert queue.run_id(0) == queue.run_id(1) != queue.run_id(again)
    taken += [again, 10]
    for position in taken:
        queue.finished(position)
        taken += queue.take(1)
    assert sorted(taken) == [*range(301)]


def test_a_fixed_number_and_the_limit_for_a_host_hold_on_an_idle_machine(tmp_path, monkeypatch):
    monkeypatch.setattr(concurrency, "READING_SECONDS", 0.001)
    monkeypatch.setattr(LoadMeter, "read", lambda _: IDLE)

    def most_at_once(pages_per_host):
        lock, counts, three_are_open = threading.Lock(), [0], threading.Event()

        def page(_):
            with lock:
                counts.append(counts[-1] + 1)
                if counts[-1] == 3:
                    three_are_open.set()
            three_are_open.wait(10)
            time.sleep(0.05)
            with lock:
                counts.append(counts[-1] - 1)
            return Reply("Fees", "text/plain")

        with Site() as site, Archive(tmp_path) as archive:
            urls = [site.add(page) for _ in range(12)]
            archive.capture_many(urls, ["http_fetch"], limits={"pages_per_host": pages_per_host})
        return max(counts)

    assert most_at_once(pages_per_host=3) == 3
    monkeypatch.setenv("RECORDER_PAGES_AT_ONCE", "3")
    assert most_at_once(pages_per_host=64) == 3
    monkeypatch.setenv("RECORDER_PAGES_AT_ONCE", "many")
    with pytest.raises(InputError, match="RECORDER_PAGES_AT_ONCE must be from 1"):
        most_at_once(pages_per_host=64)


def test_a_slow_site_holds_up_no_step_of_another_source(tmp_path):
    with Site() as slow, Site() as quick, Archive(tmp_path) as archive:
        asked, was_asked_in_time = threading.Event(), []

        def robots(_):
            was_asked_in_time.append(asked.wait(10))
            return Reply("", "text/plain")

        slow.add(robots, "/robots.txt")
        archive.add_source("slow", slow.add("<p>Fees"), render=False)
        archive.add_source("quick", quick.add(lambda _: asked.set() or Reply("<p>Tides")), render=False)
        for result in ("first", "unchanged"):
            asked.clear()
            assert [report.result for report in archive.recrawl(force=True)] == [result, result]
        assert was_asked_in_time == [True, True]
