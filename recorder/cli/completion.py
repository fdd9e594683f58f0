"""Completes IDs, names and paths in the shell. Click does the commands and options."""

import shlex
from collections.abc import Callable
from contextlib import closing
from functools import partial

import click
from click.shell_completion import CompletionItem
from click.types import StringParamType

from recorder.model.errors import RecorderError

Completer = Callable[[click.Context, str], list[CompletionItem]]
_MOST = 100
# By the name of a parameter, the kind of stored name that it takes.
_STORED = {
    "capture": "capture",
    "capture_id": "capture",
    "ids": "capture",
    "old": "capture",
    "new": "capture",
    "pages": "capture",
    "id": "entry",
    "passage": "passage",
    "passage_ids": "passage",
    "fact_ids": "pending fact",
    "field": "field",
    "names": "source",
    "case": "case",
    "site": "host",
}
_PATHS = {
    "archive",
    "output",
    "file",
    "path",
    "answer",
    "lists",
    "feed",
    "policies",
    "ca_file",
    "trust",
    "head",
    "timestamp_roots",
}


class _CompletedText(StringParamType):
    def __init__(self, complete: Completer) -> None:
        self._complete = complete

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        return self._complete(ctx, incomplete)


def _stored(kind: str, ctx: click.Context, typed: str) -> list[CompletionItem]:
    from recorder.archive import Archive
    from recorder.store.dataset import open_store
    from recorder.store.queries.completion import names_starting_with

    try:
        with closing(open_store(Archive(ctx.meta.get("archive")).path)) as store:
            names = names_starting_with(store.index, kind, typed, _MOST)
    except RecorderError:
        return []
    # The shell inserts a completion without quoting it, and a captured page chooses its own links.
    return [CompletionItem(name) for name in names if shlex.quote(name) == name]


def _profiles(_: click.Context, typed: str) -> list[CompletionItem]:
    from recorder.capture.profiles import available

    return [CompletionItem(name) for name in available() if name.startswith(typed)]


def _paths(_: click.Context, typed: str) -> list[CompletionItem]:
    return [CompletionItem(typed, type="file")]


def add_completion(command: click.Command) -> None:
    """Gives each text parameter of a command and its subcommands the completion that its name calls for."""
    for parameter in command.params:
        if parameter.type is not click.STRING:
            continue
        if parameter.name in _STORED:
            parameter.type = _CompletedText(partial(_stored, _STORED[parameter.name]))
        elif parameter.name in _PATHS:
            parameter.type = _CompletedText(_paths)
        elif parameter.name == "profile":
            parameter.type = _CompletedText(_profiles)
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            add_completion(subcommand)
