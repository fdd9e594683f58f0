"""The methods for sources, recrawls and differences."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recorder.archive.base import Base

if TYPE_CHECKING:
    from recorder.model.moments import Moment
    from recorder.model.watch import AsOf, CheckReport, Diff, Source


class Watching(Base):
    def add_source(self, name: str, urls: Iterable[str] | str, **settings: Any) -> Source:
        """Registers a source, or replaces the one of that name."""
        from recorder.watch import registry

        fields = {"name": name, "urls": urls if isinstance(urls, str) else [*urls]} | settings
        return registry.register(self._catalogue, [registry.settings_from(fields, "The source")])[0]

    def import_sources(self, file: str | Path) -> list[Source]:
        from recorder.watch import registry

        return registry.register(self._catalogue, registry.read_registry(Path(file)))

    def sources(self, retired: bool = False) -> list[Source]:
        from recorder.watch import registry

        return registry.sources(self._catalogue, retired)

    def retire_source(self, name: str) -> Source:
        from recorder.watch import registry

        return registry.retire(self._catalogue, name)

    def recrawl(
        self,
        names: Sequence[str] | str = (),
        force: bool = False,
        now: Moment | None = None,
        feed: str | Path | None = None,
    ) -> list[CheckReport]:
        """Checks what is due at `now`. Alerts wait for `deliver_alerts`."""
        from recorder.model import base, moments
        from recorder.watch import alerts
        from recorder.watch.recrawl import Recrawl

        run = Recrawl(
            self._attacher, self._engine, moments.moment(now) or base.now(), tuple(alerts.targets())
        )
        reports = run.run([names] if isinstance(names, str) else names, force)
        if feed:
            alerts.write_feed(self._catalogue, Path(feed))
        return reports

    def deliver_alerts(self) -> int:
        """Sends pending alerts to the addresses in RECORDER_NOTIFY. Returns how many are still pending."""
        from recorder.watch import alerts

        return alerts.deliver(self._catalogue, alerts.targets())

    def diff(self, old_id: str, new_id: str | None = None, output: str | Path | None = None) -> Diff:
        """Compares two captures, or one with the capture before it. `output` is an HTML file to write."""
        from recorder.watch.diff import compare

        result = compare(self._catalogue, old_id, new_id)
        if output:
            from recorder.watch.comparison import comparison

            self._write(output, comparison(self._catalogue, result))
        return result

    def as_of(self, url: str, at: Moment) -> AsOf:
        """The version on record at a time, or at the end of a day, and how old the last look then was."""
        from recorder.model import base, moments
        from recorder.watch.versions import as_of

        return as_of(self._catalogue, url, moments.moment(at, end_of_day=True) or base.now())
