"""Commands that check the archive, or move evidence in and out."""

import json
from pathlib import Path
from typing import Any

import click

from recorder.cli import describe
from recorder.cli.shared import (
    common_options,
    count,
    finish,
    open_archive,
    print_json,
    say,
    selection_options,
    suggest,
    warn,
)
from recorder.cli.verification import describe_verification
from recorder.files.sizes import size
from recorder.model.errors import InputError


@click.command()
@click.argument("path", required=False)
@click.option(
    "--trust",
    multiple=True,
    metavar="KEY",
    help="Require these signers: a fingerprint or a public key file. Repeatable.",
)
@click.option(
    "--head", metavar="SEAL", help="Require a seal kept elsewhere: its digest, or a file holding it."
)
@click.option(
    "--timestamp-root",
    "timestamp_roots",
    multiple=True,
    metavar="FILE",
    help="Require timestamps that lead to this root certificate.",
)
@common_options
def verify(path: str | None, as_json: bool, **requirements: Any) -> None:
    """Check an archive folder, .warc, .warc.gz or .wacz, and list every fault.

    \b
      recorder verify
      recorder verify evidence.wacz --trust sender.pem
    """
    from recorder.verification import verify as verifier
    from recorder.verification.workers import forking

    archive = open_archive()
    # Someone else's folder is only read. In the user's own, damage is noted for the other commands.
    is_own = path is None or Path(path).resolve() == archive.path.resolve()
    with forking():
        result = archive.verify(**requirements) if is_own else verifier.verify(str(path), **requirements)
    if as_json:
        print_json(result)
    else:
        describe_verification(result)
    finish(result.ok)


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option(
    "--output",
    "-o",
    required=True,
    metavar="FILE",
    help="Ends in .wacz, .warc.gz, .html, .pdf, .db, .csv or .jsonl.",
)
@selection_options
@click.option("--authority", metavar="URL", help="Have this RFC 3161 authority timestamp the export.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@common_options
def export(as_json: bool, **options: Any) -> None:
    """Write chosen captures, or all, as a signed bundle, a report or a listing.

    \b
      recorder export --case audit-7 --output evidence.wacz
      recorder export https://example.org --output report.pdf
    """
    archive = open_archive()
    result = archive.export(**options)
    for loss in result.losses:
        warn(f"The export may be incomplete, and says so. {loss}")
    if not result.recorded:
        warn(f"The export could not be recorded in {archive.path}, which is read-only.")
    if as_json:
        print_json(result)
        return
    say(f"Wrote {count(len(result.capture_ids), 'capture')} to {options['output']} ({size(result.size)}).")
    say(f"SHA-256: {result.sha256}")
    if result.format in ("wacz", "warc.gz"):
        say(
            "Give the recipient your key's fingerprint by another route. They can then run:\n  "
            f"recorder verify {result.file} --trust {result.key}\n"
            "Without Python, they can use the web page that `recorder checker` writes."
        )


@click.command()
@click.option("--output", "-o", default="bundle-checker.html", show_default=True, metavar="FILE")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@common_options
def checker(output: str, force: bool, as_json: bool) -> None:
    """Write the web page that checks a bundle offline, for a recipient without Python."""
    written = open_archive().checker(output, force)
    if as_json:
        print_json(written)
    else:
        say(f"Wrote {output}. Open it in a browser, and drop a bundle on it.\nSHA-256: {written.sha256}")


@click.command("import")
@click.argument("file")
@click.option("--case", metavar="LABEL", help="A label for the imported pages.")
@click.option(
    "--capture", metavar="ID", help="Attach annotations to this capture, not to their URLs' latest."
)
@click.option(
    "--trust",
    multiple=True,
    metavar="KEY",
    help="Require this signer: a fingerprint or a public key file. Repeatable.",
)
@common_options
def import_file(
    file: str, case: str | None, capture: str | None, trust: tuple[str, ...], as_json: bool
) -> None:
    """Bring in a bundle or another tool's pages (.wacz, .warc.gz, .warc), or annotations (.json, .jsonl).

    \b
      recorder import received.wacz --case audit-7
    """
    archive = open_archive()
    if file.lower().endswith((".json", ".jsonld", ".jsonl")):
        if trust:
            raise InputError("--trust does not apply to a file of annotations, which has no signature.")
        annotations = archive.import_annotations(file, capture)
        for imported in annotations:
            if as_json:
                print_json(imported)
            elif imported.passage:
                describe.anchoring(imported.passage)
            else:
                say(f"annotation {imported.annotation}: {imported.error}", "missing")
        finish(all(imported.passage for imported in annotations))
        return
    if capture:
        raise InputError("--capture applies only to a file of annotations.")
    result = archive.import_archive(file, case, trust)
    if as_json:
        print_json(result)
        return
    for reason in result.skipped:
        warn(f"Skipped {reason}")
    for loss in result.losses:
        warn(f"Its exporter says that it may be incomplete. {loss}")
    pages = len(result.capture_ids)
    others = f" and {count(result.entries - pages, 'other record')}" if result.entries > pages else ""
    say(f"Imported {count(pages, 'page')}{others} into {archive.path}.")
    if result.present:
        say(f"Here already: {count(result.present, 'record')}.")
    if result.signer:
        advice = "which you trust" if result.is_trusted else "which you have not named as trusted"
        say(f"Signed by {result.signer}, {advice}.")
    for key in result.first_signers:
        if key != result.signer:
            say(f"It says that some of it was first sealed by {key}.")
    say(f"Next: {suggest('list')}")


@click.command()
@common_options
def reindex(as_json: bool) -> None:
    """Rebuild index.db from the WARC files."""
    result = open_archive().reindex()
    if as_json:
        print_json(result)
    else:
        say(f"Indexed {count(result.captures, 'capture')} from {count(result.commits, 'commit')}.")
        for file in result.damaged:
            say(f"{file} was indexed only in part. Run: {suggest('verify')}", "damaged")
    finish(not result.damaged)


@click.command()
@common_options
def head(as_json: bool) -> None:
    """Print the last seal, to keep elsewhere for `verify --head`.

    \b
      recorder head > kept-seal.txt
    """
    seal = open_archive().head()
    say(json.dumps({"head": seal}) if as_json else seal)


@click.command()
@click.argument("authority")
@common_options
def timestamp(authority: str, as_json: bool) -> None:
    """Have the RFC 3161 authority at this URL timestamp the archive's last seal.

    \b
      recorder timestamp https://tsa.example.org/
    """
    stamp = open_archive().timestamp(authority)
    if as_json:
        print_json(stamp)
    else:
        say(f"Everything up to the seal {stamp.covers} existed by {describe.when(stamp.time)}.")
