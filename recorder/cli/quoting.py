"""Commands about passages."""

from datetime import timedelta

import click

from recorder.cli import describe
from recorder.cli.shared import common_options, count, finish, open_archive, print_json, say, suggest


@click.command()
@click.argument("capture")
@click.argument("quote", required=False)
@click.option("--prefix", help="Words just before the quote, to tell repeats apart.")
@click.option("--suffix", help="Words just after it.")
@click.option("--occurrence", type=int, metavar="N", help="Which of the repeats is meant, from 1.")
@click.option("--selector", metavar="CSS", help="Cite this element, or look for the quote only inside it.")
@common_options
def cite(
    capture: str,
    quote: str | None,
    prefix: str | None,
    suffix: str | None,
    occurrence: int | None,
    selector: str | None,
    as_json: bool,
) -> None:
    """Pin a quote in a capture's raw text, rendered text and screenshot.

    CAPTURE is a capture's ID or URL. With a chunk's ID in its place, QUOTE may be left out.
    A passage's ID alone cites its words afresh, in the context that they have now.

    \b
      recorder cite https://example.org "Example Domain"
      recorder cite https://example.org --selector h1
    """
    passage = open_archive().cite(capture, quote, prefix, suffix, selector, occurrence)
    if as_json:
        print_json(passage)
        return
    describe.anchoring(passage)
    if any(attachment.boxes for attachment in passage.attachments.values()):
        say(f"\nNext: {suggest('show', passage.passage_id[:12], '--output', 'proof.png')}")


@click.command()
@click.argument("passage")
@click.argument("capture", required=False)
@common_options
def reattach(passage: str, capture: str | None, as_json: bool) -> None:
    """Check whether a passage holds in a capture, by default its page's latest.

    \b
      recorder reattach psg_3f9a
      recorder reattach psg_3f9a cap_71c2
    """
    result = open_archive().reattach(passage, capture)
    if as_json:
        print_json(result)
    else:
        describe.anchoring(result)
        describe.details(f"Checked against {result.capture_id}.")
        if result.state == "context_changed" and not capture:
            say(f"\nIf the words still mean the same: {suggest('cite', result.passage_id[:12])}")
    finish(result.holds)


@click.command()
@click.argument("passage")
@common_options
def history(passage: str, as_json: bool) -> None:
    """Show when a passage was seen to hold, and the gaps between looks.

    \b
      recorder history psg_3f9a
    """
    result = open_archive().history(passage)
    if as_json:
        print_json(result)
        return
    say(f'"{result.exact}"')
    for look in result.looks:
        gap = ""
        if look.gap_seconds is not None:
            gap = f"  after {timedelta(seconds=round(look.gap_seconds))} unobserved"
        say(f"{describe.when(look.captured_at)}  {look.capture_id}{gap}", look.state or "unchecked")
    if result.first_held and result.last_held:
        say(f"First seen to hold {describe.when(result.first_held)}, last {describe.when(result.last_held)}.")


@click.command()
@common_options
def reextract(as_json: bool) -> None:
    """Read older evidence again, after an upgrade or after installing the ocr extra."""
    done = open_archive().reextract()
    if as_json:
        print_json(done)
    else:
        say(f"Added {count(len(done), 'text')}. Earlier texts and their offsets are unchanged.")
