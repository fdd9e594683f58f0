"""The registry, recrawls with an injected clock, differences and alerts."""

import json
import subprocess
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import pytest
from helpers import BIN, FETCH, commit_files, everything_in, json_lines, records, run
from loopback import Reply, Site, html, in_turn, raw, redirect

from recorder import Archive, InputError, NotFoundError
from recorder.model.urls import host_rule, is_allowed

INTRO = (
    "<p>Every resident who parks on the street needs a permit, and must renew it each year before it runs "
    "out.</p>"
)


def notice(fee=240, banner="We use cookies."):
    return (
        f"<nav><a href=/>Home</a></nav><div class=cookie-banner>{banner}</div><main><h1>Permits</h1>"
        f"{INTRO}<p>The fee is {fee} euros.</p></main>"
    )


def with_etag(body, etag):
    def reply(request):
        matches = request.headers["If-None-Match"] == etag
        return Reply("" if matches else body, status=304 if matches else 200, headers={"ETag": etag})

    return reply


class Watcher:
    def __init__(self, archive, site, **settings):
        self.archive, self.site, self.now = archive, site, datetime.now(UTC)
        self.url = site.add("", "/notice")
        archive.add_source("permits", self.url, **settings)

    def look(self, reply=None, days=1):
        if reply is not None:
            self.site.add(reply, "/notice")
        self.now += timedelta(days=days)
        (report,) = self.archive.recrawl(now=self.now)
        return report


@pytest.fixture
def own_site():
    with Site() as server:
        yield server


@pytest.mark.browser
def test_a_source_through_its_life(archive, own_site, site):
    watcher = Watcher(archive, own_site)
    first = watcher.look(with_etag(notice(), '"1"'))
    passage = archive.cite(first.new_capture_id, "240 euros")
    assert (first.result, archive.recrawl(now=watcher.now + timedelta(hours=20))) == ("first", [])

    with Archive(archive.path) as restarted:
        watcher.now += timedelta(days=1)
        (same,) = restarted.recrawl(now=watcher.now)
        assert restarted._engine._chromium is None
    assert (same.result, same.new_capture_id, same.state.version_id, len(archive.list())) == (
        "not_modified",
        None,
        first.new_capture_id,
        1,
    )
    (revisit,) = (
        head for head, *_ in records(commit_files(archive.path)[-1]) if head["WARC-Type"] == "revisit"
    )
    assert revisit["WARC-Profile"].endswith("server-not-modified")
    then = archive.as_of(watcher.url, watcher.now + timedelta(hours=2))
    assert (then.capture.capture_id, then.last_look_age_seconds) == (first.new_capture_id, 7200)

    banner = watcher.look(with_etag(notice(banner="Our 3 partners use cookies."), '"2"'))
    assert (banner.result, banner.diff.verdict, banner.alert, len(archive.list())) == (
        "unchanged",
        "formatting_only",
        None,
        2,
    )

    dearer = watcher.look(with_etag(notice(260), '"3"'))
    (change,) = dearer.diff.changes
    assert (change.new, change.impact, bool(change.new_boxes)) == ("The fee is 260 euros.", ("amount",), True)
    assert (dearer.broken_passages, dearer.alert[:21]) == ((passage.passage_id,), "Quote no longer holds")
    assert dearer.next_due - dearer.checked_at == timedelta(hours=6)

    troubles = [
        Reply("Verify you are human"),
        Reply("Down", status=500),
        redirect(site.add(notice(1), "/elsewhere")),
        Reply(""),
        raw(b""),
    ]
    failures = [watcher.look(reply) for reply in troubles]
    assert {(each.result, each.state.version_id) for each in failures} == {
        ("could_not_check", dearer.new_capture_id)
    }
    assert ("off the allowed hosts" in failures[2].reason, site.requests("/elsewhere")) == (True, [])
    assert [bool(each.alert) for each in failures] == [False, False, True, False, False]

    assert watcher.look(with_etag(notice(260), '"3"')).result == "not_modified"
    lie = watcher.look(with_etag(notice(300), '"3"'), days=2)
    assert (lie.result, lie.validators_lied, lie.broken_passages) == ("changed", True, ())
    assert watcher.look(with_etag(notice(310), '"3"')).result == "changed"

    gone = watcher.look(Reply("No such page", status=404))
    assert (gone.result, "withdrawn" in gone.reason, watcher.look().result) == ("changed", True, "unchanged")
    assert archive.verify().faults == ()
    subprocess.run([BIN / "warcio", "check", *commit_files(archive.path)], check=True)
    with pytest.raises(NotFoundError, match="on record"):
        archive.as_of(watcher.url, "2001-01-01")


