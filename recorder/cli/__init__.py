"""The `recorder` command: parse, call the facade, print."""

import click

from recorder.cli import (
    answering,
    auditing,
    capturing,
    erasing,
    facts,
    keys,
    quoting,
    reading,
    serving,
    team,
    watching,
)
from recorder.cli.completion import add_completion
from recorder.cli.shared import Commands, archive_option
from recorder.cli.start_up import tune_process
from recorder.model.version import VERSION

_SECTIONS = {
    "Capture": "capture profiles login",
    "Read": "list show text search dates browse",
    "Quote": "cite reattach history",
    "Watch": "source recrawl diff inbox acknowledge",
    "Ground answers": "fact ask confirm check trace mcp",
    "Audit": "verify export checker import head timestamp key",
    "Keep cases": "note label hold erase",
    "Maintain": "reindex reextract",
}


class _Sectioned(Commands):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                rows = [
                    (name.ljust(11), self.commands[name].get_short_help_str(200)) for name in names.split()
                ]
                formatter.write_dl(rows)


@click.group(
    cls=_Sectioned, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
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
    tune_process()


_MODULES = (answering, auditing, capturing, erasing, facts, keys, quoting, reading, serving, team, watching)
for module in _MODULES:
    for name, command in vars(module).items():
        if isinstance(command, click.Command) and not name.startswith("_"):
            main.add_command(command)
add_completion(main)
