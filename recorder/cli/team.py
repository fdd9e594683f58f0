"""Commands that record what a person has decided."""

import click

from recorder.cli.shared import (
    common_options,
    count,
    finish,
    line_of,
    open_archive,
    print_json,
    print_result,
    say,
    suggest,
)


@click.command()
@common_options
def inbox(as_json: bool) -> None:
    """List what needs a person: changes, lost quotes, facts, stale answers, sources and damage.

    \b
      recorder inbox
      recorder acknowledge chk_3f9a --note "Tariff sheet updated"

    Exit status 1 if there is anything.
    """
    items = open_archive().inbox()
    if as_json:
        print_json(items)
    elif not items:
        say("Nothing needs attention.")
    else:
        printed = []
        for item in items:
            since = f"{item.since:%Y-%m-%d %H:%M} UTC" if item.since else None
            lines = [
                "  ".join(filter(None, (item.id, since, item.url))),
                item.summary,
                *(item.details or "").splitlines(),
            ]
            printed.append(line_of(" ".join(item.title.split())[:200], item.kind.replace("_", " ").ljust(14)))
            printed.append(line_of("".join(f"  {line}\n" for line in lines)))
        click.echo("\n".join(printed))  # at once, since there may be thousands
        say(f"{count(len(items), 'item')}. Next: {suggest('acknowledge', 'ID', '--note', 'TEXT')}")
    finish(not items)


@click.command()
@click.argument("subjects", nargs=-1, required=True, metavar="ID...")
@click.option("--note", metavar="TEXT", help="What you found or decided. It is stored with the record.")
@common_options
def acknowledge(subjects: tuple[str, ...], note: str | None, as_json: bool) -> None:
    """Sign off items of the inbox.

    \b
      recorder acknowledge chk_3f9a psg_71c2 --note "Tariff sheet updated"
      recorder acknowledge dmg_3f9a --note "No backup has this commit"

    It silences these occurrences only, and makes no quote hold and no fact fresh.
    Once damage is accepted, verdicts are given again. A lost commit may have held
    a rejection, so look over the facts afterwards.
    """
    archive = open_archive()
    for subject in subjects:
        record = archive.acknowledge(subject, note)
        if as_json:
            print_json(record)
        else:
            say(f"Acknowledged as {record.id}: {record.description}")


@click.command()
@click.argument("id")
@click.argument("text")
@common_options
def note(id: str, text: str, as_json: bool) -> None:
    """Add a signed note to a capture, a passage or a change.

    \b
      recorder note cap_71c2 "Compare circular 12"
    """
    record = open_archive().note(id, text)
    print_result(record, f"Noted on {record.subject_id} as {record.id}.", as_json)


@click.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--case", required=True, metavar="NAME", help="The case that they join.")
@common_options
def label(ids: tuple[str, ...], case: str, as_json: bool) -> None:
    """Put captures in a case. A capture can be in several.

    \b
      recorder label cap_71c2 cap_e04b --case audit-7
    """
    labels = open_archive().label(ids, case)
    if as_json:
        print_json(labels)
    else:
        say(f"Added {count(len(labels), 'capture')} to {case}." if labels else f"Already in {case}.")


@click.command()
@click.argument("case")
@click.option("--reason", required=True, metavar="TEXT", help="Why. It is stored with the record.")
@click.option("--release", is_flag=True, help="End the hold.")
@common_options
def hold(case: str, reason: str, release: bool, as_json: bool) -> None:
    """Protect a case from erasure until it is released.

    \b
      recorder hold audit-7 --reason "Pending appeal"
      recorder hold audit-7 --reason "Appeal ended" --release
    """
    record = open_archive().hold(case, reason, release)
    print_result(record, f"{'Released' if release else 'Holding'} {case} ({record.id}).", as_json)
