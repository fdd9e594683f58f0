"""The pages of a batch: those done, and those still to do. Resuming replays the checkpoints into it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from recorder.capture.http.guard import Zone
from recorder.crawl.checkpoints import Checkpoint
from recorder.model.batch import BatchPage
from recorder.model.errors import DamageError
from recorder.model.evidence import Capture
from recorder.model.urls import page_address, without_userinfo


@dataclass(frozen=True, slots=True)
class QueuedPage:
    key: int | str
    typed_url: str
    url: str
    depth: int = 0
    reach: Zone | None = None
    """None for a page that the user named."""
    found_in: str | None = None


class Frontier:
    def __init__(self, named: Sequence[tuple[str, str]]) -> None:
        """Takes each named page's URL as typed and as normalised."""
        self.waiting: dict[int | str, QueuedPage] = {
            key: QueuedPage(key, *urls) for key, urls in enumerate(named)
        }
        self.done: list[BatchPage] = []
        self._known = {page_address(without_userinfo(url)) for _, url in named}
        self._landed_on: set[str] = set()

    def new_among(self, urls: Iterable[str]) -> list[str]:
        return [url for url in urls if url not in self._known]

    def apply(self, capture: Capture | None, checkpoint: Checkpoint, is_earlier: bool = False) -> None:
        depth = 0
        if capture:
            if checkpoint.page not in self.waiting or checkpoint.page is None:
                raise DamageError(f"{capture.id} is not a page that its batch was waiting for.")
            page = self.waiting.pop(checkpoint.page)
            depth = page.depth + 1
            self.done.append(
                BatchPage(
                    url=capture.url,
                    final_url=capture.final_url,
                    outcome=capture.outcome,
                    reasons=capture.reasons,
                    capture_id=capture.id,
                    depth=page.depth,
                    found_in=page.found_in,
                    is_from_earlier_run=is_earlier,
                )
            )
            # Only the server's redirects count: a script can show any address over any content.
            fetch = capture.evidence.get("http_fetch")
            if fetch and fetch.http and fetch.http.redirects and capture.outcome == "complete":
                self._landed_on.add(page_address(fetch.url))
        for url, reach in checkpoint.found.items():
            self.waiting[url] = QueuedPage(
                url, url, url, depth, Zone[reach.upper()], capture.id if capture else None
            )
        self._known.update(checkpoint.found)

    def next_level(self) -> list[QueuedPage]:
        """The waiting pages of the least depth. Going level by level keeps timing out of the result."""
        depth = min(page.depth for page in self.waiting.values())
        level = [page for page in self.waiting.values() if page.depth == depth]
        return sorted(level, key=lambda page: page.url) if depth else level

    def was_reached_by_redirect(self, page: QueuedPage) -> bool:
        return page.depth > 0 and page.url in self._landed_on
