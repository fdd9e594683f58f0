"""Verifies an archive folder, a WARC or a WACZ. It needs no index and changes nothing."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from recorder.model.audit import Finding, Signer, TimeProof, Verification
from recorder.model.errors import InputError, LimitError, NotFoundError, StorageError
from recorder.store.commits import read_record
from recorder.store.keys import fingerprint_in, trusted_fingerprints
from recorder.store.references import ReferenceTable
from recorder.verification.erasure_check import erasures_found, require_named_erasers, require_tombstones
from recorder.verification.file_bytes import FileRange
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
    """Checks an archive or a bundle, and lists every fault.

    :param path: An archive's folder, or a .warc, .warc.gz or .wacz file.
    :param trust: The only keys that may have signed, as fingerprints or public key files.
    :param head: A seal that was kept elsewhere and must be here, or a file that holds it.
    :param timestamp_roots: Files of root certificates. There must be a timestamp, and each must lead
        to one of them.
    :return: The faults, what could not be checked, the signers and the timestamps. Damage raises no error:
        it makes `ok` false.
    """
    path = Path(path)
    named_keys = {_digest(key, "key") for key in ([trust] if isinstance(trust, str | Path) else trust)}
    kept_seal = _digest(head, "seal") if head else None
    if not path.exists():
        raise NotFoundError(f"There is nothing at {path} to verify.")
    with ReferenceTable() as references:
        ledger = Ledger(references)
        last_seal = _check(path, ledger)
        proofs, unmet = list[TimeProof](), list[Finding]()
        if ledger.tokens or timestamp_roots:
            from recorder.verification.timestamp_check import check_timestamps

            proofs, unmet = check_timestamps(ledger, [Path(root) for root in timestamp_roots])
        if kept_seal and not references.find(kept_seal):
            causes = "this was rolled back or rewritten, or is another archive"
            ledger.fault(path.name, f"the seal {kept_seal} is not here: {causes}")
        if named_keys:
            require_named_erasers(ledger, named_keys)
    if named_keys:
        unmet += [Finding(file=path.name, problem=problem) for problem in _unmet_trust(ledger, named_keys)]
    trusted_keys = named_keys or trusted_fingerprints()
    signers = tuple(
        Signer(fingerprint=key, signatures=count, trusted=key in trusted_keys)
        for key, count in ledger.signers.items()
    )
    is_ok = not ledger.faults and not unmet
    is_all_signed = bool(signers) and not ledger.unsigned_files
    return Verification(
        path=str(path),
        ok=is_ok,
        intact=not ledger.faults,
        trusted=is_ok and is_all_signed and all(signer.trusted for signer in signers),
        faults=(*ledger.faults, *unmet),
        unchecked=tuple(ledger.unchecked),
        signers=signers,
        timestamps=tuple(proofs),
        erasures=tuple(erasures_found(ledger)),
        head=last_seal,
        files=ledger.files,
        records=ledger.records,
        captures=ledger.captures,
    )


def _unmet_trust(ledger: Ledger, named_keys: set[str]) -> Iterator[str]:
    for stranger in sorted(ledger.signers.keys() - named_keys):
        yield f"it is signed by a key that you did not name: {stranger}"
    if ledger.unsigned_files or not ledger.signers:
        yield "a trusted signature is required, and not all of it is validly signed"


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
                on_disk = FileRange(path, 0, path.stat().st_size)
                summary = ledger.add(WarcCheck(path.name, file, on_disk=on_disk).run())
            # One commit of an archive may refer to earlier ones. An export stands alone.
            is_whole = bool(summary and summary.is_ours and summary.commit is None)
            ledger.resolve(lambda _, offset: read_record(path, offset).payload, is_whole)
        require_tombstones(ledger)
    except LimitError as error:
        ledger.fault(path.name, f"refused: {error}")
        return None
    except OSError as error:
        raise StorageError(f"Cannot read {error.filename or path}: {error.strerror}.") from None
    return summary.seal if summary else None


def _digest(given: str | Path, what: Literal["key", "seal"]) -> str:
    """The digest that the user typed, or the one in the file that they named."""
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