@pytest.mark.browser
def test_unchanged_html_says_nothing_about_what_scripts_load(archive, own_site, site):
    watcher = Watcher(archive, own_site)
    own_site.add(in_turn(*(Reply(f"The fee is {fee} euros.", "text/plain") for fee in (240, 260))), "/fee")
    page = with_etag(
        (f"{INTRO}<p id=o></p><script>fetch('/fee').then(r=>r.text()).then(t=>o.append(t))</script>"), '"1"'
    )
    assert [watcher.look(page).result for _ in range(3)] == ["first", "changed", "unchanged"]
    moved = watcher.look(html(f"{INTRO}<script>location='{site.add(notice(), '/by-script')}'</script>"))
    assert (moved.result, site.requests("/by-script")) == ("could_not_check", [])


def test_last_modified_is_used_without_an_etag(archive, own_site):
    date = "Fri, 01 Jan 2027 10:00:00 GMT"
    watcher = Watcher(archive, own_site, render=False)
    results = [watcher.look(Reply(notice(), headers={"Last-Modified": date})).result for _ in range(2)]
    assert (results, len(archive.list())) == (["first", "unchanged"], 2)
    assert [headers["If-Modified-Since"] for headers in own_site.requests("/notice")] == [None, date]


def test_robots_txt_is_obeyed(archive, own_site):
    watcher = Watcher(archive, own_site, render=False)
    for reply in (Reply("User-agent: evidence-recorder\nDisallow: /not*", "text/plain"), Reply(status=500)):
        own_site.add(reply, "/robots.txt")
        assert "robots.txt" in watcher.look(notice()).reason
    assert own_site.requests("/notice") == []
    own_site.add(Reply("User-agent: *\nCrawl-delay: 0.4", "text/plain"), "/robots.txt")
    assert watcher.look().result == "first"
    assert own_site.log[-1][2] - own_site.log[-2][2] >= 0.4


def test_alert_is_delivered_once_however_long_that_takes(archive, own_site, site, monkeypatch, tmp_path):
    received = []
    site.add(
        lambda request: (
            received.append(json.loads(request.body)) or Reply(status=500 if len(received) == 1 else 200)
        ),
        "/hook-T0k3n",
    )
    monkeypatch.setenv("RECORDER_NOTIFY", f"json://127.0.0.1:{site.port}/hook-T0k3n")
    watcher = Watcher(archive, own_site, render=False)
    watcher.look(notice())
    watcher.look(notice("&lt;b>260"))
    assert archive.deliver_alerts() == 1
    for _ in range(2):
        assert run("recrawl", "--archive", archive.path, "--feed", tmp_path / "feed.xml").returncode == 0
    assert (
        len(received),
        "260 euros" in received[1]["message"],
        b"T0k3n" in everything_in(archive.path),
    ) == (2, True, False)
    (entry,) = ElementTree.parse(tmp_path / "feed.xml").findall("{*}entry")
    assert "<b>260 euros" in entry.find("{*}content").text


def test_watch_keeps_running_and_a_restart_does_not_repeat(own_site, tmp_path):
    assert (
        run("source", "add", "a", own_site.add(notice()), "--no-render", "--archive", tmp_path).returncode
        == 0
    )
    with subprocess.Popen(
        [BIN / "recorder", "recrawl", "--watch", "--json", "--archive", tmp_path], stdout=subprocess.PIPE
    ) as watching:
        assert (json.loads(watching.stdout.readline())["result"], watching.poll()) == ("first", None)
        watching.kill()
    assert run("recrawl", "--archive", tmp_path).stdout == "Nothing is due.\n"
    run("source", "retire", "A", "--archive", tmp_path)
    assert json_lines(run("recrawl", "--force", "--json", "--archive", tmp_path)) == []


@pytest.mark.parametrize(
    ("rule", "allowed", "refused"),
    [
        (
            "Example.ORG",
            "https://example.org./a http://example.org/",
            (
                "https://example.org.evil.test/ https://notexample.org/ https://a.example.org/ "
                "https://example.org:8443/ https://example.org@evil.test/"
            ),
        ),
        ("*.example.org", "https://a.b.example.org/", "https://example.org/ https://badexample.org/"),
        (
            "https://Bücher.example:8443/",
            "https://xn--bcher-kva.example:8443/",
            "https://bucher.example:8443/",
        ),
    ],
)
def test_allowed_hosts(rule, allowed, refused):
    assert [
        url for url in f"{allowed} {refused}".split() if is_allowed(url, [host_rule(rule)])
    ] == allowed.split()


