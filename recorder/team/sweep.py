"""Reads every commit once, oldest first, and finds each record that must go with some captures.

Records refer only to earlier ones. So an entry's turn comes after that of everything that it rests on, and a
revisit's after that of its original.
"""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain

from recorder.catalogue import UNREADABLE, Catalogue
from recorder.crawl.checkpoints import is_checkpoint
from recorder.model.audit import Export
from recorder.model.base import Entry
from recorder.model.batch import Batch
from recorder.model.erasure import ErasedEntry, Erasure, Gap
from recorder.model.errors import InputError
from recorder.model.evidence import Capture
from recorder.model.facts import Fact
from recorder.model.freshness import Decision
from recorder.model.team import Acknowledgement
from recorder.model.urls import page_address
from recorder.model.watch import Check
from recorder.store.commits import Commit, read_commit, read_record
from recorder.store.dependence import goes_with
from recorder.store.entries import read_entry
from recorder.store.warc import Stored

_URL = re.compile(r"https?://[^\s\"\\<>]+")
_QUOTED = re.compile(r'"([^"]*)"')
Payload = tuple[str, str]
"""Its URI and its digest."""


@dataclass
class Removal:
    """One commit's part in an erasure, by positions in its seal's list."""

    erased: set[int] = field(default_factory=set)
    shared: set[int] = field(default_factory=set)
    rebuilt: dict[int, Stored] = field(default_factory=dict)
    """The differences whose base goes. If it stayed for them, it would still show the erased capture."""


