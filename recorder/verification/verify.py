"""Verifies an archive folder, a WARC or a WACZ. It needs no index and changes nothing."""

import re
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from recorder.model.audit import Signer, TimeProof, Verification
from recorder.model.errors import InputError, LimitError, NotFoundError, StorageError, TimestampError
from recorder.store.commits import read_record
from recorder.store.keys import fingerprint_in, own_fingerprints
from recorder.verification.folder_check import check_folder
from recorder.verification.ledger import Ledger
from recorder.verification.package import is_package
from recorder.verification.wacz_check import check_wacz
from recorder.verification.warc_check import WarcCheck

_SQLITE = b"SQLite format 3\0"
_DIGEST = re.compile(r"(?:sha-?256:)?([0-9a-f]{64})")


def verify(
    path: str | Path,
    *,
    trust: Sequence[str | Path] | str | Path = (),
    head: str | Path | None = None,
    timestamp_roots: Sequence[str | Path] = (),
) -> Verification:
    """Lists every fault.

    `trust` names the only keys that may have signed, as fingerprints or public key files. `head` is a seal
    kept elsewhere, or a file holding one. `timestamp_roots` are the certificates timestamps must lead to.
    """
    path = Path(path)
    trusted = {_digest(key, "key") for key in ([trust] if isinstance(trust, str | Path) else trust)}
    kept = _digest(head, "seal") if head else None
    if not path.exists():
        raise NotFoundError(f"There is nothing at {path} to verify.")
    ledger = Ledger()
    with closing(ledger.database):
        last = _check(path, ledger)
        proofs = _check_timestamps(ledger, [Path(root) for root in timestamp_roots])
        if kept and not ledger.has(kept):
            ledger.fault(
                path.name,
                f"the seal {kept} is not here: this was rolled back or rewritten, or is another archive",
            )
    is_intact = not ledger.faults
    known = trusted or own_fingerprints()
    if trusted:
        for stranger in sorted(ledger.signers.keys() - trusted):
            ledger.fault(path.name, f"it is signed by a key that you did not name: {stranger}")
        if ledger.unsigned_files or not ledger.signers:
            ledger.fault(path.name, "a trusted signature is required, and not all of it is validly signed")
    signers = tuple(
        Signer(fingerprint=key, signatures=n, trusted=key in known) for key, n in ledger.signers.items()
    )
    return Verification(
        path=str(path),
        ok=not ledger.faults,
        intact=is_intact,
        trusted=is_intact and bool(signers) and not ledger.unsigned_files and all(s.trusted for s in signers),
        faults=tuple(ledger.faults),
        unchecked=tuple(ledger.unchecked),
        signers=signers,
        timestamps=tuple(proofs),
        head=last,
        files=ledger.files,
        records=ledger.records,
        captures=ledger.captures,
    )


def _check(path: Path, ledger: Ledger) -> str | None:
    """Returns the last seal."""
    try:
        if path.is_dir():
            return check_folder(path, ledger)
        if is_package(path):
            summary = check_wacz(path, ledger)
        else:
            with path.open("rb") as file:
                if file.read(len(_SQLITE)) == _SQLITE:
                    raise InputError(
                        f"{path} is a database, which has no seals. Verify the archive, or a .wacz export."
                    )
                summary = ledger.add(WarcCheck(path.name, file).run())
            # One commit of an archive may lean on earlier ones. An export stands alone.
            is_whole = bool(summary and summary.is_ours and summary.commit is None)
            ledger.resolve(lambda _, offset: read_record(path, offset).payload, is_whole)
    except LimitError as error:
        ledger.fault(path.name, f"refused: {error}")
        return None
    except OSError as error:
        raise StorageError(f"Cannot read {error.filename or path}: {error.strerror}.") from None
    return summary.seal if summary else None


def _digest(given: str | Path, what: str) -> str:
    if found := _DIGEST.fullmatch(str(given).strip().lower()):
        return f"sha256:{found[1]}"
    try:
        with Path(given).open("rb") as file:
            content = file.read(100_000)
    except OSError:
        raise InputError(f"{given} is neither a {what}'s SHA-256 digest nor a readable file.") from None
    if what == "key" and (key := fingerprint_in(content)):
        return key
    digests = set(_DIGEST.findall(content.replace(b"\0", b"").decode("latin-1").lower()))
    if len(digests) != 1:
        raise InputError(f"{given} must hold one {what}, but holds {len(digests)} SHA-256 digests.")
    return f"sha256:{digests.pop()}"


def _check_timestamps(ledger: Ledger, root_files: list[Path]) -> list[TimeProof]:
    if not ledger.stamps and not root_files:
        return []
    from recorder.verification.timestamps import check_token, load_roots

    roots, proofs = load_roots(root_files), []
    if not ledger.stamps:
        ledger.fault("", "a timestamp is required, and there is none")
    for stamp in ledger.stamps:
        try:
            checked = check_token(stamp.token, stamp.covers, roots, stamp.certificates)
        except TimestampError as error:
            # Some authorities' tokens are not strict DER, which says nothing about the archive.
            report = ledger.cannot_check if stamp.certificates and "ASN.1" in str(error) else ledger.fault
            report(stamp.file, f"timestamp: {error}", stamp.offset)
            continue
        if roots and not checked.trusted:
            ledger.fault(
                stamp.file,
                f"the timestamp by {checked.authority} does not lead to a root you named",
                stamp.offset,
            )
        elif not roots:
            ledger.cannot_check(
                stamp.file, "who issued the timestamp; name its root with --timestamp-root", stamp.offset
            )
        proofs.append(
            TimeProof(
                time=checked.time, authority=checked.authority, covers=stamp.covers, trusted=checked.trusted
            )
        )
    return proofs
