"""What goes with the chosen captures: their checks, facts, answers and notes, and nothing of others."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import chain
from typing import Any, TypeVar

from recorder.model.answers import Answer
from recorder.model.audit import Selection
from recorder.model.base import Entry
from recorder.model.errors import DamageError
from recorder.model.evidence import Capture
from recorder.model.facts import Fact, Review
from recorder.model.freshness import Decision
from recorder.model.team import Acknowledgement, Label, Note
from recorder.model.watch import Check, WatchState
from recorder.store.commits import read_commit
from recorder.store.entries import subjects_of
from recorder.store.exported_entries import ExportedEntries
from recorder.store.queries import exports
from recorder.store.queries.damage import seal_of
from recorder.store.store import Store

Kind = TypeVar("Kind", bound=Entry)
_EVIDENCE_ID = re.compile(r"\b(?:cap|psg|fct)_[0-9a-f]{20}\b")


class CaseRecords:
    def __init__(
        self, store: Store, selection: Selection, capture_ids: Sequence[str], entries: ExportedEntries
    ) -> None:
        """It fills `entries`."""
        self._store, self._selection = store, selection
        self._is_everything = selection == Selection()
        self._sealed_whole = lru_cache(8)(self._whole_entries)
        self.entries = entries
        entries.add_evidence(exports.exported_entries(store.index, capture_ids))
        self._case_sources = exports.sources_of_case(store.index, selection.case)
        self._watched: set[tuple[str, str]] = set()
        """The sources and URLs of the checks so far."""
        self.answers_left_out = 0
        """Those that also rest on evidence outside the export."""
        self._damaged = Counter[str]()
        if selection.case is not None:
            for capture_id in exports.made_for_another_case(store.index, capture_ids, selection.case):
                self._withhold(store.entry(capture_id), case=None)
        self._gather()

    @property
    def losses(self) -> tuple[str, ...]:
        counts = ", ".join(f"{kind}: {number}" for kind, number in self._damaged.items())
        if not counts:
            return ()
        return (f"Records about these captures are left out, because they are damaged ({counts}).",)

    def entry(self, entry_id: str) -> Entry:
        """As it is exported."""
        return self.entries.abridged(entry_id) or self._store.entry(entry_id)

    def capture(self, capture_id: str) -> Capture:
        capture = self.entry(capture_id)
        assert isinstance(capture, Capture)
        return capture

    def all(self, kind: type[Kind], subject: str | None = None) -> Iterator[Kind]:
        """Oldest first. With a `subject`, only those that are about it."""
        for entry_id in self.entries.ids(kind.model_fields["kind"].default, subject):
            if isinstance(entry := self.entry(entry_id), kind):
                yield entry

    def remarks_on(self, subject_id: str) -> list[Note | Acknowledgement]:
        return [*self.all(Note, subject_id), *self.all(Acknowledgement, subject_id)]

    def __contains__(self, entry_id: str) -> bool:
        return entry_id in self.entries

    def _gather(self) -> None:
        """In rounds, since a record may be about another: a note on a check, or a review of a fact."""
        index, entries = self._store.index, self.entries
        entries.add_subjects(url for _, url in self._case_sources)
        if self._selection.case is not None or self._is_everything:  # for what was acknowledged of them
            entries.add_subjects(exports.registrations(index, self._selection.case))
        while subjects := entries.new_subjects():
            for some in chain([subjects], iter(entries.new_subjects, [])):
                entries.add_candidates(exports.records_about(index, some))
            for entry_id, kind, number in entries.new_candidates():
                if (entry := self._sound(entry_id, kind, number)) and self._admit(entry):
                    entries.add(entry, number, _subject_of(entry))
                    entries.add_subjects([entry.id, entry.url] if isinstance(entry, Check) else [entry.id])

    def _whole_entries(self, number: int) -> set[str]:
        commit = read_commit(self._store.folder.commit(number))
        is_as_indexed = commit.sealed and commit.sealed.digest == seal_of(self._store.index, number)
        return commit.whole_entries() if is_as_indexed else set()

    def _sound(self, entry_id: str, kind: str, number: int) -> Entry | None:
        """None for one that is damaged, if a person has accepted that."""
        if entry_id in self._sealed_whole(number):
            return self._store.entry(entry_id)
        self._store.note_damage([number])
        known = [damage for damage in self._store.damage() if damage.number == number]
        if not known or not known[0].is_acknowledged:
            advice = known[0].advice if known else "Run `recorder verify`."
            raise DamageError(f"Nothing was exported, because the {kind} {entry_id} is damaged. {advice}")
        self._damaged[kind] += 1
        return None

    def _admit(self, entry: Entry) -> bool:
        match entry:
            case Label():
                return entry.case == self._selection.case or self._is_everything
            case Check():
                if not self._belongs(entry):
                    return False
                self._watched.add((entry.source, entry.url))
                self._abridge_check(entry)
            case Fact():
                self._abridge_fact(entry)
            case Answer() | Decision() if self._names_outside(entry.model_dump_json()):
                self.answers_left_out += 1
                return False
            case Acknowledgement() if self._names_outside(entry.description):
                self._withhold(entry, description="")
        return True

    def _belongs(self, check: Check) -> bool:
        """One that stored no capture goes with the version that it started from, or else with its source."""
        if check.new_capture_id:
            return check.new_capture_id in self
        if not _is_between(check.checked_at, self._selection.since, self._selection.until):
            return False
        if check.state.version_id:
            return check.state.version_id in self
        is_of_case = (check.source.casefold(), check.url) in self._case_sources and not check.received
        return is_of_case or (check.source, check.url) in self._watched

    def _abridge_check(self, check: Check) -> None:
        fields: dict[str, Any] = {}
        if self._names_outside(check.previous_id):
            fields["previous_id"] = None
        if self._names_outside(*check.broken_passages):
            fields["broken_passages"] = tuple(own for own in check.broken_passages if own in self)
        # An alert quotes the version before, and each passage that broke.
        if check.alert and (fields or self._names_outside(check.alert)):
            fields["alert"] = None
        if self._names_outside(check.reason):
            fields["reason"] = None
        if self._names_outside(check.state.version_id, check.state.stand_in_id):
            version_id = check.state.version_id
            fields["state"] = WatchState(version_id=None if self._names_outside(version_id) else version_id)
        self._withhold(check, **fields)

    def _abridge_fact(self, fact: Fact) -> None:
        fields: dict[str, Any] = {}
        if self._names_outside(fact.predecessor_id):
            fields["predecessor_id"] = None
        if self._names_outside(fact.passage_id):
            fields["passage_id"] = None
        if self._names_outside(*fact.other_passage_ids):
            fields["other_passage_ids"] = tuple(own for own in fact.other_passage_ids if own in self)
        # Its reasons may give the value before, or another source's.
        if fact.reasons and (
            fields or fact.change == "source_conflict" or self._names_outside(*fact.reasons)
        ):
            fields["reasons"] = ()
        self._withhold(fact, **fields)

    def _names_outside(self, *texts: str | None) -> bool:
        return any(found not in self for text in texts for found in _EVIDENCE_ID.findall(text or ""))

    def _withhold(self, entry: Entry, **emptied: Any) -> None:
        if emptied:
            withheld = tuple(dict.fromkeys((*entry.withheld, *emptied)))
            self.entries.abridge(entry.model_copy(update=emptied | {"withheld": withheld}))


def _subject_of(entry: Entry) -> str | None:
    """What a report lists it under. For a check, that is its log: its source, its URL and who sent it."""
    match entry:
        case Check():
            return json.dumps(
                [entry.source, entry.url, entry.received[-1].signer if entry.received else None]
            )
        case Note():
            return entry.subject_id
        case Label():
            return entry.capture_id
        case Review() | Acknowledgement():
            return subjects_of(entry)[0]
    return None


def _is_between(moment: datetime, since: datetime | None, until: datetime | None) -> bool:
    return (since is None or since <= moment) and (until is None or moment <= until)
