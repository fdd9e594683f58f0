"""The `recorder` command: parse, call the facade, print."""

import gc

import click

from recorder.cli import answering, auditing, capturing, facts, quoting, reading, watching
from recorder.cli.shared import Commands, archive_option
from recorder.model.version import VERSION


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@archive_option
@click.version_option(VERSION, prog_name="recorder")
def main() -> None:
    """Record what a web page said and showed, quote it, and let a stranger check it.

    \b
      recorder capture https://example.org --quote "Example Domain"
      recorder verify
      recorder export --output evidence.wacz

    Exit status: 0 good, 1 a negative result, 2 could not run.
    """
    # Imports and snapshots make many objects and few cycles.
    gc.set_threshold(50_000)


for module in (capturing, reading, quoting, auditing, watching, facts, answering):
    for name, command in vars(module).items():
        if isinstance(command, click.Command) and not name.startswith("_"):
            main.add_command(command)