class Sweep:
    def __init__(
        self,
        catalogue: Catalogue,
        capture_ids: Collection[str],
        source_ids: Collection[str],
        pages: Collection[str],
    ) -> None:
        """`pages` are those of which neither a capture nor a source will be left."""
        self._catalogue, self._store = catalogue, catalogue.store
        self._chosen, self._pages = {*capture_ids, *source_ids}, pages
        self.entries: dict[str, ErasedEntry] = {}
        self.removals: dict[int, Removal] = {}
        self.facts: list[Fact] = []
        self.exports: list[Export] = []
        self.restated: list[Export] = []
        """Exports whose selection names an erased page. They are recorded again without it."""
        self.batch_ids: set[str] = set()
        self.baselines: dict[str, str] = {}
        """By watched URL, if its last check goes."""
        self.gaps: list[Gap] = []
        """Each check that goes, with the check of its URL before it that stays."""
        self._last_checks: dict[str, str] = {}
        self.still_naming: list[Entry] = []
        self.damaged: list[int] = []
        self.unsealed: list[int] = []
        """Commits that hold something to erase, and have no seal to say so by."""
        self._spare: dict[str, list[tuple[int, int]]] = {}
        """By record ID, the commits and positions of each original that nothing is yet known to need."""
        self._spare_payloads: dict[Payload, str] = {}
        self._differences: list[tuple[int, int, Stored]] = []
        """The commit and position of each that stays, if its base may go."""

    def run(self) -> None:
        for number in self._store.folder.numbers():
            commit = read_commit(self._store.folder.commit(number))
            if commit.damaged:
                self.damaged.append(number)
            self._take_commit(number, commit)
        for number, position in chain(*self._spare.values()):
            self._removal(number).erased.add(position)
        for number, position, record in self._differences:
            if record.fields["warc-refers-to"] in self._spare:
                self._removal(number).rebuilt[position] = record

    def _removal(self, number: int) -> Removal:
        return self.removals.setdefault(number, Removal())

    def _take_commit(self, number: int, commit: Commit) -> None:
        heads = commit.heads() if commit.sealed else [own.head_digest for own in commit.records]
        positions = {head: position for position, head in enumerate(heads)}
        shared = set(commit.rewrite.shared if commit.rewrite else ())
        own: dict[int, Stored] = {}
        for record in commit.records:
            if (position := positions[record.head_digest]) in shared:
                self._offer(number, position, record)
            elif record.type != "warcinfo":
                own[position] = record
            if record.entry_id:
                self._take_entry(number, record, own)
                own = {}
        leans_on_spare = bool(self._differences) and self._differences[-1][0] == number
        if commit.sealed is None and (number in self.removals or leans_on_spare):
            self.unsealed.append(number)

    def _take_entry(self, number: int, record: Stored, own: dict[int, Stored]) -> None:
        """`own` has the entry's records by position, itself among them."""
        try:
            entry = read_entry(record)
        except ValueError:
            entry = None
        if entry is None:
            self._keep_originals(number, own, None)
        elif self._goes(number, entry, record):
            self._remove(number, own)
            self._remember(entry)
        elif isinstance(entry, Export) and self._take_export(entry):
            self._remove(number, own)
        else:
            self._keep(number, entry, record, own)

    def _goes(self, number: int, entry: Entry, record: Stored) -> bool:
        cause = next((name for name in goes_with(entry) if name in self.entries), None)
        if cause is None and isinstance(entry, Fact) and self._quotes_erased_predecessor(entry):
            cause = entry.predecessor_id
        is_about_page = isinstance(entry, Check | Decision | Acknowledgement) and self._names_page(
            record.block
        )
        if not (cause or is_about_page or entry.id in self._chosen):
            return False
        self.entries[entry.id] = ErasedEntry(
            id=entry.id, kind=entry.kind, created_at=entry.created_at, commit=number, rested_on=cause
        )
        return True

    def _quotes_erased_predecessor(self, fact: Fact) -> bool:
        """A reason for review may say what a heading or a note was before. It quotes its own page too."""
        quoted = _words(" ".join(_QUOTED.findall(" ".join(fact.reasons))))
        if fact.predecessor_id not in self.entries or not quoted or fact.text_id is None:
            return False
        try:
            return not quoted <= _words(self._catalogue.page(self._catalogue.text_named(fact.text_id)).text)
        except UNREADABLE:
            return True

    def _remember(self, entry: Entry) -> None:
        if entry.received:  # another archive's checks and facts decide nothing here
            return
        if isinstance(entry, Fact):
            self.facts.append(entry)
        elif isinstance(entry, Capture) and entry.batch_id:
            self.batch_ids.add(entry.batch_id)
        elif isinstance(entry, Check):
            if after_id := self._last_checks.get(entry.url):
                commit = self.entries[entry.id].commit
                self.gaps.append(
                    Gap(erased_id=entry.id, after_id=after_id, seen_at=entry.checked_at, commit=commit)
                )
            self.baselines.pop(entry.url, None)
            if entry.state.version_id and entry.state.version_id not in self.entries:
                self.baselines[entry.url] = entry.state.version_id

    def _take_export(self, export: Export) -> bool:
        """Returns whether its record must go."""
        if self._chosen.isdisjoint(export.capture_ids):
            return False
        self.exports.append(export)
        if export.selection.url is None and export.selection.site is None:
            return False
        selection = export.selection.model_copy(update={"url": None, "site": None})
        self.restated.append(export.model_copy(update={"selection": selection}))
        return True

    def _remove(self, number: int, own: dict[int, Stored]) -> None:
        removal = self._removal(number)
        for position, record in own.items():
            if record.type in ("response", "resource"):
                removal.shared.add(position)
                self._offer(number, position, record)
            else:
                removal.erased.add(position)

    def _offer(self, number: int, position: int, record: Stored) -> None:
        self._spare.setdefault(record.id, []).append((number, position))
        self._spare_payloads[record.uri, record.payload_digest] = record.id

    def _keep(self, number: int, entry: Entry, record: Stored, own: dict[int, Stored]) -> None:
        self._keep_originals(number, own, entry)
        if isinstance(entry, Check) and not entry.received:
            self.baselines.pop(entry.url, None)
            self._last_checks[entry.url] = entry.id
        if not isinstance(entry, Erasure) and self._names_page(record.block):
            self.still_naming.append(entry)
        if isinstance(entry, Batch | Capture) and self._pages:
            file = self._store.folder.commit(number)
            for position, part in own.items():
                if is_checkpoint(part.uri) and self._names_page(read_record(file, part.offset).block):
                    self._removal(number).erased.add(position)
                    self.batch_ids.update(filter(None, [entry.batch_id]))

    def _keep_originals(self, number: int, own: dict[int, Stored], entry: Entry | None) -> None:
        records = own.values()
        for position, record in own.items():
            original_id = record.fields.get("warc-refers-to", "")
            if not record.is_difference:
                self._spare.pop(original_id, None)
            elif original_id in self._spare:
                self._differences.append((number, position, record))
        held = {
            (uri, record.payload_digest) for record in records for uri in (record.uri, record.payload_uri)
        }
        for content in entry.contents() if entry else ():
            if (payload := (content.uri, content.sha256)) not in held:
                self._spare.pop(self._spare_payloads.get(payload, ""), None)

    def _names_page(self, document: bytes) -> bool:
        return bool(self._pages) and any(page in self._pages for page in _pages_in(document))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _pages_in(document: bytes) -> Iterator[str]:
    """The pages whose URLs stand in some JSON, as a value, as a key or inside a sentence."""
    text = json.dumps(json.loads(document), ensure_ascii=False) if b"\\u" in document else document.decode()
    for url in set(_URL.findall(text)):
        for spelling in {url, url.rstrip(".,;:)")}:
            try:
                yield page_address(spelling)
            except (InputError, ValueError):
                continue
