"""Chooses which pages to start next, so that one host's long list does not hold up the other hosts."""

from collections import defaultdict, deque
from collections.abc import Sequence

from recorder.capture.request import CaptureRequest
from recorder.model.urls import endpoint

# Pages of one host that may be started ahead of its limit. One with a crawl delay needs only its next.
_AHEAD, _AHEAD_IF_PACED = 128, 2


class HostQueue:
    def __init__(self, requests: Sequence[CaptureRequest]) -> None:
        hosts: dict[tuple[str, int], deque[int]] = defaultdict(deque)
        self._queues = [hosts[endpoint(request.url)] for request in requests]
        for position, queue in enumerate(self._queues):
            queue.append(position)
        first = []
        for queue in hosts.values():
            ahead = _AHEAD_IF_PACED if requests[queue[0]].pause else _AHEAD
            first += [(rank, queue.popleft()) for rank in range(min(ahead, len(queue)))]
        self._ready = deque(position for _, position in sorted(first))

    def take(self, most: int) -> list[int]:
        return [self._ready.popleft() for _ in range(min(most, len(self._ready)))]

    def finished(self, position: int) -> None:
        if queue := self._queues[position]:
            self._ready.append(queue.popleft())