CSV = (
    'name,organisation,urls,tier,authority_rank\nFees,"Büro, Nord",https://example.org/a '
    "https://example.org/b,primary,1\n"
)
TOML = (
    '[[source]]\nname="Fees"\norganisation="Büro, Nord"\nurls=["https://example.org/a",'
    '"example.org/b"]\ntier="primary"\nauthority_rank=1\n'
)
SAVED = (
    "Our sources;;;;\r\n\r\n Name ;Organization;Canonical URLs;TIER;Rank;\r\nFees;Büro, Nord;"
    '"https://EXAMPLE.org/a\nhttps://example.org/b";Primary ;1;\r\n;;;;\r\n'
)


def test_registry_files_as_people_save_them(archive, tmp_path):
    found = []
    for name, text, encoding in (
        ("a.csv", CSV, "utf-8"),
        ("a.toml", TOML, "utf-8-sig"),
        ("b.csv", SAVED, "cp1252"),
        ("c.txt", SAVED.replace(";", "\t"), "utf-16"),
    ):
        (tmp_path / name).write_bytes(text.encode(encoding))
        found += archive.import_sources(tmp_path / name)
    assert found == archive.sources() * 4
    assert (found[0].settings.organisation, found[0].settings.allowed_hosts) == (
        "Büro, Nord",
        ("example.org",),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV.replace("tier", "teir"), "Did you mean 'tier'"),
        (CSV + "Other,,https://example.org/c,best,\n", "line 3.*'primary'"),
        (CSV + "Other,,https://example.org/a,,\n", "cannot belong to both"),
        (CSV + "fees,,https://example.org/c,,\n", "Two sources"),
        ("name,urls,allowed_hosts\nA,https://example.org/,example.com\n", "not on the allowed hosts"),
        ("name,urls,update_pattern\nA,https://example.org/,often\n", "span like 6h"),
        ("name,urls,ignore\nA,https://example.org/,p[\n", "not a CSS selector"),
        ("a,b\n1,2\n", "no header row"),
    ],
)
def test_bad_registry_changes_nothing(archive, tmp_path, text, message):
    (tmp_path / "sources.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        archive.import_sources(tmp_path / "sources.csv")
    assert archive.sources() == []


def compared(archive, site, old, new):
    url = site.add(
        in_turn(
            *(
                html(f"<main><h1>Permits</h1>{INTRO}{body}{INTRO.replace('Every', 'Any')}</main>")
                for body in (old, new)
            )
        )
    )
    for _ in range(2):
        archive.capture(url, FETCH)
    return archive.diff(url)


def teasers(*names):
    return "".join(
        (f"<h3><a href=/{name}>News of {name}</a></h3><p>What happened in {name} this week.</p>")
        for name in names
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<p>Pay <b>now</b>. It's due.</p>", "<p>Pay now.</p><div>It’s   due.</div>"),
        ("<nav><a href=/a>Bins</a></nav>", "<nav><a href=/a>Bins</a> <a href=/b>Parks</a></nav>"),
        (
            '<p>Use <a href="f.pdf?token=a1&id=4">the form</a>.</p>',
            '<p>Use <a href="f.pdf?id=4&token=b2">the form</a>.</p>',
        ),
        (
            "<p>Page generated 1 Jan 2027 10:00:01 in 0.2 s</p>",
            "<p>Page generated 2 Feb 2027 11:07:09 in 0.31 s</p>",
        ),
        (teasers("Ash", "Elm", "Oak"), teasers("Oak", "Ash", "Elm")),
    ],
)
def test_noise_is_not_content(shared, site, old, new):
    result = compared(shared, site, old, new)
    assert (result.verdict, result.content_changed, result.changes) == ("formatting_only", False, ())


