"""Prints records and results for people to read."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from recorder.cli.shared import count, say
from recorder.files.sizes import size

if TYPE_CHECKING:
    from recorder.model.answers import Node, Trace
    from recorder.model.evidence import Capture, Evidence
    from recorder.model.facts import FactComparison, FactVersion
    from recorder.model.passage import Anchoring, Attachment, Edit
    from recorder.model.watch import Change, CheckReport, Diff

INDENT = " " * 10
_DEEPEST = 12


def when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"


def _evidence(evidence: Evidence) -> str:
    facts = [size(sum(part.size for part in evidence.parts))]
    if evidence.http:
        facts[:0] = [f"HTTP {evidence.http.status}", evidence.media_type or "no type"]
    if evidence.picture:
        facts.append(f"{evidence.picture.width} x {evidence.picture.height} px")
    if evidence.text:
        facts.append(evidence.text.note or f"{count(evidence.text.length, 'character')} of text")
    if evidence.truncated:
        facts.append("cut short")
    if evidence.masked:
        facts.append("a secret is masked")
    return f"{evidence.mode:<13} {evidence.evidence_id}  {', '.join(facts)}"


def capture(result: Capture, brief: bool = False) -> None:
    say(f"{result.capture_id}  {result.requested_url}", result.outcome)
    lines = [f"- {reason}" for reason in result.reasons]
    if not brief:
        if result.title:
            lines.append(f"Title: {result.title}")
        if result.final_url not in (None, result.url):
            lines.append(f"Ended at: {result.final_url}")
        if result.is_by_another_tool:
            lines.append(f"Imported from: {result.imported_from}")
        lines += result.how_received()
        lines += map(_evidence, result.evidence.values())
        lines += (f"{_evidence(evidence)} (untouched)" for evidence in result.untouched.values())
        if result.states:
            lines.append(f"  states reached and pictured: {len(result.states)}")
        for document in result.documents:
            lines.append(f"{document.relation.capitalize()} document: {document.url}")
            lines += (INDENT + _evidence(evidence) for evidence in document.view.values())
        lines += (f"Did: {action.action}: {action.detail}" for action in result.actions)
        lines += (f"Refused: {refusal}" for refusal in result.refusals)
    for line in lines:
        say(INDENT + line)


def _attachment(attachment: Attachment) -> str:
    facts: list[str] = [attachment.state]
    if attachment.visibility not in (None, "shown"):
        facts.append(str(attachment.visibility))
    if attachment.start is not None:
        facts.append(f"characters {attachment.start}-{attachment.end}")
    if attachment.boxes:
        facts.append(f"at x={attachment.boxes[0].x} y={attachment.boxes[0].y}")
    if attachment.candidates:
        facts.append(f"could be at {', '.join(str(start) for start, _ in attachment.candidates[:5])}")
    return ", ".join(filter(None, [*facts, str(attachment.locator or "")]))


def _edits(difference: Sequence[Edit]) -> str:
    pieces = []
    for edit in difference:
        if edit.op == "same":
            pieces.append(edit.text)
        elif edit.op == "removed":
            pieces.append(f" [-{edit.text.strip()}-]")
        else:
            pieces.append(f" {{+{edit.text.strip()}+}}")
    return "".join(pieces).strip()


def _change(change: Change, remark: str) -> None:
    place = f"{change.document}  {change.locator}" if change.document else change.locator
    heading = "  ".join(filter(None, [change.kind, str(place), remark]))
    say(f"{INDENT}{heading}\n{INDENT}  {_edits(change.difference) or change.new}")


def _changes(result: Diff) -> None:
    for change in result.changes:
        _change(change, f"HIGH IMPACT: {', '.join(change.impact)}" if change.high_impact else "")


def diff(result: Diff) -> None:
    if result.verdict == "formatting_only":
        verdict = "formatting or boilerplate only"
    else:
        verdict = result.verdict.replace("_", " ")
    reason = f" ({result.reason})" if result.reason else ""
    say(f"{result.url}: {verdict}{reason}")
    details(f"{result.old_id} to {result.new_id}")
    _changes(result)
    if result.set_aside:
        say("Set aside as noise:")
    for piece in result.set_aside:
        _change(piece, f"({piece.reason})")


def check(report: CheckReport) -> None:
    for quote in report.broken_quotes:
        anchoring(quote)
    label = {"not_modified": "unchanged", "could_not_check": "unchecked"}.get(report.result, report.result)
    reason = f"  ({report.reason})" if report.reason else ""
    say(f"{report.source}  {report.url}{reason}", label)
    if report.validators_lied:
        say(
            f"{INDENT}The server's ETag or Last-Modified did not show this change; they are no longer "
            "trusted."
        )
    if report.diff:
        _changes(report.diff)
    for fact in report.facts:
        if fact.change != "unchanged" or fact.review_state != "accepted":
            details(f"{fact.review_state}: {fact_change(fact)}", *(f"  {why}" for why in fact.reasons))


def fact_change(fact: FactComparison | FactVersion) -> str:
    conditions = "".join(f", {name} {value}" for name, value in fact.conditions.items())
    was = f"{fact.previous_value} → " if fact.previous_value and fact.previous_value != fact.value else ""
    change = f" ({fact.change.replace('_', ' ')})" if fact.change else ""
    return f"{fact.field}{conditions}: {was}{fact.value or 'no value'}{change}"


def details(*lines: object) -> None:
    for line in filter(None, lines):
        say(f"{INDENT}{line}")


def anchoring(result: Anchoring) -> None:
    words = " ".join(result.exact.split())
    say(
        f'{result.passage_id}  "{words if len(words) < 200 else words[:200] + "…"}"',
        result.state or "unchecked",
    )
    for mode, attachment in result.attachments.items():
        say(f"{INDENT}{mode:<13} {_attachment(attachment)}")
        if attachment.difference:
            say(f"{INDENT}{'':<13} {_edits(attachment.difference)}")
    for part in getattr(result, "context", ()):
        if part.kind in ("notice", "footnote", "setting"):  # the locator names most of the others
            say(f"{INDENT}{part}")
    for note in result.notes:
        say(INDENT + note)


def trace(result: Trace) -> None:
    nodes = {node.id: node for node in result.nodes}

    def line(node: Node) -> str:
        return f"{node.kind:<9} {node.id}  {node.label}  ({node.actor}, {when(node.created_at)})"

    say(line(nodes[result.id]))
    for title, edges in (
        ("Rests on", [(edge.id, edge.input_id) for edge in result.inputs]),
        ("Used by", [(edge.input_id, edge.id) for edge in result.uses]),
    ):
        following: dict[str, list[str]] = {}
        for near, far in edges:
            following.setdefault(near, []).append(far)
        say(f"{title}:" if edges else f"{title} nothing.")
        waiting = [(next_id, 1) for next_id in reversed(following.pop(result.id, []))]
        while waiting:
            record_id, depth = waiting.pop()
            say("  " * min(depth, _DEEPEST) + line(nodes[record_id]))
            waiting += [(next_id, depth + 1) for next_id in reversed(following.pop(record_id, []))]
