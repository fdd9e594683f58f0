"""Pages of the kinds that capture tools get wrong, all captured in one batch with default settings."""

import gzip
import io
from dataclasses import dataclass

import pytest
from helpers import BLOCK, CYAN, FEE, picture_of, pixels, spacer, stored_bodies, text_of
from loopback import Reply, html, raw
from PIL import Image

pytestmark = pytest.mark.browser

SEAL = Reply(
    (
        '<svg xmlns="http://www.w3.org/2000/svg" width="200" height="100">'
        '<rect width="200" height="100" fill="#0ff"/></svg>'
    ),
    "image/svg+xml",
)
PHOTOGRAPH = io.BytesIO()
Image.new("RGB", (2400, 1200), CYAN).save(PHOTOGRAPH, "PNG")
LAZILY_DECODED = '<img decoding="async" width="200" src="/photograph-%d.png">'
LEGACY_SCRIPT = 'o.textContent="Gebühr: 85 €"'.encode("cp1252")
WORKER = b'fetch("/worker-data").then(r=>r.text()).then(t=>postMessage(t))'
SHARED_WORKER = b'onconnect=e=>fetch("/shared-data").then(r=>r.text()).then(t=>e.ports[0].postMessage(t))'
STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: %s\r\n\r\n"
CROSS = "`http://localhost:${location.port}`"


def scripted(script, head=""):
    words = ",".join(f'"{word}"' for word in FEE.split())
    setup = f'const T=[{words}].join(" "),show=t=>o.textContent=t,get=u=>fetch(u).then(r=>r.text());'
    return html(f'<h1>Permits</h1><p id="o">Wait</p><script>{setup}{script}</script>', head)


@dataclass
class Case:
    page: object
    text: str = FEE
    absent: str | None = None
    blocks: int = 0
    outcome: str = "complete"


