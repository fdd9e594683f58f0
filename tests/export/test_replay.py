"""Bundles in other people's tools, with the captured site stopped."""

import gzip
import json
import subprocess

import pytest
from loopback import Reply, Site, html
from replayers import TOOLS, pywb, replay_web_page, replayed_text

from recorder import Archive, verify
from recorder.export.cdxj import surt

pytestmark = pytest.mark.skipif(not TOOLS.is_dir(), reason="run scripts/setup-replay-tools first")
LIBRARY = "window.show = (text) => document.body.append(text);" + "// padding\n" * 100


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    with Site() as site, Archive(folder / "archive") as archive:
        site.add(
            Reply(gzip.compress(LIBRARY.encode()), "text/javascript", headers={"Content-Encoding": "gzip"}),
            "/lib.js",
        )
        site.add(Reply("Fetched words." + " " * 700, "text/plain"), "/data")
        site.add(lambda request: Reply(f"Posted {json.loads(request.body)['id']}.", "text/plain"), "/query")
        start = (
            "<script src=/lib.js></script><script>"
            "const text=r=>r.text(),ask=id=>fetch('/query',{method:'POST',"
            "headers:{'Content-Type':'application/json'},body:JSON.stringify({id})}).then(text);"
        )
        pages = {
            "Fetched words.": site.add(
                f"{start}fetch('/data?b=1&a=2&_='+Date.now()).then(text).then(show)</script>"
            ),
            "Posted one.Posted two.": site.add(
                f"{start}ask('one').then(show).then(()=>ask('two')).then(show)</script>"
            ),
            "Has a state.": site.add("<details><summary>Has a state.</summary>Folded.</details>"),
            "For browsers.": site.add(
                lambda r: html(
                    "For browsers." if "Chrome" in r.headers["User-Agent"] else "For other clients."
                )
            ),
        }
        archive.capture(
            site.add("<script src=/lib.js></script>")
        )  # left out, but it holds the library's original
        archive.capture(pages["Fetched words."])  # and this one the data's, under another time
        archive.capture_many(pages.values(), case="replay")
        archive.export(output=folder / "bundle.wacz", case="replay")
        assert archive.verify().ok and verify(folder / "bundle.wacz").ok
    return folder / "bundle.wacz", pages


@pytest.mark.browser
def test_wacz_validate_accepts_it(bundle):
    result = subprocess.run(
        [TOOLS / "wacz/bin/wacz", "validate", "-f", bundle[0]], capture_output=True, text=True
    )
    assert (result.returncode, "Validation succeeded" in result.stdout) == (0, True)


@pytest.mark.browser
@pytest.mark.parametrize("replayer", [pywb, replay_web_page])
def test_replay_shows_what_the_browser_got(bundle, replayer, page, tmp_path):
    with replayer(bundle[0], tmp_path) as address_of:
        for words, url in bundle[1].items():
            assert replayed_text(page, address_of(url), words).strip() == words


def test_index_keys_are_pywb_s():
    urls = [
        "http://127.0.0.1:8400/a/B/?z=1&a=%2F&a",
        "https://www2.example.org/caf%C3%A9//x%20y?q=a+b",
        "https://xn--bcher-kva.example:8443",
        "http://example.org/?",
        "urn:dom:https://Example.org/a?b=1&a=2",
    ]
    code = "import surt, sys; print(*map(surt.surt, sys.argv[1:]))"
    theirs = subprocess.run(
        [TOOLS / "pywb/bin/python", "-c", code, *urls], capture_output=True, text=True, check=True
    )
    assert list(map(surt, urls)) == theirs.stdout.split()
