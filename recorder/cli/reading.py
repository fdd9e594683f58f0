"""Commands that read the archive."""

import json
from datetime import timedelta
from typing import Any

import click

from recorder.cli import describe
from recorder.cli.shared import (
    common_options,
    open_archive,
    print_json,
    print_result,
    say,
    selection_options,
    suggest,
    warn,
)


@click.command("list")
@selection_options
@click.option("--limit", type=click.IntRange(1), help="Only the newest so many.")
@common_options
def list_captures(as_json: bool, **selection: Any) -> None:
    """List captures, newest first.

    \b
      recorder list --site example.org --since 2027-01-01
    """
    archive = open_archive()
    found = archive.list(**selection)
    if as_json:
        print_json(found)
        return
    for capture in found:
        line = f"{capture.capture_id}  {describe.when(capture.captured_at)}  {capture.url}"
        mark = "  (imported)" if capture.imported_from else ""
        say(f"{line}  {capture.title or ''}{mark}", capture.outcome)
    if not found:
        warn(f"No captures found in {archive.path}. Try: {suggest('capture', 'URL')}")


@click.command()
@click.argument("id")
@click.option(
    "--output",
    "-o",
    metavar="FILE",
    help="Write an evidence's content, a passage's proof picture, or an answer.",
)
@click.option("--annotation", is_flag=True, help="Print a passage as a W3C Web Annotation.")
@click.option("--link", is_flag=True, help="Print a link that scrolls to a passage on the live page.")
@click.option(
    "--at", metavar="DATE", help="For a URL: the version on record at that time, or at the end of that day."
)
@common_options
def show(id: str, output: str | None, annotation: bool, link: bool, at: str | None, as_json: bool) -> None:
    """Show any record, by ID or URL, or write its content to a file.

    \b
      recorder show https://example.org
      recorder show psg_3f9a --output proof.png
    """
    from recorder.model.evidence import Capture, Evidence
    from recorder.model.passage import Anchoring, Passage
    from recorder.model.watch import Check

    archive = open_archive()
    if at and (then := archive.as_of(id, at)):
        id = then.capture.capture_id
        if as_json and not output:
            print_json(then)
            return
        age = timedelta(seconds=round(then.last_look_age_seconds))
        say(f"On record at {describe.when(then.at)}; the last look was then {age} old.")
    if output:
        saved = archive.save(id, output)
        warn(f"Wrote {output}\nSHA-256 of {saved.description}: {saved.sha256}")
    if annotation:
        click.echo(json.dumps(archive.annotation(id), indent=None if as_json else 2))
    elif link:
        say(json.dumps(archive.link(id)) if as_json else archive.link(id))
    elif output and not as_json:
        return
    elif isinstance(found := archive.get(id), Evidence):
        file = archive.file_hash(found.evidence_id)
        record = found.model_dump(mode="json") | {"file": file.model_dump()}
        click.echo(json.dumps(record, indent=None if as_json else 2))
    elif as_json:
        print_json(found)
    elif isinstance(found, Capture):
        describe.capture(found)
        case = f", case {', '.join(cases)}" if (cases := archive.cases(found.id)) else ""
        describe.details(f"Captured {describe.when(found.started_at)} by {found.actor}{case}")
        for evidence in found.all_evidence():
            file = archive.file_hash(evidence.evidence_id)
            describe.details(f"SHA-256 of {file.description} ({evidence.evidence_id}): {file.sha256}")
    elif isinstance(found, Anchoring):
        describe.anchoring(found)
    else:
        say(found.model_dump_json(indent=2))
    if not as_json and not (annotation or link) and isinstance(found, Capture | Passage | Check):
        for note in archive.notes(found.id):
            describe.details(f"Note by {note.actor}, {describe.when(note.created_at)}: {note.text}")


@click.command()
@click.argument("id")
@click.option("--main", is_flag=True, help="Leave out menus, footers and banners.")
@click.option("--markdown", is_flag=True, help="Write headings, lists, tables and links as Markdown.")
@click.option("--chunks", is_flag=True, help="List the text's chunks with their IDs and locators.")
@common_options
def text(id: str, main: bool, markdown: bool, chunks: bool, as_json: bool) -> None:
    """Print the text of an evidence, or a capture's rendered text.

    \b
      recorder text https://example.org --main --markdown
      recorder text cap_71c2 --chunks
    """
    archive = open_archive()
    view = archive.text_view(id, main, markdown)
    if view.note:
        warn(f"Note: {view.note}.")
    if not chunks:
        if as_json:
            print_json(view)
        else:
            click.echo(view.text)
        return
    spans = set(view.spans)
    for chunk in archive.chunks(id):
        if (chunk.start, chunk.end) in spans:
            print_result(chunk, f"{chunk.chunk_id}  {chunk.locator}\n  {chunk.text}", as_json)


@click.command()
@click.argument("words", nargs=-1, required=True)
@selection_options
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True)
@click.option("--offset", type=click.IntRange(0), default=0, help="Pass over this many hits.")
@click.option("--current", is_flag=True, help="Only the current versions of registered sources.")
@common_options
def search(words: tuple[str, ...], as_json: bool, **selection: Any) -> None:
    """Find the chunks of text that match keywords or a question, best first.

    \b
      recorder search annual fee --site example.org --since 2027-01-01
      recorder search "What is the annual mooring fee?"
    """
    found = open_archive().search_page(" ".join(words), **selection)
    if as_json:
        print_json(found.hits)
    else:
        for hit in found.hits:
            lacks = f"Without: {', '.join(hit.missing_words)}" if hit.missing_words else None
            say(f"{hit.chunk_id}  {describe.when(hit.captured_at)}  {hit.url}")
            say(
                "\n".join(f"  {line}" for line in (hit.warning, str(hit.locator), hit.snippet, lacks) if line)
            )
    more = f" For the next, add --offset {found.next_offset}." if found.next_offset else ""
    if not found.total:
        warn("Nothing found.")
    elif more or not as_json:
        warn(found.describe(selection["offset"]) + more)
