"""Commands that serve the archive, to a web browser or to an agent."""

import signal
from pathlib import Path

import click

from recorder.cli.shared import archive_option, open_archive, warn
from recorder.model.errors import InputError


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False))
@click.option("--port", type=click.IntRange(0, 65535), default=8001, show_default=True)
@click.option("--open", "opens", is_flag=True, help="Open it in your browser.")
@archive_option
def browse(file: str | None, port: int, opens: bool) -> None:
    """Read the evidence and work on it in your browser, on this machine only.

    \b
      recorder browse --open
      recorder browse case.db
      recorder browse evidence.wacz

    The address holds a token, which keeps other users out. $RECORDER_TOKEN sets a fixed one.
    """
    from recorder.web.server import serve

    def announce(address: str) -> None:
        warn(f"Browse the evidence at {address} (Ctrl-C stops).")

    launch = click.launch if opens else None
    if file and file.lower().endswith((".wacz", ".warc.gz", ".warc")):
        from recorder.importing.viewing import as_archive

        # Ending as on Ctrl-C removes the unpacked copy.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with as_archive(Path(file)) as (folder, opened):
            for remark in (*opened.losses, *(f"Skipped {reason}" for reason in opened.skipped)):
                warn(remark)
            if opened.signer:
                warn(f"{file} is intact, and signed by {opened.signer}.")
            serve(folder, port, announce, launch, may_act=False)
    else:
        serve(Path(file) if file else open_archive().path, port, announce, launch)


@click.command()
@click.option(
    "--allow",
    multiple=True,
    type=click.Choice(["private", "login", "review", "sources", "export"], case_sensitive=False),
    help="Let the agent reach non-public addresses, use logins, review facts, register sources, or export.",
)
@archive_option
def mcp(allow: tuple[str, ...]) -> None:
    """Serve the archive to an agent, as an MCP server on standard input and output.

    \b
      recorder mcp --archive ~/evidence
    """
    from importlib.util import find_spec

    if find_spec("mcp") is None:
        raise InputError("The MCP server needs: pip install 'evidence-recorder[mcp]'")
    from recorder.mcp.server import serve

    serve(click.get_current_context().meta.get("archive"), frozenset(allow))
