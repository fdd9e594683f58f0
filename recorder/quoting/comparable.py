"""Two stored texts on the same terms, so that an upgrade neither looks like an edit nor hides one.

Quotes, facts and differences all compare through this module.

- A served file is read again by today's extractor.
- A layout cannot be had again. So the newer text is cut down to what version 1 would have read, and the rest
  is checked against the HTML that both captures stored.
- Secrets that an earlier redaction policy kept are masked as the later text masks them.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import groupby

from recorder.anchors.alignment import Alignment
from recorder.anchors.attach import SpanMatch, attach
from recorder.anchors.context_changes import context_changes
from recorder.anchors.earlier import Recast, as_version_1, has_mask, relocated, unread_blocks, with_masks_of
from recorder.anchors.locate import Span
from recorder.anchors.unread import MarkupComparison, UnreadEdit, data_edits
from recorder.catalogue import Catalogue
from recorder.language.normalise import normalise
from recorder.model.context import ContextChange
from recorder.model.errors import InputError
from recorder.model.evidence import Capture, Evidence
from recorder.model.passage import HOLDING
from recorder.model.secrets import REDACTED, looks_like_token, looks_random
from recorder.model.text import Block, Text
from recorder.model.url_secrets import text_without_secrets
from recorder.quoting.content import markup
from recorder.quoting.reextract import read_again
from recorder.text.html.form_state import with_default_ticks
from recorder.text.html.markup import extract_html
from recorder.text.marks import as_written
from recorder.text.page import PageText

Aligner = Callable[[PageText, PageText, bool], Alignment]

_TOKEN = re.compile(r"[\w%+~-][\w%+.~-]{6,}[\w%+~-]")
_ABOUT_CONSENT = re.compile(r"cookie|consent|einwillig|tracking|traceur", re.I)


class Side:
    """One stored text, and the page that is compared in its place."""

    def __init__(self, catalogue: Catalogue, text: Text) -> None:
        self.text, self.stored = text, catalogue.page(text)
        self.evidence = catalogue.evidence(text.evidence_id)
        self.capture = catalogue.one(self.evidence.capture_id, Capture)
        self.recast = Recast(self.stored)
        self.reread: Recast | None = None
        """Today's reading of the same file, from which `recast` then starts, in version 1's terms."""

    @property
    def page(self) -> PageText:
        return self.recast.page

    def from_stored(self, span: Span, roughly: bool = False) -> Span | None:
        if self.reread:
            found = relocated(self.stored, span, self.reread.page, roughly)
            return found and self.recast.forward(self.reread.back(found))
        start, end = self.recast.forward(span)
        return (start, end) if start < end else None

    def to_stored(self, span: Span) -> Span | None:
        span = self.recast.back(span)
        return relocated(self.reread.page, self.reread.forward(span), self.stored) if self.reread else span


class Comparable:
    def __init__(self, catalogue: Catalogue, old: Text, new: Text, align: Aligner = Alignment) -> None:
        """`align` may be a cache, since many captures of a page have the same text."""
        self._catalogue, self._align = catalogue, align
        self.old, self.new = Side(catalogue, old), Side(catalogue, new)
        self.unread: Sequence[Block] = ()
        """The blocks of the later extractor's text that the earlier one had no chance to read."""
        self._cut_down: Side | None = None
        earlier, later = sorted((self.old, self.new), key=lambda side: side.text.extractor_version)
        self.is_across_versions = earlier.text.extractor_version != later.text.extractor_version
        # One file can also be read in two ways by one version: a scan, before and after OCR is installed.
        is_read_otherwise = self.is_across_versions or (
            old.identity != new.identity and _is_same_file(earlier.evidence, later.evidence)
        )
        if is_read_otherwise and not self._read_again(earlier, later) and self.is_across_versions:
            self._cut_down_to(earlier, later)
        kept, masked = sorted((self.old, self.new), key=lambda side: side.capture.redaction_policy)
        self._masked = masked if kept.capture.redaction_policy < masked.capture.redaction_policy else None
        if self._masked:
            kept.recast = with_masks_of(masked.page, kept.recast)

    def _read_again(self, earlier: Side, later: Side) -> bool:
        if earlier.evidence.http is None or later.evidence.http is None:
            return False
        if _is_same_file(earlier.evidence, later.evidence):
            page = later.stored
        elif extracted := read_again(self._catalogue.store, earlier.evidence):
            page = PageText.of(extracted)
        else:
            return False
        earlier.recast = Recast(page)
        earlier.reread = as_version_1(page, earlier.stored, ()) if page.marks else Recast(page)
        return True

    def _cut_down_to(self, earlier: Side, later: Side) -> None:
        self.unread = unread_blocks(later.stored, earlier.stored)
        left_out = [*self.unread, *self._new_banner(earlier, later)]
        later.recast = as_version_1(later.stored, earlier.stored, left_out)
        self._cut_down = later

    def _new_banner(self, earlier: Side, later: Side) -> list[Block]:
        """Consent managers hid their banners from version 1's browser, which said that it was automated."""
        page = later.stored
        known = {normalise(earlier.stored.text[block.start : block.end]) for block in earlier.stored.blocks}

        def is_new(block: Block) -> bool:
            return block.region != "main" and normalise(as_written(page.text, block)) not in known

        runs = [[*run] for new, run in groupby(page.blocks, is_new) if new]
        if not runs or later.evidence.mode != "rendered_dom":
            return []
        from recorder.text.html.main import consent_blocks  # it loads the main-text extractor

        html = markup(self._catalogue.store, later.evidence) or ""
        if named := consent_blocks(page.text, [block for run in runs for block in run], html):
            return named
        # A banner that is not named as one is known by its words, unless the page's author has added them.
        before, after = (
            self._html_text(side.capture.evidence.get("http_fetch")) for side in (earlier, later)
        )
        banners = (run for run in runs if _ABOUT_CONSENT.search(page.text, run[0].start, run[-1].end))
        return [
            block
            for run in banners
            for block in run
            if before
            and after
            and ((words := as_written(page.text, block)) in before.text or words not in after.text)
        ]

    def _html_text(self, evidence: Evidence | None) -> PageText | None:
        try:
            html = evidence and markup(self._catalogue.store, evidence)
            extracted = extract_html(with_default_ticks(html)) if html else None
        except InputError:
            return None
        return PageText.of(extracted) if extracted else None

    @cached_property
    def unread_edits(self) -> list[UnreadEdit]:
        """What changed in the parts that were left out. Spans are in the stored text of `self.later`."""
        later = self._cut_down
        if later is None or not self.old.evidence.mode == self.new.evidence.mode == "rendered_dom":
            return []
        earlier = self.old if later is self.new else self.new
        edits: dict[tuple[Span, bool], UnreadEdit] = {}
        fetches = earlier.capture.evidence.get("http_fetch"), later.capture.evidence.get("http_fetch")
        for first, second in (fetches, (earlier.evidence, later.evidence)):
            if not first or not second or _is_same_file(first, second):
                continue
            before, after = self._html_text(first), self._html_text(second)
            if before and after:
                before = with_masks_of(after, Recast(before)).page if self._masked else before
                comparison = MarkupComparison(before, after, earlier.page, later.stored, self.unread)
                for edit in comparison.edits(is_served=first.http is not None):
                    edits.setdefault((edit.span, edit.new is None), edit)
            if self.unread and first.http and before and after:
                was, now = (markup(self._catalogue.store, fetch) or "" for fetch in (first, second))
                for edit in data_edits(was, now, later.stored, self.unread):
                    edits.setdefault((edit.span, False), edit)
        if later is self.old:
            return [edit._replace(old=edit.new, new=edit.old) for edit in edits.values()]
        return [*edits.values()]

    @property
    def is_recast(self) -> bool:
        """Whether the stored texts could not be compared as they are."""
        return self.is_across_versions or any(
            side.reread or side.recast.steps for side in (self.old, self.new)
        )

    @property
    def later(self) -> Side:
        """The side that the later extractor read."""
        return self.old if self.old.text.extractor_version > self.new.text.extractor_version else self.new

    @cached_property
    def _alignment(self) -> Alignment:
        return self._align(self.old.page, self.new.page, self.old.evidence.mode != self.new.evidence.mode)

    @cached_property
    def reads_the_same(self) -> bool:
        """The file is read now as it was, though by an earlier extractor."""
        old, new = self.old.page, self.new.page
        return bool(self.old.reread) and (old is new or old.keys == new.keys)

    def match(self, span: Span) -> SpanMatch:
        """How a span of the old stored text stands in the new one."""
        carried = self.old.from_stored(span, roughly=self.reads_the_same)
        if self.reads_the_same and (carried is None or self.old.page is self.new.page):
            return SpanMatch("exact", carried)
        if carried is None:
            loose = self.old.evidence.mode != self.new.evidence.mode
            found = attach(Alignment(self.old.stored, self.new.stored, loose), span)
        else:
            found = attach(self._alignment, carried)
            found = found._replace(
                span=found.span and self.new.to_stored(found.span),
                candidates=tuple(filter(None, map(self.new.to_stored, found.candidates))),
            )
        if found.state in HOLDING and (place := span if self.later is self.old else found.span):
            for edit in self.unread_edits:
                if (
                    edit.old
                    and edit.new
                    and not edit.is_renumbering
                    and edit.span[0] < place[1]
                    and place[0] < edit.span[1]
                ):
                    found = SpanMatch("changed", found.span, edit.old, edit.new)
        return found._replace(old=found.old and self.without_secrets(found.old))

    def context_changes(self, old_span: Span, new_span: Span) -> tuple[ContextChange, ...]:
        """How the context of a span of the old stored text differs from that of one of the new."""
        if self.reads_the_same:
            return ()
        before, after = (
            self.old.from_stored(old_span, roughly=True),
            self.new.from_stored(new_span, roughly=True),
        )
        if before and after:
            has_settings = not self.is_across_versions or bool(self.old.reread or self.new.reread)
            changes = context_changes(self.old.page, before, self.new.page, after, has_settings)
        else:
            changes = context_changes(self.old.stored, old_span, self.new.stored, new_span, False)
        return tuple(
            change.model_copy(update={"old": change.old and self.without_secrets(change.old)})
            for change in changes
        )

    def without_secrets(self, words: str) -> str:
        """Words of the text that an earlier redaction policy kept, fit to be stored again."""
        if self._masked is None:
            return words
        words, later = text_without_secrets(words), self._masked.stored.text
        if not has_mask(later):
            return words

        def masked(token: re.Match[str]) -> str:
            is_secret = looks_like_token(token[0]) and looks_random(token[0]) and token[0] not in later
            return REDACTED if is_secret else token[0]

        return _TOKEN.sub(masked, words)


def is_same_reading(old: Text, new: Text) -> bool:
    """Equal texts of two extractors prove less: the earlier may have passed over what has since gone."""
    return old.identity == new.identity and old.extractor_version == new.extractor_version


def _is_same_file(first: Evidence, second: Evidence) -> bool:
    if first.http and second.http and first.http.content_type != second.http.content_type:
        return False
    return first.parts[0].sha256 == second.parts[0].sha256
