"""Brings a bundle of ours in as it left. Each entry gains a receipt, and every other record is copied."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from recorder.importing.admission import Admission, Admittance
from recorder.importing.bundle_file import BundledEntry, BundleFile, open_bundle
from recorder.model.audit import Imported, Origin, Timestamp, Verification
from recorder.model.base import Entry, Receipt, Sealing, current_actor, new_id, now
from recorder.model.evidence import Capture
from recorder.model.records import Draft, Record
from recorder.model.team import Label
from recorder.store.entries import entry_record, read_entry
from recorder.store.index import Index
from recorder.store.queries import cases
from recorder.store.store import Store
from recorder.store.warc import Stored, encode

_ENTRIES_IN_ONE_COMMIT = 200
_BYTES_IN_ONE_COMMIT = 20_000_000


class _Receipts:
    """Marks entries with where they came from."""

    def __init__(self, bundle: BundleFile, name: str, digest: str) -> None:
        origins = [found.entry for found in bundle.entries("origin") if isinstance(found.entry, Origin)]
        if not origins:
            raise bundle.refusal("it does not say which export it is")
        self.losses = tuple(loss for origin in origins for loss in origin.losses)
        self._sealings: dict[str, Sealing] = {}
        for custody in (custody for origin in origins for custody in origin.custody):
            self._sealings |= dict.fromkeys(custody.entry_ids, Sealing(**custody.model_dump()))
        self._receipt = Receipt(
            file=name.encode(errors="replace").decode(),
            sha256=digest,
            signer=bundle.signer,
            export_id=origins[0].export_id,
            sealed=None,
            may_be_incomplete=bool(self.losses),
            imported_at=now(),
            imported_by=current_actor(),
        )

    def marked(self, bundled: BundledEntry) -> Record:
        """Adds to the JSON as it came, so that fields which this release does not know are kept."""
        entry, fields = bundled.entry, json.loads(bundled.record.block)
        receipt = self._receipt.model_copy(update={"sealed": self._sealings.get(entry.id)})
        fields["received"] = [step.model_dump(mode="json") for step in (*entry.received, receipt)]
        if isinstance(entry, Capture) and not entry.is_by_another_tool:
            fields["imported_from"] = f"{receipt.file} (sha256:{receipt.sha256})"
        payload = json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()
        return replace(entry_record(entry), payload=payload)


@dataclass
class _Plan:
    new: set[tuple[str, str]] = field(default_factory=set)
    """Kinds and IDs."""
    new_captures: list[str] = field(default_factory=list)
    all_captures: list[str] = field(default_factory=list)
    cases: list[tuple[str, str]] = field(default_factory=list)
    """Of captures that are here already. An earlier bundle may have withheld their case."""
    skipped: list[str] = field(default_factory=list)
    first_signers: set[str] = field(default_factory=set)
    present: int = 0


def import_bundle(
    store: Store, file: Path, digest: str, verified: Verification, case: str | None
) -> Imported:
    """Nothing is stored unless all of it is fit. If it is interrupted, importing again adds the rest."""
    assert verified.head
    with open_bundle(file, verified.head) as bundle:
        receipts = _Receipts(bundle, file.name, digest)
        store.check_writable()
        with store.folder.file_lock("import.lock"):  # or two imports could both find an entry new
            plan = _plan(store, bundle, receipts)
            for members in _commits(bundle, receipts, plan.new):
                store.commit_members(members, bundle.payload)
    memberships = [*plan.cases, *((capture_id, case) for capture_id in plan.all_captures if case)]
    store.commit([*_labels(store, memberships)])
    return Imported(
        file=str(file),
        capture_ids=tuple(plan.new_captures),
        skipped=tuple(plan.skipped),
        signer=bundle.signer,
        is_trusted=verified.trusted,
        first_signers=tuple(sorted(plan.first_signers)),
        entries=len(plan.new),
        present=plan.present,
        losses=receipts.losses,
    )


def _plan(store: Store, bundle: BundleFile, receipts: _Receipts) -> _Plan:
    plan, copied = _Plan(), set[str]()
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Index(Path(folder, "trial.db"))) as trial,
        trial.transaction(afresh=True),
    ):
        admission = Admission(store, bundle, trial)
        for bundled in bundle.entries():
            if isinstance(bundled.entry, Origin | Timestamp):  # they are about the file
                continue
            entry = _as_stored(bundle, receipts, bundled)
            verdict = admission.judge(entry)
            if isinstance(verdict, str):
                plan.skipped.append(verdict)
                continue
            if sealed := entry.received[0].sealed:
                plan.first_signers.add(sealed.signer)
            if isinstance(entry, Capture):
                plan.all_captures.append(entry.id)
            if verdict is Admittance.PRESENT:
                plan.present += 1
                if isinstance(entry, Capture) and entry.case and admission.is_signers_own(entry):
                    plan.cases.append((entry.id, entry.case))
                continue
            for record in bundle.records_for(bundled, copied):
                bundle.member(record)  # raises now what copying would raise later
            plan.new.add((entry.kind, entry.id))
            if isinstance(entry, Capture):
                plan.new_captures.append(entry.id)
    return plan


def _labels(store: Store, memberships: list[tuple[str, str]]) -> Iterator[Draft]:
    for capture_id, case in dict.fromkeys(memberships):
        if case not in cases.of_capture(store.index, capture_id):
            yield Draft(Label(label_id=new_id("lbl"), capture_id=capture_id, case=case))


def _as_stored(bundle: BundleFile, receipts: _Receipts, bundled: BundledEntry) -> Entry:
    try:
        entry = read_entry(encode(receipts.marked(bundled))[1])
    except (ValueError, OverflowError, RecursionError):
        entry = None
    if entry is None:
        raise bundle.refusal(f"{bundled.entry.id} is malformed")
    return entry


def _commits(
    bundle: BundleFile, receipts: _Receipts, new: set[tuple[str, str]]
) -> Iterator[list[tuple[bytes, Stored]]]:
    members, copied, entries, size = list[tuple[bytes, Stored]](), set[str](), 0, 0
    for bundled in bundle.entries():
        if (bundled.entry.kind, bundled.entry.id) not in new:
            continue
        own = [*map(bundle.member, bundle.records_for(bundled, copied)), encode(receipts.marked(bundled))]
        members += own
        entries, size = entries + 1, size + sum(len(member) for member, _ in own)
        if entries >= _ENTRIES_IN_ONE_COMMIT or size > _BYTES_IN_ONE_COMMIT:
            yield members
            members, entries, size = [], 0, 0
    if members:
        yield members
