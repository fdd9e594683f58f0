"""Commands for dating pages, asking about values, and checking and tracing answers."""

import json
import sys
from typing import TYPE_CHECKING, Any

import click

from recorder.cli import describe
from recorder.cli.facts import conditions_option
from recorder.cli.shared import (
    common_options,
    finish,
    open_archive,
    print_json,
    say,
    suggest,
    warn,
)

if TYPE_CHECKING:
    from recorder.model.freshness import Decision

_EVENTS_SHOWN = 10


@click.command()
@click.argument("capture")
@common_options
def dates(capture: str, as_json: bool) -> None:
    """Say when a page was published, updated and retrieved, and how each is known.

    \b
      recorder dates https://example.org/news
    """
    found = open_archive().dates(capture)
    if as_json:
        print_json(found)
        return
    events = [("event", event) for event in found.events[:_EVENTS_SHOWN]]
    for role, date in [("published", found.published), ("updated", found.updated), *events]:
        if date is None:
            say(f"{role:<9} not stated")
            continue
        marks: list[str] = [date.signal]
        if date.approximate:
            marks.append("approximate")
        if not date.reliable:
            marks.append("unreliable")
        say(f"{role:<9} {date.value}  ({', '.join(marks)})  {date.passage_id or ''}".rstrip())
        describe.details(*date.notes)
    say(f"retrieved {describe.when(found.retrieved)}")
    describe.details(*found.notes)


@click.command()
@click.argument("name")
@click.argument("pages", nargs=-1, metavar="[URL|CAPTURE]...")
@click.option(
    "--type",
    required=True,
    help="money, number, range, percentage, date, duration, text, vocabulary or list.",
)
@click.option("--also", multiple=True, metavar="NAME", help="Another name that pages give the value.")
@click.option("--unit", help="Only values in this unit, as EUR, % or days.")
@click.option("--term", "vocabulary", multiple=True, help="One of a vocabulary's terms.")
@click.option("--pattern", metavar="REGEX", help="Narrows the place in a sentence.")
@click.option("--audience", help="Whom the value is for.")
@click.option("--jurisdiction", help="Where it is to apply.")
@click.option(
    "--policy",
    default="live_value",
    help="live_value (the default), scheduled_value, officeholder or stable_fact.",
)
@click.option("--last-change", metavar="DATE", help="When the value could last change.")
@click.option("--primary", multiple=True, metavar="HOST", help="A site that sets or publishes the value.")
@click.option("--secondary", multiple=True, metavar="HOST", help="A reputable site that reports it.")
@click.option(
    "--policies", metavar="FILE", help="Policies and tiers. Default: policies.toml in the settings folder."
)
@click.option(
    "--attempt", type=click.IntRange(1), default=1, help="How often you have asked. The third ends it."
)
@click.option("--at", metavar="DATE", help="Capture nothing, and use what was on record then.")
@common_options
def ask(name: str, also: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Decide whether pages settle a current value: answer, confirm, or search again.

    \b
      recorder ask "permit fee" https://example.org/fees --type money --primary example.org

    Without enough pages, it searches the archive. The exit status is 1 unless there is an answer.
    """
    _report(open_archive().ask([name, *also], **options), as_json)


@click.command()
@click.argument("decision")
@click.argument("passages", nargs=-1, required=True, metavar="PASSAGE...")
@click.option("--value", help="Which value, if the passage has several.")
@conditions_option
@click.option("--reason", help="Why it is the value.")
@click.option(
    "--by", "chosen_by", metavar="NAME", help="Who chose. Default: RECORDER_ACTOR, else your login name."
)
@common_options
def confirm(decision: str, passages: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Choose the value among those that ask was not sure of.

    \b
      recorder confirm dec_3f9a psg_71c2 --for students --reason "The others are last year's"

    The first passage or chunk states the value, and any others its conditions. The choice is validated,
    and must be as fresh and corroborated as any answer. The exit status is 1 unless there is an answer.
    """
    _report(open_archive().confirm(decision, passages, **options), as_json)


def _report(decision: "Decision", as_json: bool) -> None:
    if as_json:
        print_json(decision)
    else:
        _describe(decision)
    finish(decision.action == "answer")


def _describe(decision: "Decision") -> None:
    label = {"search_again": "search", "as_stated": "as stated"}.get(decision.action, decision.action)
    say(decision.answer or " ".join(decision.reasons), label)
    if decision.answer:
        describe.details(*decision.reasons[1:])
    if decision.fallback:
        describe.details(f"Fallback: {decision.fallback}")
    if decision.action == "confirm":
        describe.details(f"To choose one: {suggest('confirm', decision.id, 'PASSAGE')}")
    elif decision.next:
        describe.details(decision.next.advice, " ".join(decision.next.domains))
    describe.details(*(f"{choice.chosen_by} chose {choice.value}." for choice in decision.choices))
    for candidate in decision.candidates:
        value = candidate.value or "no usable value"
        say(f"{candidate.url}  {candidate.tier}: {value}", candidate.status)
        describe.details(*candidate.reasons)
        if candidate.statement:
            describe.details(f'"{candidate.statement}"')
        if candidate.doubts:
            describe.details(*map(str, candidate.context), *candidate.doubts)
        if candidate.passage_id:
            describe.details(f"Passage {candidate.passage_id}")


@click.command()
@click.argument("answer", metavar="ANSWER.json")
@click.option("--output", "-o", metavar="FILE", help="Also write the answer for its reader, as .md or .html.")
@common_options
def check(answer: str, output: str | None, as_json: bool) -> None:
    """Store an answer, and say which of its claims their citations support.

    \b
      {"claims": [{"text": "The fee is 240 euros.", "passage_ids": ["psg_..."]}]}
      recorder check answer.json --output answer.md

    - reads standard input. The exit status is 1 unless every claim is supported.
    """
    archive = open_archive()
    checked = archive.check(sys.stdin.buffer if answer == "-" else answer)
    if as_json:
        print_json(checked)
    else:
        for claim in checked.claims:
            status = claim.support_status.replace("partially_supported", "partial")
            say(f"{claim.claim_id}  {claim.text}", status)
            describe.details(*claim.reasons)
    if output:
        archive.save(checked.id, output)
        warn(f"Wrote {output}")
    finish(all(claim.support_status == "supported" for claim in checked.claims))


@click.command()
@click.argument("id", required=False)
@click.option("--superseded", is_flag=True, help="List the answers whose evidence no longer holds.")
@click.option("--prov", is_flag=True, help="Print the trace as PROV-O in JSON-LD.")
@common_options
def trace(id: str | None, superseded: bool, prov: bool, as_json: bool) -> None:
    """Show what a record rests on, and what rests on it.

    \b
      recorder trace ans_3f9a --prov > answer.jsonld
      recorder trace --superseded

    With --superseded, the exit status is 1 if there are any.
    """
    if superseded == bool(id) or (superseded and prov):
        raise click.UsageError("Give either an ID or --superseded.")
    archive = open_archive()
    if id is None:
        overtaken = archive.superseded()
        if as_json:
            print_json(overtaken)
        else:
            for answer in overtaken:
                say(f"{answer.claim_id or answer.answer_id}  {answer.text}", "stale")
                describe.details(f"{answer.url}  {answer.reason}")
        if not overtaken:
            warn("No answer rests on superseded evidence.")
        finish(not overtaken)
    elif prov:
        click.echo(json.dumps(archive.prov(id), indent=None if as_json else 2))
    elif as_json:
        print_json(archive.trace(id))
    else:
        describe.trace(archive.trace(id))
