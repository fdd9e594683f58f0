"""Decides which of a bundle's entries may be stored. Anyone can sign a bundle, so none is taken on trust."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from recorder.importing.bundle_file import BundleFile
from recorder.model.base import Entry
from recorder.model.errors import InputError
from recorder.model.evidence import Capture, Extraction
from recorder.model.passage import Anchoring, Passage
from recorder.model.team import Label, Note
from recorder.model.urls import page_address
from recorder.store.dependence import rests_on
from recorder.store.entries import subjects_of
from recorder.store.erased import how_erased
from recorder.store.index import Index
from recorder.store.queries import captures, erasures
from recorder.store.queries.imports import entry_with_text, has_id, text_belongs_to
from recorder.store.rows import entry_rows, texts_of
from recorder.store.store import Store

# The kinds that an export holds. A source or a hold, for instance, would give orders to this archive.
_PREFIXES = {
    "capture": "cap",
    "extraction": "ext",
    "passage": "psg",
    "reattachment": "att",
    "check": "chk",
    "fact": "fct",
    "review": "rev",
    "answer": "ans",
    "decision": "dec",
    "acknowledgement": "ack",
    "note": "nte",
    "label": "lbl",
}
# Left out, these would take their defaults: this user, this moment and this release.
_AUTHORSHIP = {"created_at", "actor", "software"}


class Admittance(Enum):
    NEW = auto()
    PRESENT = auto()


class Admission:
    """Give it the entries in order. It raises for one that makes the whole bundle unfit."""

    def __init__(self, store: Store, bundle: BundleFile, trial: Index) -> None:
        """`trial` is an empty index. What cannot be indexed must show before anything is committed."""
        self._store, self._bundle, self._trial = store, bundle, trial
        self._left_out: set[str] = set()
        self._others_captures: set[str] = set()
        """Those that were made here, or came from another signer."""

    def judge(self, entry: Entry) -> Admittance | str:
        """Words are the reason for leaving the entry out."""
        if has_id(self._trial, entry.id):
            raise self._bundle.refusal(f"{entry.id} is in it twice")
        if entry.kind not in _PREFIXES:
            return f"{entry.id}: a {entry.kind} applies only in the archive that made it"
        for problem in self._flaws(entry):
            raise self._bundle.refusal(f"{entry.id} {problem}")
        self._index_on_trial(entry)
        if has_id(self._store.index, entry.id):
            self._require_same(entry, self._store.entry(entry.id))
            return Admittance.PRESENT
        if reason := self._why_left_out(entry):
            self._left_out |= {entry.id, *(text.text_id for text in texts_of(entry))}
            return f"{entry.id}: {reason}"
        for evidence in entry.all_evidence() if isinstance(entry, Capture) else ():
            if has_id(self._store.index, evidence.evidence_id):
                raise self._clash(evidence.evidence_id)
        return Admittance.NEW

    def is_signers_own(self, capture: Capture) -> bool:
        return capture.id not in self._others_captures

    def _flaws(self, entry: Entry) -> Iterator[str]:
        if not _is_id(entry.id, _PREFIXES[entry.kind]):
            yield f"is not the ID of a {entry.kind}"
        if not entry.model_fields_set >= _AUTHORSHIP:
            yield "does not say who made it, when and with what"
        for text in texts_of(entry):
            if not re.fullmatch(rf"{re.escape(text.evidence_id)}\.[0-9]{{1,9}}", text.text_id):
                yield "has a text whose ID is not its evidence's"
            if entry_with_text(self._trial, text.text_id):
                yield "has a text with the ID of another"
        if isinstance(entry, Capture):
            yield from self._flaws_of_capture(entry)
        elif isinstance(entry, Extraction) and not self._is_evidence_of(
            entry.text.evidence_id, entry.capture_id
        ):
            yield "is the text of another capture's evidence"
        elif isinstance(entry, Anchoring):
            yield from self._flaws_of_anchoring(entry)
        elif isinstance(entry, Note | Label):
            subject_id = entry.subject_id if isinstance(entry, Note) else entry.capture_id
            if not has_id(self._trial, subject_id):
                yield "is about something that is not in the bundle"

    def _flaws_of_capture(self, capture: Capture) -> Iterator[str]:
        ids = [evidence.evidence_id for evidence in capture.all_evidence()]
        if len({*ids}) < len(ids) or any(not _is_id(own, "ev") or has_id(self._trial, own) for own in ids):
            yield "has evidence without an ID of its own"
        for evidence in capture.all_evidence():
            is_own_text = evidence.text is None or evidence.text.evidence_id == evidence.evidence_id
            if evidence.capture_id != capture.id or not is_own_text:
                yield "has another capture's evidence"
            if not evidence.parts:
                yield "has evidence without content"

    def _flaws_of_anchoring(self, anchoring: Anchoring) -> Iterator[str]:
        places = [(place.evidence_id, place.text_id) for place in anchoring.attachments.values()]
        if isinstance(anchoring, Passage):
            places.append((anchoring.evidence_id, anchoring.text_id))
            capture = captures.observed(self._trial, anchoring.capture_id)
            if not capture or capture["page"] != page_address(anchoring.url):
                yield "names another page than its capture does"
        for evidence_id, text_id in places:
            is_own_text = text_id is None or has_id(self._trial, text_id.partition(".")[0])
            if not self._is_evidence_of(evidence_id, anchoring.capture_id) or not is_own_text:
                yield "stands in another capture's evidence"
        if isinstance(anchoring, Passage) and not text_belongs_to(
            self._trial, anchoring.text_id, anchoring.evidence_id
        ):
            yield "stands in another evidence's text"

    def _is_evidence_of(self, evidence_id: str, capture_id: str) -> bool:
        return captures.capture_of_evidence(self._trial, evidence_id) == capture_id

    def _index_on_trial(self, entry: Entry) -> None:
        try:
            self._trial.add(entry_rows(entry, 0, 0, ""), entry, self._bundle.payload)
        except (ValueError, OverflowError, InputError) as error:
            raise self._bundle.refusal(f"{entry.id} is malformed ({str(error)[:200]})") from None

    def _require_same(self, entry: Entry, stored: Entry) -> None:
        apart = {"received", "withheld", *entry.withheld, *stored.withheld}
        if isinstance(entry, Capture):
            apart &= {"received", "withheld", "case"}
            apart.add("imported_from")
        elif isinstance(entry, Extraction | Anchoring | Note | Label):  # no export abridges these
            apart = {"received"}
        if entry.model_dump(exclude=apart) != stored.model_dump(exclude=apart):
            raise self._clash(entry.id)
        is_from_signer = bool(stored.received) and stored.received[-1].signer == self._bundle.signer
        if isinstance(stored, Capture) and not is_from_signer:
            self._others_captures.add(stored.id)

    def _why_left_out(self, entry: Entry) -> str | None:
        if erased := erasures.first_among(self._store.index, [entry.id, *rests_on(entry)]):
            return f"{erased['id']} {how_erased(erased)}, and cannot come back"
        if isinstance(entry, Extraction | Anchoring | Label) and entry.capture_id in self._others_captures:
            return (
                f"this {entry.kind} would change {entry.capture_id}, "
                "which was made here or came from another signer"
            )
        if isinstance(entry, Extraction) and entry_with_text(self._store.index, entry.text.text_id):
            return f"the text {entry.text.text_id} has been extracted here too"
        needed = subjects_of(entry)
        if isinstance(entry, Anchoring):
            needed = [entry.passage_id, *(place.text_id or "" for place in entry.attachments.values())]
            needed += [entry.text_id] if isinstance(entry, Passage) else []
        elif isinstance(entry, Note):
            needed = [entry.subject_id]
        missing = self._left_out.intersection(needed)
        return f"it rests on {min(missing)}, which was left out" if missing else None

    def _clash(self, record_id: str) -> Exception:
        return self._bundle.refusal(
            f"its {record_id} differs from what is stored under that ID in {self._store.folder.path}. "
            "Import it into an archive of its own to compare the two"
        )


def _is_id(record_id: str, prefix: str) -> bool:
    return bool(re.fullmatch(rf"{prefix}_[0-9a-f]{{20}}", record_id))
