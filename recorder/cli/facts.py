"""Commands for facts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from recorder.cli import describe
from recorder.cli.shared import (
    common_options,
    finish,
    open_archive,
    print_json,
    print_result,
    say,
    suggest,
    warn,
)

if TYPE_CHECKING:
    from recorder.model.facts import FactVersion


def _conditions(_ctx: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    conditions = {}
    for condition in given:
        name, _, value = condition.rpartition("=")
        conditions[name or "audience"] = value
    if len(conditions) < len(given):
        raise click.BadParameter("give each condition once.")
    return conditions


conditions_option = click.option(
    "--for",
    "conditions",
    multiple=True,
    metavar="[NAME=]VALUE",
    callback=_conditions,
    help="A condition, as in jurisdiction=wales. Without a name, the audience.",
)


def _print(versions: list[FactVersion], as_json: bool) -> None:
    if as_json:
        print_json(versions)
        return
    for version in versions:
        say(f"{version.fact_id}  {describe.fact_change(version)}", version.state)
        if not version.reviews:
            describe.details(*version.reasons)
        if version.statement:
            describe.details(f'"{version.statement}"')
        describe.details("  ".join(filter(None, (version.url, version.section, version.passage_id))))
        for review in version.reviews:
            decided = f"{review.decision.capitalize()} {describe.when(review.created_at)}"
            describe.details(f"{decided} by {review.reviewer}: {review.reason}")


@click.group()
def fact() -> None:
    """Get, propose and review facts. They are defined in the registry; see `source import`."""


@fact.command("get")
@click.argument("field")
@conditions_option
@click.option("--at", metavar="DATE", help="As of that time, or the end of that day.")
@click.option("--refresh", is_flag=True, help="Check its sources first, unless it is fresh.")
@common_options
def _get(field: str, conditions: dict[str, str], at: str | None, refresh: bool, as_json: bool) -> None:
    """Print the accepted value, with its citation. The exit status is 1 unless it is fresh.

    \b
      recorder fact get annual_fee --for self-employed
    """
    served = open_archive().fact(field, conditions, at, refresh)
    if as_json:
        print_json(served)
    else:
        applies = "".join(f", {name} {value}" for name, value in served.conditions.items())
        say(f"{served.field}{applies}: {served.value or 'no value'}", served.status)
        describe.details(*served.reasons)
        if served.statement:
            describe.details(f'"{served.statement}"')
        describe.details("  ".join(filter(None, (served.agency, *served.official_links, served.section))))
        if served.verified_at:
            verified = describe.when(served.verified_at)
            describe.details(f"Last verified {verified}; {served.fact_id} from {served.capture_id}")
    finish(served.status == "fresh")


@fact.command("list")
@click.argument("field", required=False)
@common_options
def _list(field: str | None, as_json: bool) -> None:
    """List the fact families, or every version of one field.

    \b
      recorder fact list annual_fee
    """
    archive = open_archive()
    if field:
        _print(archive.fact_versions(field), as_json)
        return
    families = archive.families()
    for family in families:
        about = family.settings
        line = (
            f"{about.field}  {about.type}, {about.consequence} consequence, fresh for "
            f"{about.freshness_window}"
        )
        print_result(family, f"{line}  {about.description or ''}".rstrip(), as_json)
    if not families:
        warn(
            "No facts are defined. Put [[fact]] tables in a registry, and run: "
            f"{suggest('source', 'import', 'FILE')}"
        )


@fact.command("propose")
@click.argument("field")
@click.argument("value", required=False)
@click.option(
    "--passage",
    "passage_ids",
    multiple=True,
    metavar="ID",
    help="The passage or chunk that states it; then any for its conditions.",
)
@conditions_option
@click.option("--model", metavar="NAME", help="Instead, have this model of the llm library propose values.")
@click.option("--capture", "capture_id", metavar="ID|URL", help="The page that the model reads.")
@common_options
def _propose(
    field: str,
    value: str | None,
    passage_ids: tuple[str, ...],
    conditions: dict[str, str],
    model: str | None,
    capture_id: str | None,
    as_json: bool,
) -> None:
    """Put a value forward for review. The exit status is 1 if validation rejects it.

    \b
      recorder fact propose annual_fee "240 euros" --passage psg_3f9a21c0 --for adult
      recorder fact propose annual_fee --model NAME --capture https://example.org/fees
    """
    if model and capture_id and not (value or passage_ids or conditions):
        versions = open_archive().propose_facts_with(model, field, capture_id)
    elif value and not (model or capture_id):
        versions = [open_archive().propose_fact(field, value, passage_ids, conditions)]
    else:
        raise click.UsageError("Give either a value with --passage, or --model with --capture.")
    _print(versions, as_json)
    if not versions:
        warn("The model proposed nothing.")
    finish(bool(versions) and all(version.state != "rejected" for version in versions))


@fact.command("review")
@click.argument("fact_ids", nargs=-1, metavar="[FACT]...")
@click.option("--accept/--reject", default=None)
@click.option("--reason", help="Why. It is stored with the review.")
@click.option("--reviewer", metavar="NAME", help="Who. Default: $RECORDER_ACTOR, else your user name.")
@common_options
def _review(
    fact_ids: tuple[str, ...], accept: bool | None, reason: str | None, reviewer: str | None, as_json: bool
) -> None:
    """List what awaits review, or accept or reject it.

    \b
      recorder fact review
      recorder fact review fct_3f9a --accept --reason "Matches the circular"
    """
    archive = open_archive()
    if fact_ids and accept is not None and reason:
        for fact_id in fact_ids:
            _print([archive.review_fact(fact_id, accept, reason, reviewer)], as_json)
    elif fact_ids or accept is not None or reason:
        raise click.UsageError("A review needs a fact's ID, --accept or --reject, and --reason.")
    else:
        queue = archive.fact_versions(pending=True)
        _print(queue, as_json)
        hint = suggest("fact", "review", "FACT", "--accept", "--reason", "WHY")
        warn(f"Next: {hint}" if queue else "Nothing awaits review.")
