"""Other people's replay tools, run from .tools (see scripts/setup-replay-tools)."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress

from helpers import ROOT
from loopback import Reply, Site, html
from playwright.sync_api import Error

TOOLS = ROOT / ".tools"


@contextmanager
def pywb(bundle, folder):
    """Gives the address of a captured URL in pywb."""
    tools = TOOLS / "pywb/bin"
    for arguments in (["init", "c"], ["add", "--unpack-wacz", "c", bundle]):
        subprocess.run([tools / "wb-manager", *arguments], cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [tools / "wayback", "-b", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield lambda url: f"http://127.0.0.1:{port}/c/{url}"
        finally:
            server.terminate()


def _ranged(data):
    def reply(request):
        first, _, last = (request.headers["Range"] or "bytes=0-").removeprefix("bytes=").partition("-")
        start = int(first) if first else max(len(data) - int(last), 0)
        end = min(int(last) + 1, len(data)) if first and last else len(data)
        headers = {"Accept-Ranges": "bytes", "Content-Range": f"bytes {start}-{end - 1}/{len(data)}"}
        return Reply(data[start:end], "application/zip", 206 if request.headers["Range"] else 200, headers)

    return reply


@contextmanager
def replay_web_page(bundle, _folder):
    with Site() as host:
        host.add(_ranged(bundle.read_bytes()), "/bundle.wacz")
        for name, path in (("ui.js", "/ui.js"), ("sw.js", "/replay/sw.js")):
            host.add(Reply((TOOLS / "replaywebpage" / name).read_bytes(), "text/javascript"), path)
        # The player may ask for this page before its service worker is there to answer.
        host.add("<script>setTimeout(() => location.reload(), 200)</script>", "/replay/")
        player = (
            '<script src="/ui.js"></script>'
            '<replay-web-page source="/bundle.wacz" url="{}" embed="replayonly" style="display:block;'
            'height:700px"></replay-web-page>'
        )
        yield lambda url: host.add(html(player.format(url)))


def replayed_text(page, address, wanted):
    """The text of the frame that shows `wanted`, or of the innermost one if none does in time."""
    page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
    page.goto(address)
    deadline, texts = time.monotonic() + 20, [""]
    while time.monotonic() < deadline and not any(wanted in text for text in texts):
        page.wait_for_timeout(200)
        with suppress(Error):  # a frame was being replaced
            texts = [frame.evaluate("document.body?.innerText ?? ''") for frame in page.frames]
    return next((text for text in texts if wanted in text), texts[-1])
