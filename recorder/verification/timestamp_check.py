"""Checks the timestamps that were found in an archive or a bundle."""

import base64
from collections.abc import Sequence
from pathlib import Path

from cryptography import x509

from recorder.model.audit import Finding, TimeProof
from recorder.model.errors import InputError, TimestampError
from recorder.verification.events import TimestampToken
from recorder.verification.ledger import Ledger
from recorder.verification.tokens import UnreadableTokenError, VerifiedToken, check_token


def check_timestamps(ledger: Ledger, root_files: Sequence[Path]) -> tuple[list[TimeProof], list[Finding]]:
    """Returns the valid timestamps, and where they fall short of the roots. Damage goes to the ledger."""
    roots, proofs = _load_roots(root_files), list[TimeProof]()
    unmet = [] if ledger.tokens else [Finding(file="", problem="a timestamp is required, and there is none")]
    for token in ledger.tokens:
        try:
            verified = _verify(token, roots)
        except TimestampError as error:
            # We store only tokens that we could read. Another tool may use a kind that we do not know.
            if isinstance(error, UnreadableTokenError) and not token.is_ours and not roots:
                ledger.cannot_check(token.file, f"timestamp: {error}", token.offset)
            else:
                ledger.fault(token.file, f"timestamp: {error}", token.offset)
            continue
        if not roots:
            advice = "who issued the timestamp; name its root with --timestamp-root"
            ledger.cannot_check(token.file, advice, token.offset)
        elif not verified.leads_to_root:
            problem = f"the timestamp by {verified.authority} does not lead to a root you named"
            unmet.append(Finding(file=token.file, offset=token.offset, problem=problem))
        proof = TimeProof(
            time=verified.time,
            authority=verified.authority,
            covers=token.covers,
            trusted=verified.leads_to_root,
        )
        proofs.append(proof)
    _note_later_captures(ledger, proofs)
    return proofs, unmet


def _verify(token: TimestampToken, roots: Sequence[x509.Certificate]) -> VerifiedToken:
    try:
        response = base64.b64decode(token.token)
    except ValueError:
        raise UnreadableTokenError("the token is not Base64") from None
    return check_token(response, token.covers.encode(), roots, token.certificates)


def _note_later_captures(ledger: Ledger, proofs: list[TimeProof]) -> None:
    """A timestamp on an archive says nothing of what was stored after the seal that it covers."""
    seals = filter(None, (ledger.references.find(proof.covers) for proof in proofs))
    last_covered = max((seal.file for seal in seals), default=None)
    if last_covered and last_covered < ledger.last_file_with_captures:
        ledger.cannot_check(last_covered, "the captures stored after this commit have no timestamp")


def _load_roots(files: Sequence[Path]) -> list[x509.Certificate]:
    roots = []
    for file in files:
        try:
            content = file.read_bytes()
            if b"-----BEGIN" in content:
                roots += x509.load_pem_x509_certificates(content)
            else:
                roots.append(x509.load_der_x509_certificate(content))
        except (OSError, ValueError):
            raise InputError(f"{file} is not a readable file of certificates in PEM or DER form.") from None
    return roots
