"""The methods for sources, recrawls and differences."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recorder.archive.base import ArchiveBase, several

if TYPE_CHECKING:
    from recorder.model.facts import Family
    from recorder.model.moments import Moment
    from recorder.model.watch import AsOf, CheckReport, Diff, Source, SourceSettings
    from recorder.quoting.tracking import QuoteTracker


class WatchingMethods(ArchiveBase):
    @cached_property
    def _tracker(self) -> QuoteTracker:
        from recorder.quoting.tracking import QuoteTracker

        return QuoteTracker(self._attacher)

    def add_source(self, name: str, urls: Iterable[str] | str, **settings: Any) -> Source:
        """Registers a source, or replaces the one of that name."""
        from recorder.watch import registry
        from recorder.watch.registry_input import settings_from

        fields = {"name": name, "urls": urls} | settings
        return registry.register(self._catalogue, [settings_from(fields, "The source")])[0]

    def import_sources(self, file: str | Path) -> list[Source | Family]:
        """Registers a file's sources and fact families: all of them, or none."""
        from recorder.watch.registry_input import read_registry

        sources, families = self._register(*read_registry(Path(file)))
        return [*sources, *families]

    def _register(
        self, sources: list[SourceSettings], facts: list[tuple[str, dict[str, Any]]]
    ) -> tuple[list[Source], list[Family]]:
        from recorder.facts import definitions, families
        from recorder.facts.extraction import extract
        from recorder.model.base import now
        from recorder.watch import registry

        known = [*(source.settings for source in self.sources()), *sources]
        wanted = [definitions.settings_from(fields, place, known) for place, fields in facts]
        defined, new = families.revised(self._catalogue, wanted)
        registered = registry.register(self._catalogue, sources)
        self._record(new)
        # New rules need not wait for a page to be due.
        read = {rule.source.casefold() for family in new for rule in family.settings.rules}
        extract(
            self._tracker, {url for each in known if each.name.casefold() in read for url in each.urls}, now()
        )
        return registered, defined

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
        """Checks what is due at `now`, and reads its facts. Alerts wait for `deliver_alerts`."""
        from recorder.facts.extraction import extract
        from recorder.model import base, moments
        from recorder.watch import alerts
        from recorder.watch.recrawl import Recrawl

        run = Recrawl(
            self._attacher, self._engine, moments.moment(now) or base.now(), tuple(alerts.targets())
        )
        reports = run.run(several(names), force)
        if feed:
            alerts.write_feed(self._catalogue, Path(feed))
        checked = (report.url for report in reports if report.result != "could_not_check")
        facts = extract(self._tracker, checked, base.now())
        return [
            each.model_copy(update={"facts": (*facts[each.url],)}) if each.url in facts else each
            for each in reports
        ]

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
        from recorder.model.moments import up_to
        from recorder.watch.versions import as_of

        return as_of(self._catalogue, url, up_to(at))