PARTS = {
    "/fee": Reply(FEE, "text/plain"),
    "/slow-fee": Reply(FEE, "text/plain", delay=3),
    "/very-slow-fee": Reply(FEE, "text/plain", delay=7),
    "/step": Reply("x", "text/plain", delay=0.4),
    "/never": Reply(delay=60),
    "/never.woff2": Reply(delay=60),
    "/broken": Reply(status=500),
    "/unread": Reply("{}", "application/json", headers={"Cache-Control": "no-store"}),
    "/events": raw(STREAM_HEAD % b"text/event-stream", b"data: %s\n\n" % FEE.encode(), pause=0.5, hang=True),
    "/lines": raw(STREAM_HEAD % b"application/x-ndjson", FEE.encode(), pause=0.2, hang=True),
    "/plain": html(f"<p>{FEE}</p>{BLOCK}"),
    "/late": scripted("setTimeout(()=>show(T),1200)"),
    "/nest": html('<p>Outer frame.</p><iframe src="/plain" width="260" height="200"></iframe>'),
    "/long": html(f"{spacer(2500)}<p>{FEE}</p>{BLOCK}"),
    "/seal.svg": SEAL,
    **{f"/photograph-{n}.png": Reply(PHOTOGRAPH.getvalue(), "image/png") for n in (1, 2)},
    "/legacy.js": Reply(LEGACY_SCRIPT, "text/javascript; charset=windows-1252"),
    "/worker.js": Reply(WORKER, "text/javascript"),
    "/shared.js": Reply(SHARED_WORKER, "text/javascript"),
    "/worker-data": Reply(FEE + " (worker)", "text/plain", delay=0.2),
    "/shared-data": Reply(FEE + " (shared)", "text/plain", delay=0.2),
    "/module.js": Reply(f'export default "{FEE}"', "text/javascript", delay=0.3),
}
CASES = {
    "slow reply": Case(scripted("get('/slow-fee').then(show)")),
    "very slow reply behind a loading sign": Case(
        scripted("show('Loading…');get('/very-slow-fee').then(show)")
    ),
    "chained requests": Case(scripted("(async()=>{for(let n=0;n<8;n++)await get('/step?n='+n);show(T)})()")),
    "timer": Case(scripted("setTimeout(()=>show(T),2000)")),
    "timer after a slow reply": Case(scripted("get('/slow-fee').then(t=>setTimeout(show,1500,t))")),
    "countdown by interval": Case(
        scripted("let n=2,i=setInterval(()=>{if(!--n){clearInterval(i);show(T)}},1000)")
    ),
    "countdown by timeouts": Case(scripted("(function f(n){n?setTimeout(f,200,n-1):show(T)})(9)")),
    "countdown by frames": Case(
        scripted("const s=Date.now();(function f(){Date.now()-s>1500?show(T):requestAnimationFrame(f)})()")
    ),
    "dynamic import": Case(scripted("import('/module.js').then(m=>show(m.default))")),
    "meta redirect": Case(html("Moving", '<meta http-equiv="refresh" content="2;url=/plain">'), blocks=1),
    "refresh header": Case(Reply("Moving", headers={"Refresh": "1; url=/plain"}), blocks=1),
    "script redirect to a late page": Case(scripted("setTimeout(()=>location='/late',500)")),
    "late text in a cross-site frame": Case(
        html(f"<iframe id=f></iframe><script>f.src={CROSS}+'/late'</script>")
    ),
    "polling": Case(
        scripted("show(T);(function p(){get('/fee?t='+Date.now()).then(()=>setTimeout(p,100))})()")
    ),
    "long poll": Case(scripted("show(T);get('/never')")),
    "event stream": Case(scripted("new EventSource('/events').onmessage=e=>show(e.data)")),
    "streamed reply": Case(
        scripted(
            "fetch('/lines').then(r=>r.body.getReader().read()).then(c=>show(new "
            "TextDecoder().decode(c.value)))"
        )
    ),
    "unread reply": Case(scripted("fetch('/unread');show(T)")),
    "endless animation": Case(
        html(
            f'<p>{FEE}</p><p style="animation:t 1s infinite">*</p>',
            "<style>@keyframes t{to{rotate:1turn}}</style>",
        )
    ),
    "fade in": Case(
        html(f'<p style="animation:f .5s 1s both">{FEE}</p>', "<style>@keyframes f{from{opacity:0}}</style>")
    ),
    "large pictures that decode when they like": Case(
        html(f"<p>{FEE}</p>{spacer(300)}{LAZILY_DECODED % 1}{spacer(6000)}{LAZILY_DECODED % 2}"), blocks=2
    ),
    "font that never comes": Case(
        html(
            f"<p>{FEE}</p>", "<style>@font-face{font-family:F;src:url(/never.woff2)}p{font-family:F}</style>"
        )
    ),
    "data that fails": Case(scripted("get('/broken');show(T)"), outcome="partial"),
    "worker": Case(scripted("new Worker('/worker.js').onmessage=e=>show(e.data)")),
    "shared worker": Case(scripted("new SharedWorker('/shared.js').port.onmessage=e=>show(e.data)")),
    "slots in display order": Case(
        html(
            "<div id=h><b slot=b>85 pounds</b><b slot=a>The permit</b><b>unslotted</b></div><script>"
            'h.attachShadow({mode:"closed"}).innerHTML="<slot name=a></slot> costs <slot name=b></slot>'
            '"</script>'
        ),
        absent="unslotted",
    ),
    "nested frames far down": Case(
        html(
            f"{spacer(4000)}<iframe id=f width=500 height=280></iframe><script>f.src={CROSS}+'/nest'</script>"
        ),
        blocks=1,
    ),
    "sandboxed frame far down": Case(
        html(f'{spacer(3000)}<iframe sandbox src="/plain" height=250></iframe>'), blocks=1
    ),
    "frame as the whole page": Case(
        html('<iframe src="/long" style="width:100%;height:95vh;border:0"></iframe>'), blocks=1
    ),
    "overwritten built-ins": Case(
        scripted(
            "const later=setTimeout,all=[JSON,Array.prototype,Promise,Reflect,Math,Function.prototype,"
            "Object,EventTarget.prototype]"
            ".flatMap(o=>Reflect.ownKeys(o).map(k=>({o,k})));for(let i=0;i<all.length;"
            "i++)try{all[i].o[all[i].k]=()=>'FAKE'}catch{};"
            "later(()=>show(T),900);window.CustomEvent=window.MutationObserver=window.performance=window.scrollTo=window.agent=null;"
            "Object.defineProperty(HTMLElement.prototype,'innerText',{get:()=>'FAKE'});"
            "Object.prototype.toJSON=()=>'FAKE'"
        ),
        absent="FAKE",
    ),
    "broken characters": Case(
        scripted(
            r"show(T+'\ud800');document.title=document.documentElement.lang='\udc00';"
            r"document.body.insertAdjacentHTML('beforeend','<a href=/\ud800>link</a>');alert('\ud800')"
        )
    ),
    "wide right-to-left page": Case(
        html(
            f'<body dir=rtl><div style="width:2500px;text-align:left"><bdi>{FEE}</bdi>'
            f'<div style="float:left">{BLOCK}</div></div>'
        ),
        blocks=1,
    ),
    "lazy content in a small frame": Case(
        html(f'{spacer(3000)}<iframe loading=lazy height=250 src="/plain"></iframe>'), blocks=1
    ),
    "scroller in a shadow root": Case(
        html(
            "<div id=h></div><script>h.attachShadow({mode:'open'}).innerHTML="
            f"'<main style=height:95vh;overflow:auto>{spacer(3000)}{FEE}{BLOCK}</main>'</script>"
        ),
        blocks=1,
    ),
    "page that scrolled itself": Case(
        html(f"{BLOCK}{spacer(5000)}<p>{FEE}</p><script>scrollTo(0,9999)</script>"), blocks=1
    ),
    "document.write": Case(
        html(
            f"<script>onload=()=>{{document.write('<p id=o></p>');document.close();"
            f"setTimeout(()=>o.append('{FEE}'),900)}}</script>"
        )
    ),
    "frameset": Case(
        Reply('<frameset cols="30%,70%"><frame src="/fee"><frame src="/plain"></frameset>'), blocks=1
    ),
    "element named agent": Case(html(f'<p id="agent">{FEE}</p>')),
    "lazy image": Case(
        html(f'<p>{FEE}</p>{spacer(8000)}<img loading=lazy src="/seal.svg" width=200 height=100>'), blocks=1
    ),
    "hidden again on leaving": Case(
        html(
            f'{spacer(3000)}<div id=r style="opacity:0"><p>{FEE}</p>{BLOCK}</div>{spacer(3000)}'
            "<script>new IntersectionObserver(e=>r.style.opacity=+e[0].isIntersecting).observe(r)</script>"
        ),
        blocks=1,
    ),
    "debounced scroll handler": Case(
        html(
            f"{spacer(2500)}<div id=r style='height:200px'></div>{spacer(2500)}<script>let t;"
            f"onscroll=()=>{{clearTimeout(t);t=setTimeout(()=>{{"
            f"if(Math.abs(r.getBoundingClientRect().top-300)<500)r.innerHTML='<p>{FEE}</p>"
            f"{BLOCK}'}},120)}}</script>"
        ),
        blocks=1,
    ),
    "content-visibility": Case(
        html(f'{spacer(5000)}<div style="content-visibility:auto"><p>{FEE}</p>{BLOCK}</div>'), blocks=1
    ),
    "app shell": Case(
        html(
            '<div style="position:fixed;inset:0;display:flex;flex-direction:column"><header>'
            'Top</header><div style="flex:1;display:flex;min-height:0">'
            '<nav style="width:200px">Menu</nav><main style="flex:1;overflow:auto">'
            f'{spacer(3000)}<img loading=lazy src="/seal.svg"><p>{FEE}</p></main></div></div>'
        ),
        blocks=1,
    ),
    "body as the scroller": Case(
        html(
            f"{spacer(3000)}<p>{FEE}</p>{BLOCK}",
            "<style>html{height:100%;overflow:hidden}body{height:100%;margin:0;overflow:auto}</style>",
        ),
        blocks=1,
    ),
    "very tall": Case(html(f"{spacer(100000)}<p>{FEE}</p>{BLOCK}"), blocks=1),
    "block across two tiles": Case(html(f"<p>{FEE}</p>{spacer(16290)}{BLOCK}"), blocks=1),
    "sticky header once": Case(
        html(
            f'<div style="position:sticky;top:0">{BLOCK}</div>{spacer(40000)}<p>{FEE}</p><script>'
            "onscroll=()=>0</script>"
        ),
        blocks=1,
    ),
    "scripting media query": Case(
        html(
            f"<p>{FEE}</p>{BLOCK}<script>setInterval(()=>0,50)</script>",
            "<style>@media(scripting:none){div{display:none}}</style>",
        ),
        blocks=1,
    ),
    "webgl": Case(
        html(
            f"<p>{FEE}</p><canvas id=c width=200 height=100></canvas><script>g=c.getContext('webgl');"
            "g.clearColor(0,1,1,1);g.clear(16384)</script>"
        ),
        blocks=1,
    ),
    "scripts forbidden": Case(
        Reply(f"<p>{FEE}</p>", headers={"Content-Security-Policy": "sandbox; default-src 'none'"})
    ),
    "dialogs": Case(scripted("alert('Hello');prompt('Name?');show(T)")),
    "legacy script": Case(html('<p id=o></p><script src="/legacy.js"></script>'), text="Gebühr: 85 €"),
    "compressed page": Case(
        Reply(gzip.compress(f"<p>{FEE}</p>".encode()), headers={"Content-Encoding": "gzip"})
    ),
    "404": Case(Reply(f"<p>{FEE}</p>", status=404)),
}


