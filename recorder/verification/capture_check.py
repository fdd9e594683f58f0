"""Runs `verify`'s checks on just the commits that some captures rest on. Nothing is remembered."""

from collections.abc import Sequence
from pathlib import Path

from recorder.catalogue import Catalogue
from recorder.model.audit import Finding, RecordCheck
from recorder.model.errors import DamageError
from recorder.model.evidence import Capture
from recorder.store.commits import seal_at_end
from recorder.store.dataset import Dataset
from recorder.store.index_reader import IndexReader
from recorder.store.keys import own_fingerprints, trusted_fingerprints
from recorder.store.queries.exports import custody_of, exported_entries, related_commits
from recorder.store.references import Reference, ReferenceTable
from recorder.store.store import Store
from recorder.verification.commit_check import check_commit, check_link, resolve_references
from recorder.verification.erasure_check import require_tombstones
from recorder.verification.events import FileSummary
from recorder.verification.index_check import INDEX_FILE
from recorder.verification.ledger import Ledger


def check_capture(catalogue: Catalogue, capture: Capture) -> RecordCheck:
    """It is `ok` unless `verify` would list a fault that touches this capture."""
    store = catalogue.store
    if isinstance(store, Dataset):
        faults, custody = _dataset_faults(store, capture), []
    else:
        faults = [str(fault) for fault in faults_touching(store, [capture.id])]
        entries = [] if faults else [*exported_entries(store.index, [capture.id])]
        custody = list(custody_of(store.index, entries))
    signers = {commit.signer for commit in custody}
    return RecordCheck(
        ok=not faults,
        faults=tuple(dict.fromkeys(faults)),
        files=len(capture.contents()),
        custody=tuple(custody),
        is_own_key=bool(signers) and signers <= own_fingerprints(),
        is_trusted=bool(signers) and signers <= trusted_fingerprints(),
    )


def faults_touching(store: Store, capture_ids: Sequence[str]) -> list[Finding]:
    """Those of `verify`'s faults that touch any of these captures."""
    with ReferenceTable() as references:
        ledger = Ledger(references, only_captures=set(capture_ids))
        commits = _SelectedCommits(store, ledger)
        for number in related_commits(store.index, capture_ids):
            commits.add(number)
        for reference in references.unresolved():
            commits.add_referent(reference)
        commits.add_tombstones()
        require_tombstones(ledger)
        resolve_references(store.folder, ledger)
        # The index chose the commits, so finding no fault counts only if the capture was among them.
        touched = {capture_id for fault in ledger.faults for capture_id in fault.capture_ids}
        for capture_id in capture_ids:
            if capture_id not in touched and not references.find_sound(capture_id):
                ledger.fault(
                    INDEX_FILE, f"it does not lead to the record of {capture_id}", captures=[capture_id]
                )
    return ledger.faults


class _SelectedCommits:
    """Checks commits as they are added, each once."""

    def __init__(self, store: Store, ledger: Ledger) -> None:
        self._folder, self._ledger = store.folder, ledger
        self._index, self._index_head = IndexReader(store.index.query), store.index.head()[0]
        self._added: set[int] = set()
        self._links_checked: set[int] = set()

    def add(self, number: int) -> None:
        self._add_alone(number)
        for earlier in (number - 1, number):
            if earlier not in self._links_checked and not self._is_link_settled(earlier):
                self._ledger.add(check_link(self._summary(earlier), self._summary(earlier + 1)))
            self._links_checked.add(earlier)

    def add_referent(self, reference: Reference) -> None:
        """Adds the commit that holds a revisit's original, or an entry that is referred to."""
        digest, _, uri = reference.name.partition(" ")
        if uri:
            referrer = int(Path(reference.file).name.partition(".")[0])
            candidates = self._index.commits_with_payload(uri, digest, last=referrer)
        else:
            candidates = self._index.commits_with_entry(reference.name)
        for number in candidates:
            self.add(number)
            if self._ledger.references.find_sound(reference.name, reference.record_id):
                return

    def add_tombstones(self) -> None:
        """Adds the commits that vouch for what the others lack."""
        for summary in self._ledger.rewritten:  # the list grows as it is walked
            assert summary.rewrite
            for number in self._index.commits_with_entry(summary.rewrite.erasure_id):
                self._add_alone(number)

    def _add_alone(self, number: int) -> None:
        if number not in self._added:
            self._added.add(number)
            index = self._index if number <= self._index_head else None
            self._ledger.add(check_commit(self._folder, number, index))

    def _summary(self, number: int) -> FileSummary:
        """Made anew, since only a broken link needs one, and an export could not hold them all."""
        self._add_alone(number)
        events = check_commit(self._folder, number, self._index if number <= self._index_head else None)
        return next(event for event in events if isinstance(event, FileSummary))

    def _is_link_settled(self, earlier: int) -> bool:
        """Spares reading a neighbour whole, which may be large, when there is none or the seals link."""
        files = self._folder.commit(earlier), self._folder.commit(earlier + 1)
        if not all(file.exists() for file in files):
            return True
        first, second = map(seal_at_end, files)
        return bool(first and second and second.seal.previous == first.digest)


def _dataset_faults(dataset: Dataset, capture: Capture) -> list[str]:
    """A dataset has no seals, so its files can only be held to their hashes."""
    faults = []
    for content in capture.contents():
        try:
            dataset.payload(content)
        except DamageError as error:
            faults.append(str(error))
    return faults
