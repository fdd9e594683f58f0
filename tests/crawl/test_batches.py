"""Batches: sitemaps, links, robots.txt, limits and resuming."""

import base64
import gzip
import json
import signal
import subprocess
import threading
from collections import Counter

import pytest
from helpers import BIN, FEE, FETCH, commit_files, everything_in, json_lines, run, sitemap
from loopback import Reply, Site, html, redirect

from recorder import Archive, InputError, StorageError, verify
from recorder.capture.http.guard import Network, Zone, zone_of
from recorder.capture.pool.engine import Engine
from recorder.crawl.scope import Scope

RAW = ("--mode", "http_fetch")
PUBLIC = "127.0.0.2"


@pytest.fixture
def site():
    with Site() as server:
        yield server


def links(*targets):
    return f"<p>{FEE}.</p>" + "".join(f'<a href="{target}">Next</a>' for target in targets)


def tree(site, size):
    """Each page links to two more, and home."""
    return [
        site.add(links("/0", *(f"/{k}" for k in (2 * n + 1, 2 * n + 2) if k < size)), f"/{n}")
        for n in range(size)
    ]


def index(*urls):
    return Reply(sitemap(*urls, root="sitemapindex", item="sitemap"), "application/xml")


def paths(items):
    return sorted("/" + item.url.split("/", 3)[3] for item in items)


def interrupt_after(count):
    seen = []

    def on_capture(capture):
        seen.append(capture)
        if len(seen) == count:
            raise KeyboardInterrupt

    return on_capture


def test_sitemap_index_with_a_loop_a_gzipped_child_and_a_missing_one(archive, site):
    pages = tree(site, 3)
    packed = site.add(Reply(gzip.compress(sitemap(*pages[:2]).encode()), "application/gzip"))
    plain = site.add(Reply("\n".join(pages[1:]), "text/plain"))
    top = site.add(index(packed, plain, f"{site.origin}/map.xml", f"{site.origin}/absent"), "/map.xml")
    summary = archive.capture_batch(modes=FETCH, lists=top)
    assert (paths(summary.pages), summary.is_complete) == (["/0", "/1", "/2"], False)
    assert summary.problems == (f"Cannot read {site.origin}/absent: HTTP 404.",)
    assert (len(archive.list()), len(site.requests("/map.xml"))) == (3, 1)
    deep = packed
    for _ in range(4):
        deep = site.add(index(deep))
    with pytest.raises(InputError, match="indexes deep"):
        archive.capture_batch(modes=FETCH, lists=deep)


@pytest.mark.parametrize("ignore_robots", [False, True])
def test_public_sitemap_or_page_never_steers_a_capture_inside(archive, site, ignore_robots):
    answers = {"inside.test": "127.0.0.1", "public.test": PUBLIC, "in.public.test": "127.0.0.1"}

    async def resolve(host):
        return [answers[host]]

    archive._engine = Engine(Network(resolve, lambda ip: Zone.PUBLIC if ip == PUBLIC else zone_of(ip)))
    options = {"modes": FETCH, "ignore_robots": ignore_robots}
    with Site(PUBLIC) as public:
        inside = [site.add(FEE, "/secret"), f"http://inside.test:{site.port}/secret"]
        child = public.add(Reply(sitemap(public.add(FEE, "/good"), *inside, public.add(redirect(inside[0])))))
        summary = archive.capture_batch(lists=public.add(index(child, f"{site.origin}/map.xml")), **options)
        assert paths(page for page in summary.pages if page.outcome == "complete") == ["/good"]
        assert "a public page may not reach" in summary.problems[0]
        assert len(summary.pages) + len(summary.skipped) == 4

        # The page's own name leads inside once its links have been stored, and the batch is then resumed.
        public.add(links(f"//public.test:{public.port}/next", f"//in.public.test:{public.port}/"), "/start")
        start, options = f"http://public.test:{public.port}/start", options | {"depth": 1, "scope": "domain"}
        with pytest.raises(KeyboardInterrupt):
            archive.capture_batch(start, on_capture=interrupt_after(1), **options)
        answers["public.test"] = "127.0.0.1"
        summary = archive.capture_batch(start, resume=True, **options)
        reasons = [page.reasons[0] for page in summary.pages[1:]] + [page.reason for page in summary.skipped]
        assert ["a public page may not reach" in reason for reason in reasons] == [True, True]
        assert site.log == []

        # An intranet address that redirects outside hands on none of its reach.
        moved = site.add(redirect(public.add(Reply(sitemap(*inside)))))
        assert not archive.capture_batch(lists=moved, **options).is_complete
        assert site.requests("/secret") == []


