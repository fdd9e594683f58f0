"""A page that still waits for its content is waited for or partial, and a finished page is neither."""

import base64
import hashlib
import struct
from socket import SO_LINGER, SOL_SOCKET

import pytest
from helpers import FEE, spacer, text_of
from loopback import Reply, html

from recorder.capture.browser.traffic import cause_of_load_error
from recorder.capture.log import Cause

pytestmark = pytest.mark.browser

LATE = 4  # longer than a timer, socket or stream is waited for without a sign
STYLE = """<style>
@keyframes turn { to { transform: rotate(360deg) } } @keyframes fade { to { opacity: .4 } }
.a { width: 30px; height: 30px; border: 4px solid #ddd; border-top-color: #00f; border-radius: 50%;
     animation: turn 1s infinite }
.b, .skeleton { width: 300px; height: 16px; margin: 8px; background: #ddd } .b { animation: fade 1s infinite }
.c { display: inline-block; width: 9px; height: 9px; border-radius: 50%; background: #00f;
     animation: fade 1s infinite }
.d { width: 60px; height: 60px; background: #0a0; animation: turn 2s infinite }
</style>"""
INTRO = "<h1>Fees</h1><p>This is the harbour office's list of fees.</p>"
RING = "<div class=a></div>"
SOCKET = "new WebSocket(`ws://${location.host}/socket`).onmessage = ({data}) => show(data)"
EVENTS = "new EventSource('/events').onmessage = ({data}) => show(data)"
LONG_POLL = "fetch('/late?n=1').then((reply) => reply.text()).then(show).then(() => fetch('/late?n=2'))"
IDLE = "new WebSocket(`ws://${location.host}/idle`)"
TIMER = f"setTimeout(show, {LATE * 1000}, '{FEE}')"


def page(body, script="", intro=INTRO):
    show = "const show = (text) => out.textContent = text;"
    return html(f"{intro}<div id=out>{body}</div><script>{show}{script}</script>", STYLE)


WAITING = {
    "ring, socket": page(RING, SOCKET),
    "ring, timer": page(RING, TIMER),
    "ring in a shadow root": page(
        f"<div><template shadowrootmode=open>{STYLE}{RING}</template></div>", SOCKET
    ),
    "bars, events": page("<div class=b></div>" * 3, EVENTS),
    "dots, long poll": page("<i class=c></i>" * 3, LONG_POLL),
    "still skeleton": page("<div class=skeleton></div>", SOCKET),
    "aria-busy": page("<div aria-busy=true></div>", EVENTS),
    "progress element": page("<progress></progress>", SOCKET),
    "advancing bar": page(
        "<progress id=p max=99 value=0></progress>", f"setInterval(() => window.p && p.value++, 400);{SOCKET}"
    ),
    "stopwatch": page(
        "<p class=progress-text id=p></p>",
        f"setInterval(() => window.p && (p.textContent = Date.now()), 100);{EVENTS}",
    ),
    "drawn by a style sheet": page("<div class=is-loading style='cursor:progress'>Old fees</div>", SOCKET),
    "only a heading": page("", SOCKET, intro="<h1>Fees</h1>"),
    "unknown language": page("Tietoja haetaan…", SOCKET, intro="<nav>Etusivu</nav>"),
}
STUCK = {
    "idle socket": page(RING, IDLE),
    "lost data": page(RING, "new WebSocket(`ws://${location.host}/absent`)"),
    "busy": page("<div aria-busy=true></div>"),
    "message": page("Loading…"),
    "nothing but a ring": page(RING, intro=""),
    "below the screen": page(f"{spacer(3000)}<div class='d spinner'></div>"),
}
FINISHED = {
    "idle socket": page(FEE, IDLE),
    "ornaments": page(
        f"{FEE}<div class=d></div><i class=c></i><div class=b></div><header>{RING}</header>", IDLE
    ),
    "ring with nothing to wait for": page(FEE + RING),
    "gauges": page(f"{FEE}<progress value=3 max=9></progress><div role=progressbar>3</div>", IDLE),
    "indicators put away": page(
        f"{FEE}<div hidden>{RING}Loading…</div><div style='opacity:0' aria-busy=true></div>"
        f"<div style='height:0;overflow:hidden'>{RING}</div><div class=spinner></div>",
        IDLE,
    ),
    "widget in the footer": page(f"{FEE}<footer>Loading…</footer>"),
    "cargo": page(
        f"{FEE}<h2>Loading</h2><p>Loading bay 3</p><p>No <b>loading</b> here</p><table><th>Loading</table>",
        IDLE,
    ),
    "a picture alone": page(f"<canvas width=400 height=300></canvas><footer>{FEE}</footer>", IDLE, intro=""),
}


