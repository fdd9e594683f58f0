"""`capture --interactive`, in a real window. The pages' scripts stand in for the person's hands."""

import json
import shutil
import subprocess
import sys
import time

import pytest
from helpers import BIN, everything_in, run, text_of
from loopback import Reply, Site, html, redirect

PASSWORD, SESSION = "plum tree seven", "Tok3n9876543210"
needs_window = pytest.mark.skipif(
    not (shutil.which("xvfb-run") and shutil.which("chromium")),
    reason="needs Xvfb and a browser with windows",
)
LOGIN = """<p>Only on the way.</p><form method=post action=/enter>
<input name=who value=QuietName><input id=a name=a type=password></form>
<script>onload = () => setTimeout(() => {
  a.focus();
  for (const word of ["plum ", "tree ", "seven"]) document.execCommand("insertText", false, word);
  a.form.submit();
}, 3000)</script>"""
GUARDED = """
import sys
from pathlib import Path
from recorder.capture.browser.window import Window
from recorder.capture.http.guard import Network, Zone
from recorder.capture.pool.engine import Engine
from recorder.capture.request import requests_for

browse = Window.browse

async def click_first(window):
    await window._tab.page.click("a")
    await browse(window)

Window.browse = click_first

async def resolve(host):
    return ["127.0.0.1" if host == "public.localhost" else "127.0.0.2"]

engine = Engine(Network(resolve, lambda address: Zone.PUBLIC if address == "127.0.0.1" else Zone.PRIVATE))
(request,) = requests_for([sys.argv[1]], ("rendered_dom",), None, {"open_sections": False}, None)
print(engine.capture_interactively(request, Path(sys.argv[2]).exists).entry.model_dump_json())
"""


def wait_for(site, path, process):
    while not site.requests(path) and process.poll() is None:
        time.sleep(0.05)


@needs_window
@pytest.mark.browser
def test_the_page_reached_is_recorded_without_the_way_there(site, archive):
    style = '<link rel="stylesheet" href="/site.css">'
    site.add(Reply("p { color: navy }", "text/css", headers={"Cache-Control": "max-age=600"}), "/site.css")
    start = site.add(html(LOGIN, style), "/login")
    site.add(redirect("/policy", 303, **{"Set-Cookie": f"s={SESSION}; HttpOnly"}), "/enter")
    echo = f'<script>const echoed = ["{PASSWORD}", "{SESSION}"]; onload = () => fetch("/arrived")</script>'
    site.add(Reply("ok", "text/plain"), "/arrived")
    end = site.add(html(f"<p>The fee is 85 pounds.</p>{echo}", style), "/policy")
    options = ["--interactive", start, "--quote", "85 pounds", "--archive", archive.path]
    with subprocess.Popen(
        ["xvfb-run", "-a", BIN / "recorder", "capture", *options], stdin=subprocess.PIPE
    ) as process:
        wait_for(site, "/arrived", process)
        process.communicate(b"\n", timeout=90)
    capture = archive.get(end)
    assert (capture.outcome, capture.reasons, process.returncode) == ("complete", (), 0)
    assert (capture.requested_url, capture.url, capture.logged_in) == (start, end, True)
    assert [step.detail.split()[-1] for step in capture.actions if step.action == "navigate"] == [start, end]
    assert "85 pounds" in text_of(archive, capture) and archive.verify().ok
    stored = everything_in(archive.path)
    assert b"color: navy" in stored
    for private in (PASSWORD, PASSWORD.replace(" ", "+"), SESSION, "QuietName", "Only on the way"):
        assert private.encode() not in stored


@needs_window
@pytest.mark.browser
def test_the_guard_holds_in_every_tab(site, tmp_path):
    with Site("127.0.0.2") as inner:
        secret = f"http://inner.localhost:{inner.port}/"
        script = f"fetch('{secret}data').catch(() => setTimeout(fetch, 1500, '/tried'))"
        link = f'<a href="{secret}tab" target=_blank onclick="{script}">Public.</a>'
        url = site.add(html(link)).replace("127.0.0.1", "public.localhost")
        command = ["xvfb-run", "-a", sys.executable, "-c", GUARDED, url, tmp_path / "done"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            wait_for(site, "/tried", process)
            (tmp_path / "done").touch()
            capture = json.loads(process.communicate(timeout=90)[0])
        assert inner.log == [] and "inner.localhost" in capture["refusals"][0]
    assert capture["logged_in"] is None
    assert capture["outcome"] == "partial" and "other tabs" in capture["reasons"][0]


def test_what_cannot_go_with_a_window_is_refused(site, archive):
    for options in (["--depth", "1"], ["--mode", "http_fetch"], ["--consent", "decline"]):
        result = run("capture", "--interactive", site.origin, *options, "--archive", archive.path, input="")
        assert result.returncode == 2 and "interactive" in result.stderr.splitlines()[-1]