def test_links_are_followed_within_depth_scope_and_robots(archive, site):
    site.add(Reply("User-agent: *\nDisallow: /private\nCrawl-delay: 0.15", "text/plain"), "/robots.txt")
    with Site() as other:
        far = ("mailto:a@b.test", "javascript:void(0)", "http://[", other.add(FEE), "/a?password=hunter22")
        start = site.add(links("a#top", "a", "/moved", "/private/1", "/print?a=1", *far), "/start")
        site.add(html(links("b", "/start", "/landing"), '<base href="/deep/">'), "/a")
        site.add(redirect("/landing"), "/moved")
        site.add(FEE, "/landing")
        site.add(links("/too-deep"), "/deep/b")
        summary = archive.capture_batch(start, FETCH, depth=2, exclude="/print?")
        assert other.log == []
    by_url = {page.url.removeprefix(site.origin): page for page in summary.pages}
    assert {url: page.depth for url, page in by_url.items()} == {
        "/start": 0,
        "/a": 1,
        "/moved": 1,
        "/deep/b": 2,
    }
    assert by_url["/deep/b"].found_in == by_url["/a"].capture_id
    assert sorted(page.reason for page in summary.skipped) == [
        "it is excluded",
        "robots.txt does not allow it",
    ]
    times = {path: time for path, _, time in site.log}
    assert (abs(times["/moved"] - times["/a"]) >= 0.15, len(site.requests("/robots.txt"))) == (True, 1)
    assert (summary.is_complete, archive.verify().faults) == (True, ())
    archive.export([summary.pages[0].capture_id], archive.path.parent / "one.wacz")
    assert verify(archive.path.parent / "one.wacz").ok


@pytest.mark.browser
def test_links_made_by_scripts_in_shadow_roots_and_in_frames(archive, site):
    site.add(links("framed"), "/in/frame")
    for path in ("/in/framed", "/shadow", "/scripted"):
        site.add(Reply(FEE, "text/plain"), path)
    script = """document.body.insertAdjacentHTML("beforeend", "<a href=/scr" + "ipted>x</a>");
        host.attachShadow({mode: "closed"}).innerHTML = "<a href=/sha" + "dow>x</a>";"""
    body = "<div id=host></div><iframe src=/in/frame></iframe><template><a href=/inert></a></template>"
    with Site() as other:
        body += f"<iframe src={other.add(links(f'{site.origin}/steered'))}></iframe>"
        summary = archive.capture_batch(site.add(f"{body}<script>{script}</script>", "/"), depth=1)
    assert paths(summary.pages) == ["/", "/in/framed", "/scripted", "/shadow"]


@pytest.mark.parametrize(
    ("rule", "inside", "outside"),
    [
        ("host", "http://one.test/x https://www.one.test/", "https://a.one.test/ https://one.test:8/"),
        (
            "path",
            "https://one.test/fees https://one.test/fees/a/b",
            "https://one.test/feesx https://one.test/",
        ),
        ("domain", "https://a.b.one.test/", "https://none.test/ https://one.test.evil.test/"),
    ],
)
def test_scopes(rule, inside, outside):
    for start in ("https://www.one.test/fees", "https://one.test/fees/", "https://one.test/fees/index.html"):
        scope = Scope(rule, [start], ())
        assert [*filter(scope.holds, f"{inside} {outside}".split())] == inside.split()


def test_what_cuts_a_crawl_short_is_a_gap(archive, site):
    start = tree(site, 15)[0]
    limited = archive.capture_batch(start, FETCH, depth=9, max_pages=4)
    assert (paths(limited.pages), paths(limited.skipped)) == (
        ["/0", "/1", "/2", "/3"],
        ["/4", "/5", "/6", "/7", "/8"],
    )
    with Site() as other:
        moved = archive.capture_batch(other.add(redirect(start)), FETCH, depth=1)
    site.add(Reply(status=500), "/robots.txt")
    unsure = archive.capture_batch(start, FETCH, depth=1)
    for summary, reason in ((limited, "limit of 4 pages"), (moved, "out of the scope"), (unsure, "HTTP 500")):
        assert (summary.is_complete, reason in summary.skipped[0].reason) == (False, True)
    assert len(archive.capture_batch(start, FETCH, depth=1, ignore_robots=True).pages) == 3