def socket(delay):
    def answer(request):
        key = request.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest())
        request.wfile.write(
            b"HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Accept: %s\r\n\r\n" % accept
        )
        request.server.stopping.wait(delay)
        request.wfile.write(bytes([0x81, len(FEE)]) + FEE.encode())
        request.server.stopping.wait(60)

    return answer


def events(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
    request.server.stopping.wait(LATE)
    request.wfile.write(f"data: {FEE}\n\n".encode())
    request.server.stopping.wait(60)


@pytest.fixture(scope="module")
def captures(shared, site):
    site.routes |= {"/socket": socket(LATE), "/idle": socket(600), "/events": events}
    site.routes |= {"/late": Reply(FEE, delay=5.5)}
    pages = [*STUCK.values(), *WAITING.values(), *FINISHED.values()]
    urls = {id(reply): site.add(reply) for reply in pages}
    limits = {"seconds": 16, "pages_per_host": 24}
    made = shared.capture_many(urls.values(), modes=["rendered_dom"], limits=limits)
    by_url = {capture.url: capture for capture in made}
    return lambda reply: by_url[urls[id(reply)]]


@pytest.mark.parametrize("name", WAITING)
def test_late_content_is_waited_for(shared, captures, name):
    capture = captures(WAITING[name])
    assert (capture.outcome, capture.reasons) == ("complete", ())
    assert FEE in text_of(shared, capture)


@pytest.mark.parametrize("name", STUCK)
def test_content_that_never_comes_is_partial(captures, name):
    capture = captures(STUCK[name])
    assert capture.outcome == "partial"
    assert any("still waiting for its content" in reason for reason in capture.reasons)


@pytest.mark.parametrize("name", FINISHED)
def test_finished_page_is_complete(captures, name):
    capture = captures(FINISHED[name])
    assert (capture.outcome, capture.reasons) == ("complete", ())


def test_script_whose_connection_is_reset_is_tried_again(shared, site):
    def reset(request):
        request.close_connection = True
        request.connection.setsockopt(SOL_SOCKET, SO_LINGER, struct.pack("ii", 1, 0))
        request.connection.close()

    def script(request):
        is_second_visit = len(site.requests("/resets")) > 1
        return Reply(f"document.write('{FEE}')", "text/javascript") if is_second_visit else reset(request)

    site.add(script, "/reset.js")
    capture = shared.capture(site.add("<script src=/reset.js></script>", "/resets"), ["rendered_dom"])
    assert (capture.reasons, text_of(shared, capture).strip()) == ((), FEE)
    assert cause_of_load_error("ConnectionReset") is Cause.CONNECTION_LOST


def test_moving_indicator_is_seen_when_the_wait_had_no_time_to_watch_it(shared, site, monkeypatch):
    monkeypatch.setattr("recorder.capture.browser.wait._SCRIPTS_AT_WORK", ())  # as on a busy machine
    site.routes["/events"] = events
    capture = shared.capture(site.add(WAITING["stopwatch"]), modes=["rendered_dom"])
    assert (capture.outcome, FEE in text_of(shared, capture)) == ("complete", True)
