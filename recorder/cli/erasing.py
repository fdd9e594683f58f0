"""The command that erases captures."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from recorder.cli.describe import INDENT, when
from recorder.cli.shared import (
    common_options,
    count,
    finish,
    open_archive,
    print_json,
    say,
    selection_options,
    warn,
)

if TYPE_CHECKING:
    from collections.abc import Iterator

    from recorder.model.erasure import ErasurePlan, ExportedCopy


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--reason", required=True, metavar="TEXT", help="Why. It stays for good, so name nobody in it.")
@selection_options
@click.option("--skip-held", is_flag=True, help="Leave what a hold protects, and erase the rest.")
@click.option("--dry-run", is_flag=True, help="Only list what would go.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@common_options
def erase(reason: str, dry_run: bool, yes: bool, as_json: bool, **selection: Any) -> None:
    """Remove captures for good, with all that quotes them. It lists them and asks first.

    \b
      recorder erase --url 'https://example.org/people/17*' --reason "Request 17"
      recorder erase --until 2020-12-31 --skip-held --reason "Kept for six years" --yes
    """
    from recorder.store.notices import not_repeating

    archive = open_archive()
    plan = archive.plan_erasure(**selection)
    if dry_run and as_json:
        print_json(plan)
        return
    if not plan.captures:
        warn(f"{'Every capture that matches is held' if plan.held_ids else 'No capture matches'}.")
        finish(bool(selection["until"]))  # a retention rule often has nothing to do
        return
    for line in _listing(plan):
        (warn if as_json else say)(line)
    if plan.held_ids:
        warn(f"Held, and not erased: {count(len(plan.held_ids), 'capture')}")
    shown = []
    if dry_run or not yes:
        shown = [*_copies(plan.exports), *(f"Warning: {warning}" for warning in plan.warnings)]
    for line in shown:
        warn(line)
    if dry_run:
        return
    if not (yes or _is_confirmed()):
        warn("Nothing was erased.")
        finish(False)
    with not_repeating(shown):
        # By their IDs, so that nothing goes that was not listed.
        tombstone = archive.erase([capture.capture_id for capture in plan.captures], reason=reason)
    if as_json:
        print_json(tombstone)
        return
    say(f"Erased {count(len(tombstone.capture_ids), 'capture')}. The tombstone is {tombstone.id}.")
    if yes or tombstone.exports != plan.exports:  # else they stand just above the question
        for line in _copies(tombstone.exports):
            say(line)
    say("Backups and other copies of the archive were not touched.")


def _listing(plan: ErasurePlan) -> Iterator[str]:
    yield f"To be erased for good: {count(len(plan.captures), 'capture')}"
    for capture in plan.captures:
        yield f"{INDENT}{capture.capture_id}  {when(capture.captured_at)}  {capture.url}"
    if plan.dependents:
        kinds = (f"{kind} ({number:,})" for kind, number in plan.dependents.items())
        yield f"Records that rest on them go too: {', '.join(kinds)}"


def _copies(exports: tuple[ExportedCopy, ...]) -> Iterator[str]:
    if exports:
        yield "These exports hold copies, which only their holders can delete:"
    for export in exports:
        who = export.exported_by or "an unnamed user"
        yield f"{INDENT}{export.file}  {when(export.exported_at)} by {who} ({export.export_id})"


def _is_confirmed() -> bool:
    """The end of the input is a no."""
    click.echo("Erase them? This cannot be undone. [y/N] ", nl=False, err=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if not answer.endswith("\n"):
        warn("")
    return answer.strip().lower() in ("y", "yes")
