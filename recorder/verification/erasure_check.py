"""Sets the commits that lack records against the tombstones that say which they may lack."""

from recorder.model.audit import ErasureFound
from recorder.model.erasure import Erasure, Rewrite
from recorder.store.references import DamagedPlace
from recorder.store.rewrites import rewrite_digest
from recorder.store.rewriting import last_rewrites
from recorder.verification.events import FileSummary
from recorder.verification.ledger import Ledger


def _tombstones(ledger: Ledger) -> list[tuple[FileSummary, Erasure]]:
    """In the order of their commits."""
    summaries = sorted(ledger.erasing, key=lambda summary: summary.commit or 0)
    return [(summary, erasure) for summary in summaries for erasure in summary.erasures]


def erasures_found(ledger: Ledger) -> list[ErasureFound]:
    return [
        ErasureFound(
            erased_at=erasure.created_at,
            signer=summary.signer or "",
            **erasure.model_dump(include={"erasure_id", "actor", "reason", "capture_ids"}),
        )
        for summary, erasure in _tombstones(ledger)
    ]


def require_tombstones(ledger: Ledger) -> None:
    """A commit may lack only the records that a tombstone says, and must be as that tombstone left it."""
    vouched = {rewrite_digest(own) for _, erasure in _tombstones(ledger) for own in erasure.rewrites}
    for summary in ledger.rewritten:
        assert summary.rewrite
        if rewrite_digest(summary.rewrite) not in vouched:
            problem = "sealed records were removed, and no tombstone here vouches for that"
            ledger.fault(summary.file, problem, captures=summary.concerned)
            ledger.add([DamagedPlace(summary.file, None)])


def not_carried_out(ledger: Ledger) -> list[Rewrite]:
    """What the tombstones demand of commits that are not so."""
    found = {summary.commit: summary.rewrite for summary in ledger.rewritten}
    demanded = last_rewrites(erasure for _, erasure in _tombstones(ledger))
    return [rewrite for number, rewrite in demanded.items() if found.get(number) != rewrite]


def require_named_erasers(ledger: Ledger, named_keys: set[str]) -> None:
    """To someone who says whom they trust, what another key erased is lost like any removed record."""
    for summary, erasure in _tombstones(ledger):
        if summary.signer not in named_keys:
            problem = f"{erasure.id} removed records, and is signed by a key that you did not name"
            ledger.fault(summary.file, problem, captures=erasure.capture_ids)
