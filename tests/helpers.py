"""What several test files need."""

import gzip
import io
import json
import os
import re
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from xml.sax.saxutils import escape

import httpx
import warm_command
from loopback import Reply
from PIL import Image
from warcio.archiveiterator import ArchiveIterator

from recorder.text.html.markup import extract_html
from recorder.text.page import PageText

Image.MAX_IMAGE_PIXELS = None
ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
FEE = "The permit costs 85 pounds"
CYAN = (0, 255, 255)
BLOCK = '<div style="width:200px;height:100px;background:#0ff"></div>'
FETCH = ["http_fetch"]


def run(*arguments, env=None, **options):
    """The command in a process of its own. With `env` or options, Python too starts afresh."""
    environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
    command = [BIN / "recorder", *map(str, arguments)]
    if env or options:
        result = subprocess.run(
            command, capture_output=True, text=True, env=environment, timeout=120, **options
        )
    else:
        result = warm_command.run(command, environment, timeout=120)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def in_own_thread(function, *arguments):
    """For calls that start an event loop. After a test with `page`, the main thread already has one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function, *arguments).result()


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def page_of(markup):
    extracted = extract_html(markup)
    return PageText(extracted.text, extracted.blocks)


def text_of(archive, capture, mode="rendered_dom"):
    return archive.text(capture.evidence[mode].evidence_id)


def picture_of(archive, capture):
    return Image.open(io.BytesIO(archive.content(capture.evidence["screenshot"].evidence_id))).convert("RGB")


def pixels(image, colour=CYAN):
    return sum(count for count, each in image.getcolors(1 << 24) if each == colour)


def spacer(height):
    return f'<div style="height:{height}px"></div>'


def commit_files(folder):
    return sorted(Path(folder).rglob("*.warc.gz"))


def records(*files):
    """As an independent reader sees them: each record's WARC headers, HTTP headers and payload."""
    for file in files:
        with Path(file).open("rb") as stream:
            for record in ArchiveIterator(stream):
                yield record.rec_headers, record.http_headers, record.raw_stream.read()


def stored_bodies(folder):
    return {body for head, _, body in records(*commit_files(folder)) if head["WARC-Type"] == "response"}


def everything_in(folder):
    """All the bytes under a folder, with WARC files and the bodies in them decompressed."""
    found = b"".join(file.read_bytes() for file in Path(folder).rglob("*") if file.is_file())
    for file in commit_files(folder):
        found += gzip.decompress(file.read_bytes())
        found += b"".join(gzip.decompress(body) for *_, body in records(file) if body.startswith(b"\x1f\x8b"))
    return found


def openssl(*arguments, cwd):
    return subprocess.run(["openssl", *arguments], cwd=cwd, check=True, capture_output=True)


def make_authority(folder, name, extensions):
    """A root `ca.pem`, and `NAME.pem` with `NAME.key` signed by it."""
    new_key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes")
    root = ("-subj", f"/CN=Test root for {name}", "-addext", "keyUsage=critical,keyCertSign")
    openssl("req", "-x509", *new_key, *root, "-keyout", "ca.key", "-out", "ca.pem", cwd=folder)
    openssl("req", *new_key, "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", "request", cwd=folder)
    (folder / "extensions").write_text(extensions)
    signing = ("-CA", "ca.pem", "-CAkey", "ca.key", "-extfile", "extensions")
    openssl("x509", "-req", "-in", "request", *signing, "-out", f"{name}.pem", cwd=folder)
    return folder / f"{name}.pem", folder / f"{name}.key"


def timestamp_authority(folder, site):
    """OpenSSL's own. Gives its URL, its root's file, and the function that answers its requests."""
    make_authority(folder, "clock", "extendedKeyUsage=critical,timeStamping")
    (folder / "serial").write_text("01")
    options = (
        "serial=serial signer_cert=clock.pem signer_key=clock.key signer_digest=sha256 "
        "default_policy=1.2.3.4 digests=sha256 ess_cert_id_alg=sha256"
    )
    (folder / "config").write_text("\n".join(["[tsa]", "default_tsa=clock", "[clock]", *options.split()]))

    def answer(request):
        (folder / "query").write_bytes(request.body)
        reply = openssl("ts", "-reply", "-config", "config", "-queryfile", "query", cwd=folder)
        return Reply(reply.stdout, "application/timestamp-reply")

    return site.add(answer), folder / "ca.pem", answer


def make_pdf(*pages):
    """A PDF whose pages each hold the given lines of text, as (y, words)."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for n, lines in enumerate(pages):
        stream = "\n".join(f"BT /F 12 Tf 72 {y} Td ({words}) Tj ET" for y, words in lines)
        resources = "/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R{resources}/Contents {5 + 2 * n} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def sitemap(*urls, root="urlset", item="url"):
    items = "".join(f"<{item}><loc>{escape(url)}</loc></{item}>\n" for url in urls)
    return f'<?xml version="1.0"?>\n<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n{items}</{root}>'


@contextmanager
def serving(*command):
    with subprocess.Popen(
        [*map(str, command), "--port", "0"], stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
    ) as server:
        try:
            found = (re.search(r"(http://127[\d.:]+)/?(?:\?token=(\S+))?", line) for line in server.stderr)
            origin, token = next(filter(None, found)).groups()
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            with httpx.Client(base_url=origin, headers=headers) as client:
                yield client
        finally:
            server.terminate()


def foreign_warc(file, url, page, date):
    """Another tool's unsigned record of a page."""
    block = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{page}".encode()
    head = (
        f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Record-ID: <{uuid.uuid4().urn}>\r\n"
        f"WARC-Date: {date:%Y-%m-%dT%H:%M:%S.%fZ}\r\nWARC-Target-URI: {url}\r\n"
        f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    file.write_bytes(head.encode() + block + b"\r\n\r\n")
    return file
