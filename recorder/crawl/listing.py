"""What a list or a sitemap names, and which of its lines name nothing."""

from dataclasses import dataclass, field

from recorder.model.errors import LimitError

MAX_PAGES = 500_000
MAX_PROBLEMS = 1000


@dataclass
class Listing:
    source: str
    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    line_name: str = "line"

    def add(self, url: str, is_sitemap: bool = False) -> None:
        (self.sitemaps if is_sitemap else self.pages).append(url)
        if len(self.pages) + len(self.sitemaps) > MAX_PAGES:
            raise LimitError(f"{self.source} names more than {MAX_PAGES:,} addresses.")

    def report_line(self, line: int, problem: object) -> None:
        self.problems.append(f"{self.source}, {self.line_name} {line}: {problem}")
        if len(self.problems) > MAX_PROBLEMS:
            raise LimitError(f"{self.source} has more than {MAX_PROBLEMS:,} bad lines. {self.problems[0]}")
