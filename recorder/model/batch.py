"""A batch of captures, kept so that an interrupted one can go on."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, computed_field

from recorder.model.base import Entry, Frozen
from recorder.model.evidence import Outcome
from recorder.model.profile import Setting

ScopeRule = Literal["host", "path", "domain"]


class Crawl(Setting):
    """Which pages a batch takes besides those that the user named, and how fast."""

    depth: int = Field(default=0, ge=0, le=1000)
    scope: ScopeRule = "host"
    exclude: tuple[Annotated[str, Field(min_length=1)], ...] = ()
    max_pages: int | None = Field(default=None, ge=1, le=500_000)
    ignore_robots: bool = False
    delay: float = Field(default=0, ge=0, le=3600)


class Batch(Entry):
    kind: Literal["batch"] = "batch"
    batch_id: str
    request_sha256: str
    """Equal for two batches that ask for the same pages in the same way."""
    crawl: Crawl | None = None
    sitemaps: tuple[str, ...] = ()


class BatchEnd(Entry):
    kind: Literal["batch_end"] = "batch_end"
    batch_end_id: str
    batch_id: str
    outcomes: dict[Outcome, int] = Field(default_factory=dict)
    skipped: dict[str, int] = Field(default_factory=dict)
    """How many pages were left out, by reason."""
    problems: int = 0


class BatchPage(Frozen):
    url: str
    final_url: str | None
    capture_id: str
    outcome: Outcome
    reasons: tuple[str, ...]
    depth: int
    found_in: str | None
    """The capture that links to it."""
    is_from_earlier_run: bool


class Skipped(Frozen):
    url: str
    reason: str
    is_gap: bool
    """False for a link that no crawl would follow, such as one that robots.txt forbids."""


class BatchSummary(Frozen):
    batch_id: str | None
    """None for a single page, which has nothing to resume."""
    started_at: datetime
    pages: tuple[BatchPage, ...]
    skipped: tuple[Skipped, ...]
    problems: tuple[str, ...]
    """Bad lines, and sitemaps that could not be read."""
    quote_errors: tuple[str, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def is_complete(self) -> bool:
        has_gaps = not self.pages or self.problems or any(skip.is_gap for skip in self.skipped)
        return not has_gaps and all(page.outcome == "complete" for page in self.pages)
