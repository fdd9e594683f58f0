"""Commands that visit pages."""

from __future__ import annotations

import os
import re
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from recorder.cli import batches, describe
from recorder.cli.shared import (
    COULD_NOT_RUN,
    cluster_option,
    common_options,
    finish,
    open_archive,
    print_json,
    say,
    suggest,
    warn,
)
from recorder.model.errors import InputError, RecorderError

if TYPE_CHECKING:
    from recorder.archive import Archive
    from recorder.model.evidence import Capture

_BATCH_OPTIONS = frozenset("lists depth scope exclude max_pages ignore_robots delay resume output".split())


def _viewport(_context: click.Context, _option: click.Parameter, value: str | None) -> dict[str, int] | None:
    if value is None:
        return None
    if not (sides := re.fullmatch(r"\s*(\d+)\s*[xX×,]\s*(\d+)\s*", value)):
        raise click.BadParameter("write it as WIDTHxHEIGHT, such as 1280x720")
    return {"width": int(sides[1]), "height": int(sides[2])}


@click.command()
@click.argument("urls", nargs=-1, metavar="URL...")
@click.option(
    "--from",
    "lists",
    multiple=True,
    metavar="FILE|URL",
    help="A list of URLs, a CSV file, a workbook or a sitemap; - is standard input. Repeatable.",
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
@click.option(
    "--open-sections/--no-open-sections",
    default=None,
    help="Read every section, tab, slide and row (the default), or only the view as loaded.",
)
@click.option(
    "--interactive", is_flag=True, help="Log in and browse in a window, and record when you say so."
)
@click.option("--print-pdf", is_flag=True, default=None, help="Also keep the page as printed to PDF.")
@click.option("--ca-file", metavar="FILE", help="Also trust the CA certificates in this PEM file.")
@click.option(
    "--timeout",
    type=float,
    metavar="SECONDS",
    help="The time limit for loading each page. Default: 30. Opening its sections may take 4 times that.",
)
@click.option("--depth", type=int, metavar="N", help="Also follow links, up to N away. Default: 0.")
@click.option(
    "--scope",
    type=click.Choice(["host", "path", "domain"]),
    help="Follow links on the same host (the default), under the same path, or also to subdomains.",
)
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Leave out such links. Repeatable.")
@click.option("--max-pages", type=int, metavar="N", help="Default: all that are listed, and 1,000 more.")
@click.option("--ignore-robots", is_flag=True, default=None, help="Do not read robots.txt.")
@click.option("--pages-per-host", type=int, metavar="N", help="How many at once. Default: 8.")
@click.option(
    "--delay", type=float, metavar="SECONDS", help="Take a host's pages one by one, this far apart."
)
@click.option("--resume", is_flag=True, default=None, help="Go on where the same command was interrupted.")
@click.option("--resume-batch", metavar="ID", help="Go on with this batch, not the latest.")
@click.option("--summary", "output", metavar="FILE", help="Write the batch's whole summary as JSON.")
@cluster_option
@common_options
def capture(
    urls: tuple[str, ...],
    timeout: float | None,
    pages_per_host: int | None,
    resume_batch: str | None,
    interactive: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Capture pages: raw fetch, rendered DOM and screenshot.

    \b
      recorder capture https://example.org --quote "Example Domain"
      recorder capture --from urls.csv --profile mobile --case audit-7
      recorder capture --from https://example.org/sitemap.xml --resume
      recorder capture https://example.org/permits --depth 2 --scope path
    """
    limits = _given({"seconds": timeout, "pages_per_host": pages_per_host})
    options = _given(options | {"limits": limits, "resume": resume_batch or options["resume"]})
    if not urls and "lists" not in options:
        raise InputError("There is no URL to capture. Name one, or a list with --from FILE.")
    archive = open_archive()
    is_batch = len(urls) > 1 or not _BATCH_OPTIONS.isdisjoint(options)
    if interactive and (is_batch or "modes" in options):
        raise InputError("--interactive takes one URL, and neither --mode nor the options of a batch.")
    if is_batch:
        _capture_batch(archive, urls, as_json, options)
        return
    if interactive:
        warn("Go to what matters in the window's first tab. Then press Enter here to record it.")
        result = archive.capture_interactively(urls[0], _enter_pressed(), **options)
    else:
        result = archive.capture(urls[0], **options)
    _report(result, as_json, brief=False)
    if not as_json:
        say(f"\n{batches.stored([result.outcome], archive.path)}")
        _suggest_next([result.capture_id] if result.evidence else [])
    finish(result.outcome == "complete" and not getattr(result, "quote_errors", ()))


def _enter_pressed() -> Callable[[], bool]:
    pressed = threading.Event()

    def wait() -> None:
        if os.read(sys.stdin.fileno(), 1000):
            pressed.set()

    threading.Thread(target=wait, daemon=True).start()
    return pressed.is_set


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, (), {})}


def _capture_batch(archive: Archive, urls: tuple[str, ...], as_json: bool, options: dict[str, Any]) -> None:
    bar, has_begun = batches.Bar(), False

    def report(result: Capture) -> None:
        nonlocal has_begun
        has_begun = True
        bar.hide()
        _report(result, as_json, brief=True)

    try:
        summary = archive.capture_batch(
            urls, on_capture=report, on_progress=bar.show, on_note=warn, **options
        )
    except (KeyboardInterrupt, RecorderError):
        bar.hide()
        if has_begun and not as_json:
            say("\nTo go on from here, run the same command with --resume.")
        raise
    finally:
        bar.hide()
    lines = "\n".join(batches.summary_lines(summary, archive.path))
    if as_json:  # standard output then holds one line for each URL, and nothing else
        warn(lines)
    else:
        say(f"\n{lines}")
        _suggest_next([page.capture_id for page in summary.pages if page.final_url])
    if summary.problems:
        click.get_current_context().exit(COULD_NOT_RUN)
    finish(summary.is_complete and not summary.quote_errors)


def _suggest_next(capture_ids: list[str]) -> None:
    if capture_ids:
        short = capture_ids[-1][:12]
        ideas = [("text", short), ("cite", short, "some words"), ("verify",), ("browse",)]
        say("Next: " + "\n      ".join(suggest(*idea) for idea in ideas))


def _report(result: Capture, as_json: bool, brief: bool) -> None:
    if as_json:
        print_json(result)
    else:
        describe.capture(result, brief)
        for passage in getattr(result, "passages", ()):
            describe.anchoring(passage)
    for error in getattr(result, "quote_errors", ()):
        warn(error)


@click.command()
@common_options
def profiles(as_json: bool) -> None:
    """List the capture profiles."""
    found = open_archive().profiles()
    if as_json:
        print_json(found)
        return
    from recorder.model.home import user_folder

    for profile in found:
        say(
            f"{profile.name:<14} {profile.viewport.width}x{profile.viewport.height:<5} {profile.locale:<7} "
            f"{profile.description}"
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
    warn("Log in in the window that opens. Then press Enter here, or close the window.")
    saved = open_archive().login(profile, url, _enter_pressed())
    say(f"Saved the login to {saved}, readable by you alone. Delete that file to forget it.")
    say(f"Next: {suggest('capture', '--profile', profile, 'URL')}")
