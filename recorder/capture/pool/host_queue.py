"""Chooses which pages to start next, so that one host's long list does not hold up the other hosts."""

import heapq
import os
from collections import Counter, defaultdict, deque
from collections.abc import Iterable

from recorder.capture.request import CaptureRequest
from recorder.model.urls import endpoint

# Pages of one host that may be started ahead of its limit. One with a crawl delay needs only its next.
_AHEAD, _AHEAD_IF_PACED = 128, 2


class HostQueue:
    """The host with the fewest pages started goes first. Pages may be added while others are captured."""

    def __init__(self, requests: Iterable[CaptureRequest] = ()) -> None:
        self.requests: list[CaptureRequest] = []
        self.unfinished: Counter[bool] = Counter()
        """The number of pages, by whether they want a browser."""
        self._waiting: dict[tuple[str, int], deque[int]] = defaultdict(deque)
        self._started: Counter[tuple[str, int]] = Counter()
        self._turns: list[tuple[int, int, tuple[str, int]]] = []
        """A heap of each host's pages started and next position. Entries that are out of date are skipped."""
        self._run_id, self._alone = os.urandom(8).hex(), set[int]()
        for request in requests:
            self.add(request)

    def add(self, request: CaptureRequest, shares_cache: bool = True) -> int:
        """Returns its position. Without `shares_cache`, it reuses nothing that another page has loaded."""
        position, host = len(self.requests), endpoint(request.url)
        self.requests.append(request)
        self.unfinished[request.wants_browser] += 1
        if not shares_cache:
            self._alone.add(position)
        self._waiting[host].append(position)
        if len(self._waiting[host]) == 1:
            self._offer(host)
        return position

    def run_id(self, position: int) -> str:
        return f"{self._run_id}-{position}" if position in self._alone else self._run_id

    def _offer(self, host: tuple[str, int]) -> None:
        if waiting := self._waiting[host]:
            ahead = _AHEAD_IF_PACED if self.requests[waiting[0]].pause else _AHEAD
            if self._started[host] < ahead:
                heapq.heappush(self._turns, (self._started[host], waiting[0], host))

    def take(self, most: int) -> list[int]:
        taken: list[int] = []
        while self._turns and len(taken) < most:
            started, position, host = heapq.heappop(self._turns)
            waiting = self._waiting[host]
            if waiting and (started, position) == (self._started[host], waiting[0]):
                taken.append(waiting.popleft())
                self._started[host] += 1
                self._offer(host)
        return taken

    def finished(self, position: int) -> None:
        request = self.requests[position]
        host = endpoint(request.url)
        self.unfinished[request.wants_browser] -= 1
        self._started[host] -= 1
        self._offer(host)
