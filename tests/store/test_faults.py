"""A short, seeded form of benchmarks/faults.py."""

import psutil
import pytest
from fault_trials import Trials
from helpers import FEE


@pytest.fixture
def trials(tmp_path):
    started = Trials(tmp_path, seed=1)
    with started.site:
        yield started


def test_two_crawls_that_are_killed_and_resumed_end_with_each_page_once(trials):
    trials.kills(4, size=120)
    assert trials.faults == []


def test_crawl_goes_on_once_there_is_room_again(trials):
    trials.full_disk(rounds=5, size=300)
    assert trials.faults == []


def test_servers_that_reset_drip_or_never_end_give_no_complete_page(trials):
    trials.bad_servers(2, "--mode", "http_fetch")
    assert trials.faults == []


@pytest.mark.browser
def test_browser_is_started_again_after_its_driver_died_between_pages(archive, site):
    others = {*psutil.Process().children()}
    archive.capture(site.add(FEE))
    (driver,) = [
        child for child in {*psutil.Process().children()} - others if "run-driver" in child.cmdline()
    ]
    family = driver.children(recursive=True)
    for process in family:  # so that the driver dies without word of the browser's end
        process.suspend()
    driver.kill()
    for process in family:
        process.kill()
    assert [capture.reasons for capture in archive.capture_many([site.add(FEE), site.add(FEE)])] == [(), ()]
