"""The options, error handling and printing that all commands share."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from recorder.model.errors import QuoteError, RecorderError

if TYPE_CHECKING:
    from pydantic import BaseModel

    from recorder.archive import Archive

Command = TypeVar("Command", bound=Callable[..., Any])
NEGATIVE, COULD_NOT_RUN, INTERRUPTED = 1, 2, 130
# Titles and texts come from pages, so their control characters must not reach the terminal.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_GOOD_STATES = ("complete", "exact", "moved", "intact", "first", "unchanged")
_DOUBTFUL_STATES = ("partial", "ambiguous", "unchecked", "erased")


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if hasattr(stream, "reconfigure"):
                stream.reconfigure(encoding="utf-8", errors="replace")
        try:
            if any(re.search("[\ud800-\udfff]", argument) for argument in ctx.args):
                raise click.UsageError("An argument holds bytes that are not valid text.")
            return super().invoke(ctx)
        except RecorderError as error:
            warn(f"Error: {error}")
            ctx.exit(NEGATIVE if isinstance(error, QuoteError) else COULD_NOT_RUN)
        except KeyboardInterrupt:
            warn("Interrupted. Everything reported so far is stored.")
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            raise
        except OSError as error:
            warn(f"Error: {error}")
            ctx.exit(COULD_NOT_RUN)


def _remember(ctx: click.Context, option: click.Parameter, value: str | None) -> None:
    if value is not None:
        ctx.meta[str(option.name)] = value


archive_option = click.option(
    "--archive",
    metavar="FOLDER",
    expose_value=False,
    callback=_remember,
    help="The archive folder. Default: $RECORDER_ARCHIVE, else ./captures.",
)
cluster_option = click.option(
    "--cluster",
    metavar="ADDRESS",
    expose_value=False,
    callback=_remember,
    help="Capture on the workers of this Dask scheduler, such as tls://scheduler:8786.",
)


def _all(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def common_options(command: Command) -> Command:
    return _all(archive_option, click.option("--json", "as_json", is_flag=True, help="Print JSON."))(command)


def selection_options(command: Command) -> Command:
    return _all(
        click.option("--url", metavar="PATTERN", help="Only these URLs; * stands for any characters."),
        click.option("--site", metavar="HOST", help="Only this host and its subdomains."),
        click.option("--since", metavar="DATE", help="Only captures from this day or time on (UTC)."),
        click.option("--until", metavar="DATE", help="Only captures up to and including this day or time."),
        click.option("--case", metavar="LABEL", help="Only captures with this case label."),
    )(command)


def open_archive() -> Archive:
    from recorder.archive import Archive

    ctx = click.get_current_context()
    if "cluster" in ctx.meta:
        import logging

        logging.disable()  # Dask logs the tracebacks of faults that are also reported as errors
    return ctx.with_resource(Archive(ctx.meta.get("archive"), ctx.meta.get("cluster")))


def safe(text: object) -> str:
    return _CONTROL.sub("\ufffd", str(text))


def _colour(state: str) -> str:
    if state in _GOOD_STATES:
        return "green"
    return "yellow" if state in _DOUBTFUL_STATES else "red"


def line_of(text: object = "", state: str | None = None) -> str:
    """The text, made safe to print, after a coloured word for the state if there is one."""
    label = click.style(f"{state:<9} ", fg=_colour(state), bold=True) if state else ""
    return label + safe(text)


def say(text: object = "", state: str | None = None) -> None:
    click.echo(line_of(text, state))


def warn(text: object) -> None:
    click.echo(safe(text), err=True)


def print_json(models: BaseModel | Iterable[BaseModel]) -> None:
    """Prints each model as one line of JSON."""
    for model in [models] if hasattr(models, "model_dump_json") else models:
        click.echo(model.model_dump_json())


def print_result(model: BaseModel, line: str, as_json: bool) -> None:
    """Prints the model as JSON, or else the line that describes it."""
    if as_json:
        print_json(model)
    else:
        say(line)


def suggest(*arguments: str) -> str:
    """A command to try next, on the same archive."""
    import shlex

    words = ["recorder", *arguments]
    if folder := click.get_current_context().meta.get("archive"):
        words += ["--archive", os.fspath(folder)]
    return shlex.join(words)


def finish(is_good: bool) -> None:
    if not is_good:
        click.get_current_context().exit(NEGATIVE)


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