@pytest.mark.parametrize(
    ("old", "new", "kinds", "impact"),
    [
        ("<p>Apply by 1 March.</p>", "<p>Apply by 1 April.</p>", ["edited"], {"date"}),
        ("<p>Students are eligible.</p>", "<p>Students are not eligible.</p>", ["edited"], {"negation"}),
        (
            "<table><tr><td>Adult<td>open</table>",
            "<table><tr><td>Adult<td>shut</table>",
            ["edited"],
            {"table cell"},
        ),
        (
            '<p>Use <a href="a.pdf">this</a>.</p>',
            '<p>Use <a href="b.pdf">this</a>.</p>',
            ["edited"],
            {"linked form"},
        ),
        ("<p>From 1 April it is 5 euros.</p>", "<p>From 1 April it is 6 euros.</p>", ["edited"], {"amount"}),
        ("<p>Apply by May 3, 2027.</p>", "<p>Apply by May 3, 2028.</p>", ["edited"], {"date"}),
        ("<p>Closes 17:00 local time.</p>", "<p>Closes 12:00 local time.</p>", ["edited"], {"amount"}),
        ("<p>Generated within 5 days.</p>", "<p>Generated within 9 days.</p>", ["edited"], {"amount"}),
        ("<p>Ask at the desk.</p>", "<p>Ask at the counter.</p>", ["edited"], set()),
        ("<p>Ask at the desk.</p>", "<p>Bring your dog along.</p>", ["removed", "added"], set()),
        (
            "<ol><li>Pay.<li>Sign the form.<li>Wait.</ol>",
            "<ol><li>Sign the form.<li>Wait.<li>Pay.</ol>",
            ["moved", "edited", "edited"],
            set(),
        ),
        (
            "<p>Reports generated after 2020 cost 5 euros.</p>",
            "<p>Reports generated after 2020 cost 9 euros.</p>",
            ["edited"],
            {"amount"},
        ),
    ],
)
def test_real_changes(shared, site, old, new, kinds, impact):
    result = compared(shared, site, old, new)
    assert (result.content_changed, [change.kind for change in result.changes]) == (True, kinds)
    assert {kind for change in result.changes for kind in change.impact} == impact
    assert result.main_sha256[0] != result.main_sha256[1] or impact == {"linked form"}
    assert shared.get(result.changes[-1].new_chunk_id).locator.headings == ("Permits",)


def test_change_in_a_row_names_its_cell(shared, site):
    table = "<table><tr><th>Group<th>Fee<th>Term<tr><td>Adult<td>%d<td>Year</table>"
    (change,) = compared(shared, site, table % 240, table % 260).changes
    assert (change.locator.row_header, change.locator.column_header) == ("Adult", "Fee")


def test_identical_unusable_and_binary(shared, site):
    assert compared(shared, site, "", "").verdict == "identical"
    url = site.add(in_turn(Reply(b"\0a", "image/png"), Reply(b"\0b", "image/png"), Reply("No", status=403)))
    one, two, blocked = (shared.capture(url, FETCH).capture_id for _ in range(3))
    assert (shared.diff(one, two).content_changed, shared.diff(two, blocked).content_changed) == (True, None)


def test_regions_to_include_and_ignore(archive, own_site):
    watcher = Watcher(archive, own_site, render=False, include="#rules", ignore=".queue")
    page = "<p>Story {}.</p><div id=rules><p>The fee is {}.</p><p class=queue>Waiting: {} people.</p></div>"
    looks = [watcher.look(page.format(*values)).result for values in ((1, 240, 1), (2, 240, 2), (2, 260, 2))]
    assert [*looks, watcher.look("<p>Redesigned.</p>").result] == [
        "first",
        "unchanged",
        "changed",
        "could_not_check",
    ]


def test_region_that_the_baseline_lacks_does_not_stall_the_watch(archive, own_site):
    watcher = Watcher(archive, own_site, render=False, include="#rules")
    assert [watcher.look(page).result for page in ("<p>Soon.</p>", "<p id=rules>Pay 5.</p>")] == [
        "first",
        "changed",
    ]


@pytest.mark.browser
def test_html_comparison_marks_the_change_and_keeps_text_as_text(shared, site, tmp_path, page):
    url = site.add(in_turn(*(html(notice(fee)) for fee in (240, 240, "&lt;img src=x>260"))))
    for _ in range(2):
        shared.capture(url)
    result = run("diff", url, "--output", tmp_path / "diff.html", "--archive", shared.path)
    assert (result.returncode, "HIGH IMPACT: amount" in result.stdout) == (1, True)
    page.goto((tmp_path / "diff.html").as_uri())
    assert (page.inner_text("ins").strip(), page.locator("img").count()) == ("<img src=x>260", 2)
    assert (
        json_lines(run("show", url, "--at", "2999-01-01", "--json", "--archive", shared.path))[0]["capture"][
            "url"
        ]
        == url
    )


@pytest.mark.browser
def test_a_rendered_quote_still_holds_when_a_static_page_is_only_fetched_again(archive, site):
    archive.add_source("notice", url := site.add("<p>The office opens at nine."))
    baseline = archive.recrawl()[0].new_capture_id
    passage = archive.cite(url, "opens at nine")
    assert [*archive.get(archive.recrawl(force=True)[0].new_capture_id).evidence] == ["http_fetch"]
    anchoring = archive.reattach(passage.passage_id)
    assert (anchoring.holds, anchoring.capture_id) == (True, baseline)