@pytest.fixture(scope="module")
def captures(shared, site):
    site.routes |= PARTS
    urls = [site.add(case.page) for case in CASES.values()]
    return dict(zip(CASES, shared.capture_many(urls, limits={"seconds": 60}), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_page_is_recorded_as_a_reader_saw_it(shared, captures, name):
    case, capture = CASES[name], captures[name]
    assert capture.outcome == case.outcome, capture.reasons
    text = text_of(shared, capture)
    assert case.text in text
    assert not case.absent or case.absent not in text
    assert pixels(picture_of(shared, capture)) == pytest.approx(case.blocks * 200 * 100, abs=410)


def test_restless_pages_still_settle_and_say_what_was_left_open(captures):
    for name in (
        "polling",
        "long poll",
        "event stream",
        "streamed reply",
        "endless animation",
        "font that never comes",
    ):
        assert captures[name].evidence["rendered_dom"].browser.timing.met, name
    (unanswered,) = captures["long poll"].evidence["rendered_dom"].browser.timing.unanswered
    assert unanswered.endswith("/never")


def test_bodies_are_stored_as_served_for_workers_and_streams_too(shared, captures):
    wanted = {
        LEGACY_SCRIPT,
        WORKER,
        SHARED_WORKER,
        f"{FEE} (worker)".encode(),
        f"{FEE} (shared)".encode(),
        b"{}",
    }
    assert wanted - stored_bodies(shared.path) == set()


def test_stored_dom_holds_shadow_roots_and_frames(shared, captures):
    shadow = shared.content(captures["slots in display order"].evidence["rendered_dom"].evidence_id)
    assert b'<template shadowrootmode="closed"><slot name="a">' in shadow
    evidence = captures["nested frames far down"].evidence["rendered_dom"]
    dom = shared.content(evidence.evidence_id)
    assert [frame.url.rpartition("/")[2] for frame in evidence.frames[1:]] == ["nest", "plain"]
    assert FEE.encode() in dom[evidence.frames[2].start : evidence.frames[2].end]


def test_what_was_done_to_a_page_is_listed(captures):
    assert {"scroll", "resize"} <= {action.action for action in captures["app shell"].actions}
    assert [action.action for action in captures["dialogs"].actions] == ["dialog", "dialog"]
    assert captures["404"].actions == ()


def test_archive_of_all_these_verifies(shared, captures):
    assert shared.verify().faults == ()
