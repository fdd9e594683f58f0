"""Captures, cites, verifies and exports a page: `demo.py [URL]`. Without a URL it serves the sample site."""

import shlex
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from recorder import Archive, RecorderError

OUTPUT = Path("captures/demo")
SAMPLE_QUOTE = "the annual mooring fee is 310 euros"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def serve_sample() -> ThreadingHTTPServer:
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(QuietHandler, directory=Path(__file__).with_name("site"))
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def recorder(*arguments: str) -> None:
    print(f"\n$ recorder {shlex.join(arguments)}", flush=True)
    if status := subprocess.run([sys.executable, "-m", "recorder", *arguments], check=False).returncode:
        sys.exit(status)


def main(url: str) -> None:
    quote = None if url else SAMPLE_QUOTE
    url = url or f"http://127.0.0.1:{serve_sample().server_port}/"
    recorder("capture", url)
    OUTPUT.mkdir(parents=True, exist_ok=True)
    with Archive() as archive:
        capture_id = archive.get(url).capture_id
        try:
            # On the user's own page, the first substantial piece of its content stands in for a quote.
            main_text = set(archive.text_view(capture_id, main=True).spans)
            chunks = [chunk for chunk in archive.chunks(capture_id) if (chunk.start, chunk.end) in main_text]
            chunk = max(chunks or archive.chunks(capture_id), key=lambda chunk: min(len(chunk.text), 60))
            recorder("cite", *([capture_id, quote] if quote else [chunk.chunk_id]))
        except (RecorderError, ValueError):
            print("\nThis page has no text to quote.")
    recorder("verify")
    for name in ("evidence.wacz", "report.html"):
        recorder("export", capture_id, "--output", str(OUTPUT / name), "--force")
    recorder("verify", str(OUTPUT / "evidence.wacz"))
    print(f"\nOpen {OUTPUT / 'report.html'} to see the evidence.")
    print("To run `recorder` yourself, first: source .venv/bin/activate")


if __name__ == "__main__":
    main("".join(sys.argv[1:2]))
