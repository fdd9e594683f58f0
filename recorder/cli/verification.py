"""The result of `verify`, in plain words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from recorder.cli.describe import INDENT, when
from recorder.cli.shared import count, say

if TYPE_CHECKING:
    from recorder.model.audit import Finding, Verification

_FINDINGS_SHOWN = 20


def _finding(finding: Finding) -> str:
    place = finding.file + ("" if finding.offset is None else f" at byte {finding.offset}")
    touches = f" (touches {', '.join(finding.capture_ids)})" if finding.capture_ids else ""
    return f"{place}{': ' * bool(place)}{finding.problem}{touches}"


def describe_verification(result: Verification) -> None:
    for fault in result.faults:
        say(_finding(fault), "fault")
    for finding in result.unchecked[:_FINDINGS_SHOWN]:
        say(_finding(finding), "unchecked")
    if (more := len(result.unchecked) - _FINDINGS_SHOWN) > 0:
        say(f"and {more} more; --json lists them", "unchecked")
    totals = ", ".join(
        map(count, (result.captures, result.records, result.files), ("capture", "record", "file"))
    )
    faults = count(len(result.faults), "fault") if result.faults else "no faults"
    say(
        f"{result.path}: {totals}, {faults}",
        "intact" if result.ok else "untrusted" if result.intact else "damaged",
    )
    for signer in result.signers:
        trust = "a key you trust" if signer.trusted else "a key you have not said you trust (see --trust)"
        say(f"{INDENT}Signed by {trust}: {signer.fingerprint}")
    if not result.signers:
        say(f"{INDENT}Not signed.")
    for proof in result.timestamps:
        say(
            f"{INDENT}Timestamped {when(proof.time)} by "
            f"{proof.authority}{'' if proof.trusted else ' (issuer not checked)'}"
        )
    if result.head:
        say(f"{INDENT}Last seal: {result.head}")
