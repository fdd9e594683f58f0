"""Waiting rules, limits, first visits, interactions, and browsers that fail."""

import gzip
import os
import signal
import subprocess
import threading
import time

import pytest
from helpers import BIN, FEE, ROOT, commit_files, json_lines, picture_of, records, run, spacer, text_of
from loopback import Reply, Site, html, in_turn, raw, redirect

from recorder import InputError

LATE = "<p id=o>Early.</p><script>setTimeout(()=>{o.textContent='La'+'ter.';o.className='done'},%d)</script>"


def descendants(pid):
    listing = subprocess.run(["ps", "-eo", "pid=,ppid=,stat=,args="], capture_output=True, text=True).stdout
    rows = [line.split(None, 3) for line in listing.splitlines()]
    found, parents = {}, {str(pid)}
    while more := {
        row[0]: row[3] for row in rows if row[1] in parents and row[0] not in found and row[2][0] != "Z"
    }:
        found |= more
        parents |= more.keys()
    return {int(child): command for child, command in found.items()}


def is_alive(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()
    return bool(state) and state[0] != "Z"


@pytest.mark.parametrize("rule", ["domcontentloaded", "load", "networkidle"])
@pytest.mark.browser
def test_named_lifecycle_event_is_recorded(shared, site, rule):
    capture = shared.capture(site.add(LATE % 20000), wait_until=rule)
    timing = capture.evidence["rendered_dom"].browser.timing
    assert (capture.outcome, timing.rule, timing.met, text_of(shared, capture)) == (
        "complete",
        rule,
        True,
        "Early.",
    )


@pytest.mark.parametrize("condition", [{"wait_for_text": "Later."}, {"wait_for_selector": "p.done"}])
@pytest.mark.browser
def test_waits_for_text_or_selector(shared, site, condition):
    assert text_of(shared, shared.capture(site.add(LATE % 3200), **condition)) == "Later."


@pytest.mark.browser
def test_rule_that_is_not_met_gives_partial_with_what_was_there(shared, site):
    capture = shared.capture(site.add("<p>Only this.</p>"), wait_for_selector="#never", limits={"seconds": 4})
    assert (capture.outcome, capture.evidence["screenshot"].browser.timing.met) == ("partial", False)
    assert "#never" in capture.reasons[0]
    with pytest.raises(InputError, match="not a CSS selector"):
        shared.capture(site.add("<p>x</p>"), wait_for_selector="p[")


@pytest.mark.browser
def test_profile_reaches_the_page_and_the_record(shared, site):
    script = (
        "o.textContent=[navigator.language,Intl.DateTimeFormat().resolvedOptions().timeZone,innerWidth,"
        "devicePixelRatio,navigator.maxTouchPoints>0]"
    )
    url = site.add(
        html(f"<p id=o></p><script>{script}</script>", '<meta name=viewport content="width=device-width">'),
        "/device",
    )
    assert text_of(shared, shared.capture(url, profile="desktop-de")) == "de-DE,Europe/Berlin,1280,1,false"
    assert all(headers["Accept-Language"].startswith("de-DE") for headers in site.requests("/device"))
    phone = shared.capture(url, profile="mobile", locale="fr-FR")
    assert text_of(shared, phone) == "fr-FR,UTC,390,2,true"
    assert picture_of(shared, phone).size == (780, 1688)
    browser = phone.evidence["screenshot"].browser
    assert (browser.scale, browser.viewport.width, browser.sandbox and os.geteuid() == 0) == (2, 390, False)
    assert "Mobile" in phone.evidence["rendered_dom"].user_agent
    with pytest.raises(InputError, match="time zone"):
        shared.capture(url, timezone="Mars/Base")


@pytest.mark.browser
def test_without_javascript(shared, site):
    url = site.add("<noscript>No scripts.</noscript><p id=o></p><script>o.textContent='Ran.'</script>")
    for _ in range(2):
        capture = shared.capture(url, javascript=False)
        assert (text_of(shared, capture), capture.evidence["screenshot"].browser.javascript) == (
            "No scripts.",
            False,
        )


@pytest.mark.parametrize(
    "extra", ["", "navigator.serviceWorker.register('/sw.js');", "setInterval(mark,20);"]
)
@pytest.mark.browser
def test_every_visit_is_a_first_visit(shared, site, extra):
    site.add(Reply("onfetch=e=>e.respondWith(new Response('cached'))", "text/javascript"), "/sw.js")
    script = f"""(async()=>{{
      const traces=[localStorage.length,sessionStorage.length,name,document.cookie,history.length-2,
        document.referrer,
        (await indexedDB.databases()).length,(await caches.keys()).length,
        (await navigator.serviceWorker.getRegistrations()).length,
        (await Array.fromAsync((await navigator.storage.getDirectory()).keys())).length];
      const mark=()=>{{localStorage.a=sessionStorage.a=name='x';document.cookie='a=1'}};
      mark();onpagehide=onbeforeunload=onunload=mark;history.pushState(0,'');
      indexedDB.open('d');await caches.open('c');
      await(await navigator.storage.getDirectory()).getFileHandle('f',{{create:true}});{extra}
      o.textContent='traces:'+traces.flatMap((t,i)=>t?[i+'='+t]:[])}})();setTimeout(()=>0,400)"""
    url = site.add(
        Reply(f"<p id=o></p><script>{script}</script>", headers={"Set-Cookie": "s=1; HttpOnly"}), "/visit"
    )
    assert [text_of(shared, shared.capture(url)) for _ in range(3)] == ["traces:"] * 3
    assert not any(headers["Cookie"] for headers in site.requests("/visit"))


@pytest.mark.browser
def test_nothing_comes_from_an_earlier_visit_s_cache(shared, site):
    forever = {"Cache-Control": "public, max-age=99999", "ETag": '"1"'}
    site.add(
        in_turn(*(Reply(f"o.textContent='{n}'", "text/javascript", headers=forever) for n in ("old", "new"))),
        "/c.js",
    )
    url = site.add("<p id=o></p><script src=/c.js></script>")
    assert [text_of(shared, shared.capture(url)) for _ in range(2)] == ["old", "new"]


@pytest.mark.parametrize(
    ("control", "is_shared"),
    [("public, max-age=99999", True), ("private, max-age=99999", False), ("max-age=60", False)],
)
@pytest.mark.browser
def test_only_public_static_files_are_shared_within_a_batch_and_that_is_recorded(archive, control, is_shared):
    with Site() as site:
        site.add(
            Reply("/* library */" * 100, "text/javascript", headers={"Cache-Control": control}), "/lib.js"
        )
        urls = [site.add("<script src=/lib.js></script>") for _ in range(2)]
        _, second, again = archive.capture_many([*urls, urls[0]], limits={"pages_per_host": 1})
        assert len(site.requests("/lib.js")) == 3 - is_shared
    assert ([action.action for action in second.actions], again.actions) == (["cache"] * is_shared, ())
    heads = [
        head for head, *_ in records(*commit_files(archive.path)) if head.get_header("Recorder-From-Cache")
    ]
    assert [(head["WARC-Type"], bool(head["WARC-Refers-To"])) for head in heads] == [
        ("revisit", True)
    ] * is_shared


@pytest.mark.browser
def test_data_never_comes_from_the_cache_even_within_a_batch(shared, site):
    site.add(
        in_turn(*(Reply(n, "text/plain", headers={"Cache-Control": "public, max-age=99999"}) for n in "12")),
        "/rate",
    )
    urls = [
        site.add("<p id=o></p><script>fetch('/rate').then(r=>r.text()).then(t=>o.textContent=t)</script>")
        for _ in "12"
    ]
    assert [text_of(shared, page) for page in shared.capture_many(urls, limits={"pages_per_host": 1})] == [
        "1",
        "2",
    ]


@pytest.mark.browser
def test_limits_give_partial_and_keep_what_was_got(shared, site):
    tall = shared.capture(site.add(f"<p>{FEE}</p>{spacer(5000)}<p>Below.</p>"), limits={"height": 2000})
    assert (tall.outcome, tall.evidence["screenshot"].truncated, picture_of(shared, tall).height) == (
        "partial",
        "length",
        2000,
    )
    assert shared.cite(tall.capture_id, "Below").attachments["screenshot"].visibility == "clipped"
    grow = (
        "const more=()=>document.body.insertAdjacentHTML('beforeend','<p style=height:900px>More.</p>');"
        "more();more();onscroll=()=>scrollY+innerHeight>document.body.offsetHeight-200&&more()"
    )
    endless = shared.capture(site.add(f"<script>{grow}</script>"), limits={"scroll_rounds": 3})
    assert (endless.outcome, "limit of 3 rounds" in endless.reasons[0]) == ("partial", True)
    many = shared.capture(
        site.add(f"<p>{FEE}</p>" + "".join(f"<img src=/i{n}>" for n in range(20))), limits={"requests": 5}
    )
    assert (many.outcome, "more than 5 requests" in many.reasons[0], FEE in text_of(shared, many)) == (
        "partial",
        True,
        True,
    )
    site.add(
        Reply(gzip.compress(b" " * 60_000_000), "text/javascript", headers={"Content-Encoding": "gzip"}),
        "/bomb.js",
    )
    bombed = shared.capture(
        site.add(f"<p>{FEE}</p><script async src=/bomb.js></script>"), limits={"body_bytes": 1_000_000}
    )
    assert (bombed.outcome, "size limit" in bombed.reasons[0], FEE in text_of(shared, bombed)) == (
        "partial",
        True,
        True,
    )


@pytest.mark.browser
def test_list_that_drops_its_rows_is_partial_as_loaded(shared, site):
    draw = (
        "()=>{const first=scrollY/30|0;"
        "l.innerHTML=Array.from({length:30},(_,i)=>`<p style='position:absolute;margin:0;"
        "top:${(first+i)*30}px'>Row number ${first+i}.</p>`).join('')}"
    )
    capture = shared.capture(
        site.add(
            '<div id=l style="height:6000px;position:relative;overflow:hidden"></div><script>'
            f"(onscroll={draw})()</script>"
        ),
        open_sections=False,
    )
    assert (capture.outcome, "removes content" in capture.reasons[0]) == ("partial", True)


@pytest.mark.browser
def test_page_that_never_ends_keeps_its_beginning(shared, site):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"
    capture = shared.capture(
        site.add(raw(head, f"<p>{FEE}</p>".encode() + b" " * 2000, hang=True)), limits={"seconds": 8}
    )
    assert (capture.outcome, capture.evidence["http_fetch"].truncated) == ("partial", "time")
    assert text_of(shared, capture) == text_of(shared, capture, "http_fetch") == FEE


@pytest.mark.browser
def test_slow_server_gives_every_mode_and_one_that_ignores_the_fetch_still_gives_the_page(shared, site):
    slow = site.add(Reply(FEE, delay=5))
    picky = site.add(lambda request: Reply(FEE, delay=0 if "Chrome" in request.headers["User-Agent"] else 60))
    both, one = shared.capture_many([slow, picky], limits={"seconds": 11})
    assert (both.outcome, one.outcome, text_of(shared, one)) == ("complete", "partial", FEE)
    assert one.reasons == ("http_fetch: the server did not answer in time",)


@pytest.mark.browser
def test_bad_tab_costs_only_its_own_page(shared, site):
    scripts = ["for(;;);", "for(;;)alert(1)", "location='http://127.0.0.1:1/'"]
    *bad, good = shared.capture_many(
        [*(site.add(f"<p>{FEE}</p><script>{s}</script>") for s in scripts), site.add(FEE)],
        limits={"seconds": 8},
    )
    assert [(page.outcome, [*page.evidence]) for page in bad] == [("partial", ["http_fetch"])] * 3
    assert ("frozen" in bad[0].reasons[0], "dialogs" in bad[1].reasons[0]) == (True, True)
    assert (good.outcome, shared.capture(site.add(FEE)).outcome) == ("complete", "complete")


@pytest.mark.parametrize("victim", ["--type=renderer", "--remote-debugging-pipe", "run-driver"])
@pytest.mark.browser
def test_killed_browser_costs_at_most_that_page_and_leaves_no_process(site, tmp_path, victim):
    asked = threading.Event()
    site.add(lambda request: asked.set() or Reply("", delay=1), "/signal")
    urls = [site.add(f"<p>{FEE}</p><script>fetch('/signal')</script>"), site.add(FEE)]
    (profile := tmp_path / "p.toml").write_text("limits.pages_per_host = 1")
    command = [
        BIN / "recorder",
        "capture",
        *urls,
        "--json",
        "--archive",
        tmp_path / "a",
        "--profile",
        profile,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert asked.wait(60)
        family = descendants(process.pid)
        for pid, line in family.items():
            if victim in line:
                os.kill(pid, signal.SIGKILL)
        process.stdout, errors = process.communicate(timeout=90)
        first, second = json_lines(process)
        process.stdout = None
    assert "Traceback" not in errors
    assert (first["outcome"] in ("complete", "partial"), second["outcome"]) == (True, "complete")
    assert_all_end(family)


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job starts out ignoring it


def assert_all_end(pids):
    deadline = time.monotonic() + 20
    while any(map(is_alive, pids)) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not any(map(is_alive, pids))


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.browser
def test_interrupted_batch_keeps_what_it_reported(site, tmp_path, sent):
    urls = [site.add(f"<p>Page {n}.</p>") for n in range(40)]
    command = [BIN / "recorder", "capture", *urls, "--json", "--archive", tmp_path]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=hear_ctrl_c,
    ) as process:
        reported = process.stdout.readline()
        family = descendants(process.pid)
        # Ctrl-C reaches the whole group, as a terminal sends it.
        os.killpg(process.pid, sent) if sent == signal.SIGINT else process.kill()
        errors = process.communicate(timeout=60)[1]
    assert errors == ("Interrupted. Everything reported so far is stored.\n" if sent == signal.SIGINT else "")
    assert json_lines(run("list", "--json", "--archive", tmp_path))[-1]["capture_id"]
    assert reported.split('"capture_id":"')[1][:24] in run("list", "--archive", tmp_path).stdout
    assert run("verify", tmp_path).returncode == 0
    assert_all_end(family)


def test_missing_browser_says_what_to_install(site, tmp_path):
    result = run("capture", site.add(FEE), "--archive", tmp_path, env={"RECORDER_BROWSER": ROOT / "absent"})
    assert (result.returncode, "chromium-headless-shell" in result.stderr) == (2, True)
    assert (
        run(
            "capture",
            site.add(FEE),
            "--mode",
            "http_fetch",
            "--archive",
            tmp_path,
            env={"RECORDER_BROWSER": "absent"},
        ).returncode
        == 0
    )


@pytest.mark.browser
def test_steps_sections_and_print(shared, site):
    form = (
        "<input id=n><select id=s><option>a<option>b</select>"
        "<button id=go onclick=\"setTimeout(()=>o.innerHTML='<i>Got '+n.value+s.value+'</i>',300)\">"
        "Go</button><p id=o></p>"
    )
    folded = (
        "<details name=g><summary>A</summary>First fold.</details><details name=g><summary>B</summary>"
        'Second fold.</details><button aria-expanded=false onclick="m.hidden=false;this.ariaExpanded=true">'
        "C</button><p id=m hidden>Third fold.</p>"
    )
    steps = [
        {"action": "fill", "selector": "#n", "value": "7"},
        {"action": "select", "selector": "#s", "value": "b"},
        {"action": "click", "selector": "#go"},
        {"action": "wait", "selector": "#o i"},
    ]
    url = site.add(form + folded + "<script>setInterval(()=>0,5000)</script>")
    capture = shared.capture(url, steps=steps, open_sections=True, print_pdf=True)
    assert capture.outcome == "complete"
    assert all(
        words in text_of(shared, capture) for words in ("Got 7b", "First fold", "Second fold", "Third fold")
    )
    assert "fold" not in shared.text(capture.untouched["rendered_dom"].evidence_id)
    assert [action.action for action in capture.actions][:5] == ["fill", "select", "click", "wait", "press"]
    assert shared.content(capture.evidence["print_pdf"].evidence_id).startswith(b"%PDF")
    failed = shared.capture(url, steps=[{"action": "click", "selector": "#absent"}], limits={"seconds": 5})
    assert (failed.outcome, failed.reasons[0].startswith("step 1 (click #absent)")) == ("partial", True)


@pytest.mark.browser
def test_obstacles_that_only_the_browser_meets(shared, site):
    site.add("<form><input name=u><input type=password></form>", "/account/sign-in")
    wall = shared.capture(site.add("<div id=app></div><script>location='/account/sign-in'</script>"))
    assert (wall.outcome, wall.reasons) == ("blocked", ("a login wall stood in for the page",))
    picky = shared.capture(
        site.add(lambda r: html(FEE) if "Chrome" in r.headers["User-Agent"] else Reply("No", status=403))
    )
    assert (picky.outcome, picky.reasons) == (
        "partial",
        ("http_fetch: the server refused access (HTTP 403)",),
    )


@pytest.mark.parametrize("modes", [None, ["screenshot"]])
@pytest.mark.browser
def test_file_is_complete_with_the_modes_that_apply(shared, site, modes):
    download = Reply(FEE, "text/plain", headers={"Content-Disposition": "attachment; filename=fee.txt"})
    for reply in (
        download,
        Reply("{}", "application/json"),
        Reply(b"\x89PNG\0", "image/png"),
        redirect(site.add(download)),
    ):
        capture = shared.capture(site.add(reply), modes=modes)
        assert (capture.outcome, [*capture.evidence]) == ("complete", ["http_fetch"])


@pytest.mark.browser
def test_only_the_attempt_that_is_kept_is_in_the_log(shared, site):
    def page(number, status):
        return Reply(f"<p>{FEE}</p><script>alert('attempt {number}')</script>", status=status)

    capture = shared.capture(site.add(in_turn(page(1, 503), page(2, 200))), modes=["rendered_dom"])
    assert [action.detail for action in capture.actions] == [
        "tried again 0.25 s after: HTTP 503",
        "dismissed a alert dialog: 'attempt 2'",
    ]


@pytest.mark.browser
def test_wording_of_a_reason_does_not_cause_a_retry(shared, site):
    site.add(Reply("", status=500), "/password_reset.js")
    capture = shared.capture(site.add(f"<p>{FEE}</p><script src=/password_reset.js></script>"))
    assert (capture.outcome, capture.actions) == ("partial", ())
    assert len(site.requests("/password_reset.js")) == 1
