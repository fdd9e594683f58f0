"""Commands that watch sources for changes."""

import time
from typing import Any

import click

from recorder.cli import describe
from recorder.cli.shared import (
    cluster_option,
    common_options,
    count,
    finish,
    open_archive,
    print_json,
    print_result,
    say,
    suggest,
    warn,
)
from recorder.model.errors import StorageError

_WATCH_SECONDS = 30


@click.group()
def source() -> None:
    """Keep the registry of sources that `recrawl` watches."""


@source.command("add")
@click.argument("name")
@click.argument("urls", nargs=-1, required=True, metavar="URL...")
@click.option(
    "--allowed-host",
    "allowed_hosts",
    multiple=True,
    help="Where redirects may lead. Default: the URLs' hosts.",
)
@click.option("--organisation")
@click.option("--owner", help="Who answers for this source.")
@click.option("--preferred-format", help="html, pdf, json, csv or plain.")
@click.option("--tier", help="primary, secondary or other (the default).")
@click.option("--authority-rank", type=int, help="1 is the highest.")
@click.option("--audience")
@click.option("--jurisdiction")
@click.option("--update-pattern", help="hourly, daily (the default), weekly, monthly, or a span like 6h.")
@click.option("--consequence", help="Of a wrong answer: low, medium or high (the default).")
@click.option("--profile", metavar="NAME|FILE")
@click.option("--render/--no-render", default=None, help="Without rendering, only the raw fetch is watched.")
@click.option("--include", metavar="CSS", help="Compare only this region.")
@click.option("--ignore", metavar="CSS", help="Leave this region out.")
@click.option("--linked-documents", metavar="CSS", help="Watch the files behind these links with the page.")
@click.option("--case", metavar="NAME", help="The case that its captures belong to.")
@click.option("--notes")
@common_options
def _add(name: str, urls: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Register a source, or replace the one of that name.

    \b
      recorder source add permits https://example.org/permits --tier primary
    """
    added = open_archive().add_source(name, urls, **settings)
    print_result(added, f"Registered {name}.\nNext: {suggest('recrawl')}", as_json)


@source.command("list")
@click.option("--retired", is_flag=True, help="Also those no longer watched.")
@common_options
def _list(retired: bool, as_json: bool) -> None:
    """List the sources."""
    if not (found := open_archive().sources(retired)):
        warn(f"No sources yet. Try: {suggest('source', 'add', 'NAME', 'URL')}")
    for registered in found:
        about = registered.settings
        mark = ", retired" if registered.retired else ""
        line = f"{about.name}  {about.tier}, {about.update_pattern}{mark}  {' '.join(about.urls)}"
        print_result(registered, line, as_json)


@source.command("import")
@click.argument("file")
@common_options
def _import(file: str, as_json: bool) -> None:
    """Register the sources and facts in a TOML file, or the sources in a CSV or workbook: all, or none.

    \b
      recorder source import registry.toml
    """
    found = open_archive().import_sources(file)
    if as_json:
        print_json(found)
        return
    facts = sum(entry.kind == "family" for entry in found)
    counts = count(len(found) - facts, "source")
    if facts:
        counts += f" and {count(facts, 'fact')}"
    say(f"Registered {counts}.\nNext: {suggest('recrawl')}")


@source.command("retire")
@click.argument("name")
@common_options
def _retire(name: str, as_json: bool) -> None:
    """Stop watching a source. Its evidence stays.

    \b
      recorder source retire permits
    """
    retired = open_archive().retire_source(name)
    print_result(retired, f"Retired {retired.settings.name}.", as_json)


@click.command()
@click.argument("names", nargs=-1, metavar="[SOURCE]...")
@click.option("--force", is_flag=True, help="Also check what is not yet due.")
@click.option("--watch", is_flag=True, help="Keep running, and check each URL when it is due.")
@click.option("--feed", metavar="FILE", help="Write the alerts as an Atom feed.")
@cluster_option
@common_options
def recrawl(names: tuple[str, ...], force: bool, watch: bool, feed: str | None, as_json: bool) -> None:
    """Check the sources that are due, and report what changed.

    \b
      recorder recrawl
      recorder recrawl permits --force

    The exit status is 1 if anything changed or could not be checked.
    """
    archive = open_archive()
    while True:
        try:
            reports = archive.recrawl(names, force, feed=feed)
        except StorageError as error:
            if not watch:
                raise
            warn(f"Error: {error}")
            reports = []
        for report in reports:
            if as_json:
                print_json(report)
            else:
                describe.check(report)
        if undelivered := archive.deliver_alerts():
            warn(f"{count(undelivered, 'alert')} could not be delivered, and will be tried again.")
        if not watch:
            break
        force = False
        time.sleep(_WATCH_SECONDS)
    if not reports and not as_json:
        say(
            "Nothing is due."
            if archive.sources()
            else f"No sources yet. Try: {suggest('source', 'add', 'NAME', 'URL')}"
        )
    if not as_json and any(fact.review_state == "pending" for report in reports for fact in report.facts):
        say(f"Next: {suggest('fact', 'review')}")
    finish(not undelivered and all(report.result not in ("changed", "could_not_check") for report in reports))


@click.command()
@click.argument("old")
@click.argument("new", required=False)
@click.option(
    "--output", "-o", metavar="FILE.html", help="Also write the changes and marked screenshots as HTML."
)
@common_options
def diff(old: str, new: str | None, output: str | None, as_json: bool) -> None:
    """Compare two captures, or a URL's last two.

    \b
      recorder diff https://example.org --output changes.html
      recorder diff cap_71c2 cap_e04b

    The exit status is 1 if the content changed or could not be compared.
    """
    result = open_archive().diff(old, new, output)
    if as_json:
        print_json(result)
    else:
        describe.diff(result)
    finish(result.content_changed is False)
