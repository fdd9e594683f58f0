"""The result of `verify`, in plain words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from recorder.cli.describe import INDENT, when
from recorder.cli.shared import count, say

if TYPE_CHECKING:
    from recorder.model.audit import Finding, Verification

_FINDINGS_SHOWN = 20
_CAPTURES_SHOWN = 20


def _finding(finding: Finding) -> str:
    if not finding.capture_ids:
        return str(finding)
    touched = ", ".join(finding.capture_ids[:_CAPTURES_SHOWN])
    if (more := len(finding.capture_ids) - _CAPTURES_SHOWN) > 0:
        touched += f" and {more} more, which --json lists"
    return f"{finding} (touches {touched})"


def _verdict(result: Verification) -> str:
    if result.ok:
        return "intact"
    return "untrusted" if result.intact else "damaged"


def describe_verification(result: Verification) -> None:
    for fault in result.faults:
        say(_finding(fault), "fault")
    for finding in result.unchecked[:_FINDINGS_SHOWN]:
        say(_finding(finding), "unchecked")
    if (more := len(result.unchecked) - _FINDINGS_SHOWN) > 0:
        say(f"and {more} more; --json lists them", "unchecked")
    for erasure in result.erasures:
        who = f"{erasure.actor or 'an unnamed user'} ({erasure.erasure_id})"
        what = count(len(erasure.capture_ids), "capture")
        say(f"{what}, {when(erasure.erased_at)} by {who}: {erasure.reason}", "erased")
    totals = [
        count(result.captures, "capture"),
        count(result.records, "record"),
        count(result.files, "file"),
        count(len(result.faults), "fault") if result.faults else "no faults",
    ]
    if result.unchecked:
        totals.append(f"{len(result.unchecked)} unchecked")
    say(f"{result.path}: {', '.join(totals)}", _verdict(result))
    for signer in result.signers:
        trust = "a key you trust" if signer.trusted else "a key you have not said you trust (see --trust)"
        say(f"{INDENT}Signed by {trust}: {signer.fingerprint}")
    if not result.signers:
        say(f"{INDENT}Not signed.")
    for proof in result.timestamps:
        doubt = "" if proof.trusted else " (issuer not confirmed)"
        say(f"{INDENT}Timestamped {when(proof.time)} by {proof.authority}{doubt}")
    if result.head:
        say(f"{INDENT}Last seal: {result.head}")