def test_logged_in_crawl_keeps_its_password_and_its_login(archive, site):
    site.add(links("/next", "/account/log-out"), "/")
    site.add(FEE, "/next")
    summary = archive.capture_batch(site.origin.replace("//", "//ann:hunter22@"), FETCH, depth=1)
    assert site.requests("/next")[0]["Authorization"] == f"Basic {base64.b64encode(b'ann:hunter22').decode()}"
    assert (paths(summary.skipped), b"hunter22" in everything_in(archive.path)) == (
        ["/account/log-out"],
        False,
    )
    with Site() as other:
        steps = [{"action": "fill", "selector": "input", "value": "hunter22"}]
        listed = archive.capture_batch(modes=FETCH, lists=site.add(Reply(other.add(FEE))), steps=steps)
        assert ("did not name" in listed.skipped[0].reason, other.log) == (True, [])


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_interrupted_crawl_resumes_from_the_warc_files_alone(site, tmp_path, sent):
    pages, released = tree(site, 31), threading.Event()
    slow = site.routes["/9"]
    site.add(lambda _: released.wait(60) and slow, "/9")
    command = ["capture", pages[0], "--depth", "9", *RAW, "--json", "--archive", tmp_path]
    with subprocess.Popen(
        [BIN / "recorder", *command],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        before = [json.loads(process.stdout.readline())["url"] for _ in range(14)]
        with Archive(tmp_path) as other, pytest.raises(StorageError, match="another process"):
            other.capture_batch(pages[0], FETCH, depth=9, resume=True)
        process.send_signal(sent)
    released.set()
    for file in tmp_path.glob("index.db*"):
        file.unlink()
    resumed = run(*command, "--resume")
    assert sorted(before + [page["url"] for page in json_lines(resumed)]) == sorted(pages)
    assert [path for path, times in Counter(path for path, *_ in site.log).items() if times > 1] == [
        "/robots.txt",
        "/9",
    ]
    assert (resumed.returncode, "Resuming batch" in resumed.stderr, "31 complete" in resumed.stderr) == (
        0,
        True,
        True,
    )
    assert (verify(tmp_path).faults, [*tmp_path.glob("bat_*")]) == ((), [])


def test_earlier_captures_are_reused_only_when_asked(archive, site):
    pages, notes = tree(site, 4), []
    options = {"modes": FETCH, "lists": site.add(Reply(sitemap(*pages)), "/map"), "on_note": notes.append}
    options |= {"delay": 0.05}
    with pytest.raises(KeyboardInterrupt):
        archive.capture_batch(on_capture=interrupt_after(1), **options)
    first = archive.get(archive.list()[0].capture_id).batch_id
    afresh = archive.capture_batch(**options)
    assert (any(page.is_from_earlier_run for page in afresh.pages), first in notes[-1]) == (False, True)
    with pytest.raises(InputError, match="nothing to resume"):
        archive.capture_batch(resume=True, **options)
    with pytest.raises(InputError, match="other pages or options"):
        archive.capture_batch(resume=first, case="other", **options)
    site.add(Reply(status=404), "/map")
    resumed = archive.capture_batch(resume=first, quotes=[FEE, "absent words"], **options)
    assert (paths(resumed.pages), resumed.pages[0].is_from_earlier_run) == (["/0", "/1", "/2", "/3"], True)
    assert (len(resumed.quote_errors), len(archive.list())) == (4, 8)


def test_summary_names_what_was_not_complete(site, tmp_path):
    good, refused = site.add(FEE), site.add(Reply("No", status=403))
    arguments = (
        "capture",
        "--from",
        "-",
        *RAW,
        "--archive",
        tmp_path / "a",
        "--summary",
        tmp_path / "s.json",
    )
    result = run(*arguments, input=f"name;url\nA;{good}\nB;{refused}\nC;soon\nD;{good}\n")
    assert f"1 blocked: the server refused access (HTTP 403)\n    {refused}" in result.stdout
    assert (result.returncode, "standard input, line 4" in result.stderr) == (2, True)
    summary = json.loads((tmp_path / "s.json").read_text())
    assert (len(summary["pages"]), summary["is_complete"]) == (2, False)


def test_single_page_takes_one_commit(archive, site):
    assert (archive.capture_batch(site.add(FEE), FETCH).is_complete, len(commit_files(archive.path))) == (
        True,
        1,
    )


def test_one_host_s_long_list_does_not_hold_up_the_others(archive, site):
    with Site() as other:
        urls = [*(site.add(Reply(FEE, delay=0.05)) for _ in range(300)), other.add(FEE)]
        done = archive.capture_each(urls, FETCH)
        assert 300 in [next(done)[0] for _ in range(40)]
        done.close()
