"""Commands that visit pages."""

from __future__ import annotations

import os
import re
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

import click

from recorder.cli import describe
from recorder.cli.shared import (
    COULD_NOT_RUN,
    common_options,
    count,
    finish,
    open_archive,
    print_json,
    say,
    suggest,
    warn,
)
from recorder.model.errors import InputError, QuoteError

if TYPE_CHECKING:
    from recorder.archive import Archive
    from recorder.model.evidence import Capture
    from recorder.model.passage import QuotedCapture


def _viewport(_context: click.Context, _option: click.Parameter, value: str | None) -> dict[str, int] | None:
    if value is None:
        return None
    if not (sides := re.fullmatch(r"\s*(\d+)\s*[xX×,]\s*(\d+)\s*", value)):
        raise click.BadParameter("write it as WIDTHxHEIGHT, such as 1280x720")
    return {"width": int(sides[1]), "height": int(sides[2])}


@click.command()
@click.argument("urls", nargs=-1, metavar="URL...")
@click.option(
    "--from", "source", metavar="FILE", help="Read URLs from a file, one to a line; - is standard input."
)
@click.option(
    "--mode",
    "modes",
    multiple=True,
    type=click.Choice(["http_fetch", "rendered_dom", "screenshot"]),
    help="Repeatable. Default: all three.",
)
@click.option(
    "--profile", metavar="NAME|FILE", help="Default: desktop. The options below override its fields."
)
@click.option(
    "--quote", "quotes", multiple=True, metavar="TEXT", help="Cite these words in each capture. Repeatable."
)
@click.option("--case", metavar="LABEL", help="A label to select these captures by later.")
@click.option(
    "--wait-until",
    type=click.Choice(["domcontentloaded", "load", "networkidle", "settled"]),
    help="When to record the DOM. Default: settled.",
)
@click.option("--wait-for-selector", metavar="CSS", help="Also wait until this element shows.")
@click.option("--wait-for-text", metavar="TEXT", help="Also wait until this text shows.")
@click.option("--viewport", metavar="WxH", callback=_viewport, help="The window's size.")
@click.option("--scale", type=float, help="Picture pixels for each CSS pixel.")
@click.option("--locale", help="Such as fr-FR.")
@click.option("--timezone", help="Such as Europe/Paris.")
@click.option("--user-agent", help="For every mode.")
@click.option("--javascript/--no-javascript", default=None, help="Whether the browser runs scripts.")
@click.option(
    "--consent", type=click.Choice(["leave", "decline", "hide"]), help="What to do with a consent banner."
)
@click.option("--open-sections", is_flag=True, default=None, help="Open collapsed sections.")
@click.option("--print-pdf", is_flag=True, default=None, help="Also keep the page as printed to PDF.")
@click.option("--ca-file", metavar="FILE", help="Also trust the CA certificates in this PEM file.")
@click.option("--timeout", type=float, metavar="SECONDS", help="The time limit for each page. Default: 30.")
@common_options
def capture(
    urls: tuple[str, ...],
    source: str | None,
    modes: tuple[str, ...],
    profile: str | None,
    quotes: tuple[str, ...],
    case: str | None,
    timeout: float | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Capture pages: raw fetch, rendered DOM and screenshot.

    \b
      recorder capture https://example.org --quote "Example Domain"
      recorder capture --from urls.txt --profile mobile --case audit-7
    """
    addresses, bad_lines = list(urls), list[str]()
    if source:
        from recorder.capture.lists import read_urls

        listed, bad_lines = read_urls(source)
        addresses += listed
        for problem in bad_lines:
            warn(f"Skipped {problem}")
    if not addresses:
        raise InputError("There is no URL to capture. Name one, or a list with --from FILE.")
    settings = {name: value for name, value in settings.items() if value is not None}
    settings |= {} if timeout is None else {"limits": {"seconds": timeout}}
    archive, outcomes, unquoted = open_archive(), Counter[str](), 0
    with _progress(len(addresses)) as reporting:
        for _, result in archive.capture_each(addresses, modes, profile, case, **settings):
            quoted = _quoted(archive, result, quotes) if quotes else None
            outcomes[result.outcome] += 1
            unquoted += len(quoted.quote_errors) if quoted else 0
            with reporting():
                _report(result, quoted, as_json, brief=len(addresses) > 1)
    if not as_json:
        totals = ", ".join(f"{number} {outcome}" for outcome, number in outcomes.most_common())
        say(f"\nStored {count(len(addresses), 'capture')} in {archive.path} ({totals}).")
        if result.evidence:
            short = result.capture_id[:12]
            ideas = [("text", short), ("cite", short, "some words"), ("verify",), ("browse",)]
            say("Next: " + "\n      ".join(suggest(*idea) for idea in ideas))
    if bad_lines:
        click.get_current_context().exit(COULD_NOT_RUN)
    finish(outcomes.keys() == {"complete"} and not unquoted)


def _quoted(archive: Archive, result: Capture, quotes: tuple[str, ...]) -> QuotedCapture:
    from recorder.model.passage import QuotedCapture

    passages, errors = [], []
    for quote in quotes:
        try:
            passages.append(archive.cite(result.capture_id, quote))
        except (QuoteError, InputError) as error:
            errors.append(f"{quote!r}: {error}")
    return QuotedCapture(**dict(result), passages=tuple(passages), quote_errors=tuple(errors))


def _report(result: Capture, quoted: QuotedCapture | None, as_json: bool, brief: bool) -> None:
    if as_json:
        print_json(quoted or result)
    else:
        describe.capture(result, brief)
        for passage in quoted.passages if quoted else ():
            describe.standing(passage)
    for error in quoted.quote_errors if quoted else ():
        warn(error)


@contextmanager
def _progress(total: int) -> Iterator[Callable[[], AbstractContextManager[object]]]:
    """Gives a context to print each result in, which then advances the bar."""
    if total == 1 or not sys.stderr.isatty():
        yield nullcontext
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False
    ) as bar:
        task = bar.add_task("Capturing", total=total)

        @contextmanager
        def reporting() -> Iterator[None]:
            bar.stop()
            yield
            bar.advance(task)
            bar.start()

        yield reporting


@click.command()
@common_options
def profiles(as_json: bool) -> None:
    """List the capture profiles."""
    found = open_archive().profiles()
    if as_json:
        print_json(found)
        return
    from recorder.model.home import user_folder

    for each in found:
        say(
            f"{each.name:<14} {each.viewport.width}x{each.viewport.height:<5} {each.locale:<7} "
            f"{each.description}"
        )
    say(f"\nAdd your own as NAME.toml in ./profiles or {user_folder() / 'profiles'}")


@click.command()
@click.argument("profile")
@click.argument("url")
def login(profile: str, url: str) -> None:
    """Log in to a site in a window, and keep the login for a profile.

    \b
      recorder login intranet https://portal.example.org/login
      recorder capture --profile intranet https://portal.example.org/policy
    """
    done = threading.Event()

    def wait_for_enter() -> None:
        if os.read(sys.stdin.fileno(), 1000):
            done.set()

    warn("Log in in the window that opens. Then press Enter here, or close the window.")
    threading.Thread(target=wait_for_enter, daemon=True).start()
    saved = open_archive().login(profile, url, done.is_set)
    say(f"Saved the login to {saved}, readable by you alone. Delete that file to forget it.")
    say(f"Next: {suggest('capture', '--profile', profile, 'URL')}")
