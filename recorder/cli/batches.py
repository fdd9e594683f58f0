"""How a batch shows its progress and its summary."""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from recorder.cli.describe import when
from recorder.cli.shared import count

if TYPE_CHECKING:
    from pathlib import Path

    from rich.progress import Progress

    from recorder.model.batch import BatchSummary

_PAGES_SHOWN, _REASONS_SHOWN = 5, 20


class Bar:
    """A progress bar on standard error, shown only if that is a terminal."""

    def __init__(self) -> None:
        self._progress: Progress | None = None

    def show(self, done: int, total: int) -> None:
        if self._progress is None and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import MofNCompleteColumn, Progress

            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            self._progress = Progress(
                *columns,
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._progress.add_task("Capturing")
        if self._progress:
            self._progress.update(self._progress.task_ids[0], completed=done, total=total)
            self._progress.start()

    def hide(self) -> None:
        """Removes the bar until it is next shown, so that lines can be printed."""
        if self._progress:
            self._progress.stop()


def stored(outcomes: list[str], archive: Path) -> str:
    totals = ", ".join(f"{number:,} {outcome}" for outcome, number in Counter(outcomes).most_common())
    return f"Stored {count(len(outcomes), 'capture')} in {archive}" + (f" ({totals})." if totals else ".")


def summary_lines(summary: BatchSummary, archive: Path) -> Iterator[str]:
    yield stored([page.outcome for page in summary.pages], archive)
    if earlier := sum(page.is_from_earlier_run for page in summary.pages):
        yield f"From before the interruption: {earlier:,}. The batch began {when(summary.started_at)}."
    groups: dict[str, list[str]] = defaultdict(list)
    for page in summary.pages:
        if page.outcome != "complete":
            groups[f"{page.outcome}: {'; '.join(page.reasons[:2])}"].append(page.url)
    for skipped in summary.skipped:
        groups[f"left out: {skipped.reason}"].append(skipped.url)
    for reason, faults in (("not read", summary.problems), ("not cited", summary.quote_errors)):
        if faults:
            groups[reason] = [*faults]
    ranked = sorted(groups.items(), key=lambda group: -len(group[1]))
    for reason, items in ranked[:_REASONS_SHOWN]:
        yield f"{len(items):,} {reason}"
        yield from (f"    {item}" for item in items[:_PAGES_SHOWN])
    total = sum(map(len, groups.values()))
    shown = sum(len(items[:_PAGES_SHOWN]) for _, items in ranked[:_REASONS_SHOWN])
    if total > shown:
        yield f"{total - shown:,} of these are not shown. --summary FILE lists them all."
