"""The methods for sources, recrawls and differences."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recorder.archive.base import ArchiveBase, several

if TYPE_CHECKING:
    from recorder.model.facts import Family
    from recorder.model.moments import Moment
    from recorder.model.watch import AsOf, CheckReport, Diff, Source, SourceSettings


class WatchingMethods(ArchiveBase):
    def add_source(self, name: str, urls: Iterable[str] | str, **settings: Any) -> Source:
        """Registers a source to be watched, or replaces the one of that name.

        :param name: What to call it.
        :param urls: Its canonical URLs.
        :param settings: The other fields of `SourceSettings`, such as `tier` and `update_pattern`.
        """
        from recorder.watch import registry
        from recorder.watch.registry_input import settings_from

        fields = {"name": name, "urls": urls} | settings
        return registry.register(self._catalogue, [settings_from(fields, "The source")])[0]

    def import_sources(self, file: str | Path) -> list[Source | Family]:
        """Registers a file's sources and fact families: all of them, or none.

        :param file: A TOML registry, or a CSV file of sources.
        """
        from recorder.watch.registry_input import read_registry

        sources, families = self._register(*read_registry(Path(file)))
        return [*sources, *families]

    def _register(
        self, sources: list[SourceSettings], facts: list[tuple[str, dict[str, Any]]]
    ) -> tuple[list[Source], list[Family]]:
        from recorder.facts import definitions, families
        from recorder.facts.extraction import extract
        from recorder.watch import registry

        known = [*(source.settings for source in self.sources()), *sources]
        wanted = [definitions.settings_from(fields, place, known) for place, fields in facts]
        defined, new = families.revised(self._catalogue, wanted)
        registered = registry.register(self._catalogue, sources)
        self._record(new)
        # New rules need not wait for a page to be due.
        read = {rule.source.casefold() for family in new for rule in family.settings.rules}
        urls = {url for source in known if source.name.casefold() in read for url in source.urls}
        extract(self._tracker, urls)
        return registered, defined

    def sources(self, retired: bool = False) -> list[Source]:
        """Returns the registered sources, by name.

        :param retired: Also those that are no longer watched.
        """
        from recorder.watch import registry

        return registry.sources(self._catalogue, retired)

    def retire_source(self, name: str) -> Source:
        """Stops watching a source. Its evidence stays.

        :param name: The source's name.
        """
        from recorder.watch import registry

        return registry.retire(self._catalogue, name)

    def recrawl(
        self,
        names: Sequence[str] | str = (),
        force: bool = False,
        now: Moment | None = None,
        feed: str | Path | None = None,
    ) -> list[CheckReport]:
        """Checks the URLs that are due, reads their facts, and returns a report for each.

        Alerts are stored, and sent by `deliver_alerts`.

        :param names: Only these sources.
        :param force: Also check what is not yet due.
        :param now: The time to take as the present.
        :param feed: A file to write the alerts to, as Atom.
        """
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
        facts = extract(self._tracker, checked)
        return [
            report.model_copy(update={"facts": (*facts[report.url],)}) if report.url in facts else report
            for report in reports
        ]

    def deliver_alerts(self) -> int:
        """Sends pending alerts to the addresses in RECORDER_NOTIFY. Returns how many are still pending."""
        from recorder.watch import alerts

        return alerts.deliver(self._catalogue, alerts.targets())

    def diff(self, old_id: str, new_id: str | None = None, output: str | Path | None = None) -> Diff:
        """Compares two captures, or one with the version of its page before it.

        :param old_id: The earlier capture. Given alone, the later one, or a URL for its latest.
        :param new_id: The later capture.
        :param output: An HTML file to write, with the changes marked on both screenshots.
        """
        from recorder.watch.diff import compare

        result = compare(self._catalogue, old_id, new_id)
        if output:
            from recorder.watch.diff_page import diff_page

            self._write(output, diff_page(self._catalogue, result))
        return result

    def as_of(self, url: str, at: Moment) -> AsOf:
        """Returns the version of a page that was on record at a time, and how old the last look then was.

        :param url: The page's URL, or the ID of any capture of it.
        :param at: A time, or a day, which means its end in UTC.
        """
        from recorder.model.moments import up_to
        from recorder.watch.versions import as_of

        return as_of(self._catalogue, url, up_to(at))
