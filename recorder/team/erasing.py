"""Erases chosen captures for good, with all that quotes them, and leaves a signed tombstone."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from filelock import Timeout

from recorder.catalogue import Catalogue, is_id
from recorder.model.audit import Selection
from recorder.model.base import Entry, new_id, now
from recorder.model.erasure import Erasure, ErasurePlan, ExportedCopy, Rewrite
from recorder.model.errors import DamageError, InputError, LimitError, NotFoundError, StorageError
from recorder.model.evidence import Capture, Evidence
from recorder.model.team import Acknowledgement
from recorder.model.watch import Source
from recorder.store.chain import damage_id
from recorder.store.commits import MAX_ENTRY_BYTES, read_commit
from recorder.store.notices import notify
from recorder.store.queries import captures, erasures, sources
from recorder.store.rewriting import digest_of_pieces, kept_digest, rebuilt_head, rewritten
from recorder.team.gaps import gaps_left_by, places_of, with_earlier_gaps
from recorder.team.sweep import Removal, Sweep
from recorder.team.wording import storable
from recorder.verification.commit_check import check_commit
from recorder.verification.events import Fault

_NAMED = 5


def plan_erasure(catalogue: Catalogue, selection: Selection, skip_held: bool) -> ErasurePlan:
    """It is empty if nothing would go. Otherwise it raises whatever the erasure itself would raise."""
    catalogue.store.require_archive()
    chosen, held = _chosen(catalogue, selection, skip_held)
    plan = _Eraser(catalogue, chosen).plan() if chosen else ErasurePlan(captures=())
    return plan.model_copy(update={"held_ids": tuple(held)})


def erase(catalogue: Catalogue, selection: Selection, reason: str, skip_held: bool) -> Erasure:
    store, reason = catalogue.store, storable(reason, "reason")
    store.require_archive()
    store.check_writable()
    try:
        # A recrawl compares with baselines that it read at its start.
        with store.folder.file_lock("recrawl.lock").acquire(timeout=0), store.erasing() as commit:
            chosen, held = _chosen(catalogue, selection, skip_held)
            if not chosen:
                cause = "Every capture that matches is held" if held else "No capture matches"
                raise NotFoundError(f"{cause}, so nothing was erased.")
            eraser = _Eraser(catalogue, chosen)
            tombstone, warnings = eraser.tombstone(reason), [*eraser.warnings()]
            commit([tombstone, *eraser.restated(tombstone)])
    except Timeout:
        raise StorageError(f"A recrawl of {store.folder.path} is running. Erase when it has ended.") from None
    for warning in warnings:
        notify(f"Warning: {warning}")
    return tombstone


def _chosen(catalogue: Catalogue, selection: Selection, skip_held: bool) -> tuple[list[str], list[str]]:
    """The captures to erase, and those that match and are held."""
    if not any(selection.model_dump().values()):
        raise InputError(
            "Name the captures to erase, or select them by URL, site, time or case. "
            "Nothing is selected by default."
        )
    for reference in filter(is_id, selection.ids):
        if not isinstance(catalogue.get(reference), Capture | Evidence):
            raise InputError(
                f"{reference} is not a capture. A capture is erased whole, with all that rests on it."
            )
    matching = captures.selected_ids(catalogue.index, catalogue.resolved(selection))
    holds = erasures.held_among(catalogue.index, matching)
    if holds and not skip_held:
        covered = Counter((row["case_label"], row["reason"]) for row in holds)
        why = " ".join(
            f"The case {case!r} is held ({reason}), which protects {number:,} of the chosen captures."
            for (case, reason), number in covered.items()
        )
        raise InputError(f"Nothing was erased. {why} Release it, or erase the rest with --skip-held.")
    held = {row["capture_id"] for row in holds}
    return [capture_id for capture_id in matching if capture_id not in held], sorted(held)


class _Eraser:
    def __init__(self, catalogue: Catalogue, capture_ids: list[str]) -> None:
        self._catalogue, self._store, self._index = catalogue, catalogue.store, catalogue.index
        self._capture_ids = capture_ids
        self._require_no_open_damage()
        self._rows = captures.newest(self._index, Selection(ids=tuple(self._capture_ids)), None)
        pages = {row[column] for row in self._rows for column in ("page", "final_page") if row[column]}
        self._still_shown = erasures.pages_still_shown(self._index, pages, self._capture_ids)
        self._watchers = {
            page: owner["source_id"] for page in pages if (owner := sources.owner(self._index, page, None))
        }
        gone = pages - self._still_shown - self._watchers.keys()
        self._sweep = Sweep(catalogue, self._capture_ids, self._retired_sources_of(gone), gone)
        self._sweep.run()
        self._require_sound_commits()

    def _retired_sources_of(self, pages: set[str]) -> list[str]:
        """Every version of each retired source that never named another page."""
        ids: list[str] = []
        for row in sources.latest_registrations(self._index):
            if row["retired"]:
                versions = erasures.pages_by_version(self._index, row["name"])
                if all(version["page"] in pages for version in versions):
                    ids += (version["source_id"] for version in versions)
        return ids

    def _require_no_open_damage(self) -> None:
        if waiting := self._store.damage().open:
            raise DamageError(
                f"Nothing was erased, because damage may hide a hold or a copy. {waiting[0].advice}"
            )

    def _require_sound_commits(self) -> None:
        """A tombstone vouches for the files that it leaves, so it must not cover up damage to them."""
        folder, sweep = self._store.folder, self._sweep
        faulty = [
            number
            for number in sweep.removals
            if any(isinstance(event, Fault) for event in check_commit(folder, number, None))
        ]
        self._store.note_damage([*sweep.damaged, *faulty], is_certain=True)
        self._store.note_damage(sweep.removals)
        self._require_no_open_damage()
        unreached = [row["commit_number"] for row in self._rows if row["capture_id"] not in sweep.entries]
        if numbers := [*unreached, *sweep.unsealed]:
            raise DamageError(
                f"Nothing was erased, because {folder.commit(numbers[0])} is too damaged to be rewritten. "
                "Restore it from a backup, or delete it and acknowledge the loss."
            )

    def plan(self) -> ErasurePlan:
        kinds = Counter(entry.kind for entry in self._sweep.entries.values() if entry.kind != "capture")
        return ErasurePlan(
            captures=tuple(self._catalogue.summaries(Selection(ids=tuple(self._capture_ids)))),
            dependents=dict(kinds),
            exports=tuple(map(ExportedCopy.of, self._sweep.exports)),
            warnings=tuple(self.warnings()),
        )

    def warnings(self) -> Iterator[str]:
        if self._still_shown:
            yield f"Other captures of these pages stay: {_some(sorted(self._still_shown))}."
        for source in self._catalogue.sound(dict.fromkeys(self._watchers.values()), Source):
            yield (
                f"The source {source.settings.name!r} keeps its URLs and its other checks, and will capture "
                "its pages again unless it is retired."
            )
        if naming := [entry.id for entry in self._sweep.still_naming]:
            yield f"These records stay, and name an erased page's URL: {_some(naming)}."
        for damage in self._store.damage():
            if (
                damage.number not in self._sweep.removals
                and self._store.folder.commit(damage.number).exists()
            ):
                yield f"Commit {damage.number} is damaged, and what cannot be read of it may hold a copy."
        if others := [str(file) for file in self._store.folder.other_files()]:
            yield f"These files are not the archive's own, and were not searched: {_some(others)}."

    def tombstone(self, reason: str) -> Erasure:
        sweep, erasure_id, erased_at = self._sweep, new_id("era"), now()
        pages = {row[column] for row in self._rows for column in ("page", "redirected_to") if row[column]}
        tombstone = Erasure(
            erasure_id=erasure_id,
            created_at=erased_at,
            reason=reason,
            capture_ids=tuple(self._capture_ids),
            entries=tuple(sweep.entries.values()),
            exports=tuple(map(ExportedCopy.of, sweep.exports)),
            gaps=(
                *gaps_left_by(self._index, sorted(pages), set(self._capture_ids)),
                *with_earlier_gaps(self._index, sweep.gaps),
            ),
            facts=tuple(places_of(self._catalogue, sweep.facts)),
            baseline_ids=tuple(sweep.baselines.values()),
            batch_ids=tuple(sorted(sweep.batch_ids)),
            rewrites=tuple(
                self._rewrite(number, removal, erasure_id, erased_at)
                for number, removal in sorted(sweep.removals.items())
            ),
        )
        if len(tombstone.model_dump_json().encode()) > MAX_ENTRY_BYTES:
            raise LimitError("That is too much for one tombstone, so nothing was erased. Erase it in parts.")
        return tombstone

    def _rewrite(self, number: int, removal: Removal, erasure_id: str, erased_at: datetime) -> Rewrite:
        folder = self._store.folder
        commit = read_commit(folder.commit(number))
        assert commit.sealed
        erased = removal.erased.union(commit.rewrite.erased if commit.rewrite else ())
        shared = removal.shared.union(commit.rewrite.shared if commit.rewrite else ()) - erased
        rebuilt = {position: rebuilt_head(folder, number, own) for position, own in removal.rebuilt.items()}
        rebuilt |= commit.rewrite.rebuilt if commit.rewrite else {}
        return Rewrite(
            erasure_id=erasure_id,
            erased_at=erased_at,
            commit=number,
            seal=commit.sealed.digest,
            erased=tuple(sorted(erased)),
            shared=tuple(sorted(shared)),
            rebuilt={position: head for position, head in rebuilt.items() if position not in erased},
            sha256=kept_digest(folder, number, commit, erased, rebuilt),
        )

    def restated(self, tombstone: Erasure) -> Iterator[Entry]:
        """The records that are stored again with the tombstone, in a form that outlasts it."""
        yield from self._sweep.restated
        damaged = {damage.number: damage for damage in self._store.damage()}
        for rewrite in tombstone.rewrites:
            # Damage is acknowledged in one state of its file, and rewriting gives the file another.
            if damage := damaged.get(rewrite.commit):
                file = self._store.folder.commit(rewrite.commit)
                digest = digest_of_pieces(rewritten(self._store.folder, read_commit(file), rewrite))
                yield Acknowledgement(
                    acknowledgement_id=new_id("ack"),
                    subject_id=damage_id(rewrite.commit, digest),
                    description=f"{damage.problem}.",
                    note=f"Acknowledged as {damage.id} before {tombstone.id} rewrote the commit.",
                )


def _some(names: list[str]) -> str:
    listed, more = ", ".join(names[:_NAMED]), len(names) - _NAMED
    return f"{listed} and {more:,} more" if more > 0 else listed
