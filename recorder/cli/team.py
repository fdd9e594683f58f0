"""Commands that record what a person has decided."""

import click

from recorder.cli.shared import common_options, open_archive, print_json, say


@click.command()
@click.argument("subjects", nargs=-1, required=True, metavar="ID...")
@click.option("--note", metavar="TEXT", help="What you found or decided. It is stored with the record.")
@common_options
def acknowledge(subjects: tuple[str, ...], note: str | None, as_json: bool) -> None:
    """Accept damage that cannot be repaired, so that verdicts are given again.

    \b
      recorder acknowledge dmg_3f9a --note "No backup has this commit"

    A lost commit may have held a rejection, so look over the facts afterwards.
    """
    archive = open_archive()
    for subject in subjects:
        record = archive.acknowledge(subject, note)
        if as_json:
            print_json(record)
        else:
            say(f"Acknowledged as {record.id}: {record.description}")
