"""Completes IDs, names and paths in the shell. Click does the commands and options."""

import shlex
from collections.abc import Callable

import click
from click.shell_completion import CompletionItem

from recorder.model.errors import RecorderError

Completer = Callable[[click.Context, click.Parameter, str], list[CompletionItem]]
_MOST = 100
_CAPTURES = "SELECT capture_id AS name FROM captures UNION ALL SELECT url FROM captures"
_STORED = {
    **dict.fromkeys(("capture", "capture_id", "ids", "old", "new", "pages"), _CAPTURES),
    "id": "SELECT id AS name FROM entries UNION ALL SELECT url FROM captures",
    **dict.fromkeys(("passage", "passage_ids"), "SELECT passage_id AS name FROM passages"),
    "fact_ids": "SELECT fact_id AS name FROM facts_awaiting_review",
    "field": "SELECT field AS name FROM families",
    "names": "SELECT name FROM current_sources",
    "case": "SELECT case_label AS name FROM captures",
    "site": "SELECT host AS name FROM captures",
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


def _stored(sql: str) -> Completer:
    def complete(ctx: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
        from recorder.archive import Archive

        query = (
            f"SELECT DISTINCT name FROM ({sql}) WHERE name >= ?1 AND name < ?1 || char(1114111) LIMIT {_MOST}"
        )
        try:
            with Archive(ctx.meta.get("archive")) as archive:
                names = archive._catalogue.ids(query, typed)
        except RecorderError:
            return []
        # A shell puts what it is given on the command line as it is, and a page chooses its own links.
        return [CompletionItem(name) for name in names if shlex.quote(name) == name]

    return complete


def _profiles(_: click.Context, __: click.Parameter, typed: str) -> list[CompletionItem]:
    from recorder.capture.profiles import available

    return [CompletionItem(name) for name in available() if name.startswith(typed)]


def _paths(_: click.Context, __: click.Parameter, typed: str) -> list[CompletionItem]:
    return [CompletionItem(typed, type="file")]


def add_completion(command: click.Command) -> None:
    """A parameter's name says what it takes, in every command."""
    for parameter in command.params:
        name = parameter.name or ""
        if name in _STORED:
            parameter._custom_shell_complete = _stored(_STORED[name])
        elif name in (*_PATHS, "profile"):
            parameter._custom_shell_complete = _paths if name in _PATHS else _profiles
    for each in command.commands.values() if isinstance(command, click.Group) else ():
        add_completion(each)
