"""The address guard, proxies, private CAs, logins and secrets. Every address here is on loopback."""

import base64
import gzip
import json
import os
import select
import shutil
import socket
import stat
import subprocess
import time
from urllib.parse import quote, urlsplit

import pytest
from helpers import BIN, FEE, FETCH, everything_in, make_authority, picture_of, pixels, run, text_of
from loopback import Handler, Reply, Site, html, redirect

from recorder import Archive, InputError
from recorder.capture.http.guard import Network, Zone, zone_of
from recorder.capture.pool.engine import Engine
from recorder.capture.secrets.redaction import Redactor

SECRET = "k9Xw2-Pq7/Zr+5Lm"
PUBLIC = "127.0.0.2"


@pytest.fixture(scope="module")
def public():
    with Site(PUBLIC) as server:
        yield server


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """An archive for which 127.0.0.2 counts as public, and whose names resolve as the test says."""
    answers = {"public.test": [[PUBLIC]], "inside.test": [["127.0.0.1"]]}

    async def resolve(host):
        if host not in answers:
            raise socket.gaierror(socket.EAI_NONAME, "Name not known")
        return answers[host].pop(0) if len(answers[host]) > 1 else answers[host][0]

    with Archive(tmp_path_factory.mktemp("guarded")) as archive:
        archive._engine = Engine(Network(resolve, lambda ip: Zone.PUBLIC if ip == PUBLIC else zone_of(ip)))
        archive.answers = answers
        yield archive


@pytest.mark.parametrize(
    ("zone", "addresses"),
    [
        (Zone.LOOPBACK, "127.0.0.1 ::1 0.0.0.0 :: ::ffff:127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::"),
        (Zone.PRIVATE, "10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 fd12::1 224.0.0.1"),
        (Zone.LINK_LOCAL, "169.254.0.1 fe80::1%eth0 ::ffff:169.254.0.1"),
        (Zone.PUBLIC, "93.184.216.34 2606:2800:220:1::1"),
    ],
)
def test_zones(zone, addresses):
    assert {zone_of(address) for address in addresses.split()} == {zone}


@pytest.mark.browser
def test_public_page_cannot_reach_inside(guarded, public):
    with Site() as inside:
        named = f"inside.test:{inside.port}"
        public.add(redirect(f"{inside.origin}/by-redirect"), "/bounce")
        public.add(Reply(f"fetch('{inside.origin}/by-worker')", "text/javascript"), "/w.js")
        body = (
            f"<p>{FEE}</p><img src='{inside.origin}/i'><img src='/bounce'>"
            f"<iframe src='http://{named}/f'></iframe>"
            f"<script>new WebSocket('ws://{named}/s');new Worker('/w.js');open('{inside.origin}/popup');"
            f"navigator.sendBeacon('http://{named}/b')</script>"
        )
        capture = guarded.capture(public.add(body))
        assert text_of(guarded, capture) == FEE
        assert {refusal.split()[0] for refusal in capture.refusals} == {f"127.0.0.1:{inside.port}", named}
        for modes in (None, ["rendered_dom"]):
            bounced = guarded.capture(f"{public.origin}/bounce", modes=modes)
            assert (bounced.outcome, "loopback address" in bounced.reasons[0]) == ("failed", True)
        assert inside.log == []


@pytest.mark.browser
def test_changed_dns_answer_is_not_followed(guarded, public):
    guarded.answers["rebind.test"] = [[PUBLIC], ["127.0.0.1"]]
    with Site() as inside:
        page = public.add(f"<p>{FEE}</p><img src='http://rebind.test:{inside.port}/i'>")
        assert text_of(guarded, guarded.capture(page.replace(PUBLIC, "rebind.test"))) == FEE
        assert inside.log == []


@pytest.mark.browser
def test_intranet_page_that_moves_outside_hands_on_no_reach(guarded, public, site):
    with Site("127.0.0.3") as other:
        outside = public.add(f"<p>{FEE}</p><img src='{other.origin}/i'>")
        assert guarded.capture(site.add(redirect(outside))).refusals
        assert other.log == []
        assert guarded.capture(site.add(f"<img src='{other.origin}/i'>")).refusals == ()
        assert other.log


@pytest.mark.browser
def test_files_are_out_of_reach(guarded, public, tmp_path):
    (file := tmp_path / "private.txt").write_text(SECRET)
    moved = guarded.capture(public.add(redirect(file.as_uri())))
    assert (moved.outcome, "not HTTP" in moved.refusals[0]) == ("failed", True)
    framed = guarded.capture(public.add(f"<p>{FEE}</p><iframe src='{file.as_uri()}'></iframe>"))
    assert text_of(guarded, framed) == FEE


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ca")
    names = (
        "subjectAltName=DNS:public.test,DNS:only-via-proxy.test,IP:127.0.0.2\nauthorityKeyIdentifier=keyid"
    )
    with Site(PUBLIC, make_authority(folder, "site", names)) as server:
        server.ca = str(folder / "ca.pem")
        server.add(Reply(f"o.textContent='{FEE}'", "text/javascript"), "/s.js")
        server.add("<p id=o></p><script src=/s.js></script>", "/")
        yield server


@pytest.mark.browser
def test_private_ca_works_in_every_mode_and_nothing_else_is_trusted(guarded, secure):
    url = f"https://public.test:{secure.port}/"
    capture = guarded.capture(url, ca_file=secure.ca)
    assert (capture.outcome, text_of(guarded, capture)) == ("complete", FEE)
    tls = capture.evidence["http_fetch"].http.tls
    assert (tls.version, tls.certificates[0][:27]) == ("TLSv1.3", "-----BEGIN CERTIFICATE-----")
    guarded.answers["wrong-name.test"] = [[PUBLIC]]
    for modes in (None, ["screenshot"]):
        for refused in (
            guarded.capture(url, modes),
            guarded.capture(url.replace("public", "wrong-name"), modes, ca_file=secure.ca),
        ):
            assert (refused.outcome, "TLS failed" in refused.reasons[0]) == ("failed", True)


class Proxy(Handler):
    """Reaches every host at 127.0.0.2. Like many real proxies, it wants whole URLs for plain HTTP."""

    def refuses(self):
        self.server.log.append((self.path, self.headers, 0))
        expected = f"Basic {base64.b64encode(f'staff:{SECRET}'.encode()).decode()}"
        return self.headers["Proxy-Authorization"] != expected and not self.send_error(407)

    def relay(self, port, first):
        self.close_connection = True
        with socket.create_connection((PUBLIC, port)) as server:
            server.sendall(first)
            while ready := select.select([server, self.connection], [], [], 5)[0]:
                if not (data := ready[0].recv(65536)):
                    break
                (self.connection if ready[0] is server else server).sendall(data)

    def do_CONNECT(self):
        if not self.refuses():
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            self.relay(int(self.path.rpartition(":")[2]), b"")

    def do_GET(self):
        if not self.refuses():
            url = urlsplit(self.path)
            self.relay(
                url.port,
                f"GET {url.path} HTTP/1.1\r\nHost: {url.netloc}\r\nConnection: close\r\n\r\n".encode(),
            )


@pytest.mark.browser
def test_corporate_proxy_in_every_mode(guarded, public, secure, monkeypatch):
    public.routes |= secure.routes
    with Site(handler=Proxy) as proxy:
        for name in ("HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://staff:{quote(SECRET, safe='')}@127.0.0.1:{proxy.port}")
        for url in (
            f"https://only-via-proxy.test:{secure.port}/",
            f"http://only-via-proxy.test:{public.port}/",
        ):
            capture = guarded.capture(url, ca_file=secure.ca)
            assert (capture.outcome, text_of(guarded, capture)) == ("complete", FEE)
            http = capture.evidence["http_fetch"].http
            assert (http.proxy, http.peer_address) == (f"127.0.0.1:{proxy.port}", None)
        monkeypatch.setenv("NO_PROXY", "other.test, public.test")
        proxy.log.clear()
        assert guarded.capture(f"http://public.test:{public.port}/").outcome == "complete"
        assert proxy.log == []
    assert_not_stored(guarded, f"staff:{SECRET}")


def assert_not_stored(archive, *more):
    stored = everything_in(archive.path)
    for secret in (SECRET, *more):
        for spelling in (secret.encode(), quote(secret, safe="").encode(), base64.b64encode(secret.encode())):
            assert spelling not in stored


@pytest.mark.browser
def test_cookies_and_unknown_headers_are_redacted(archive, site):
    site.add(Reply("{}", "application/json"), "/me")
    script = (
        "<script>fetch('/me',{method:'POST',headers:{'X-Token':document.cookie},"
        "body:JSON.stringify({user:'a',password:document.cookie})})</script>"
    )
    capture = archive.capture(
        site.add(
            Reply(FEE + script, headers={"Set-Cookie": f"s={SECRET}", "X-Session": SECRET, "ETag": '"7"'})
        )
    )
    headers = dict(capture.evidence["http_fetch"].http.response_headers)
    assert (headers["Set-Cookie"], headers["X-Session"], headers["ETag"], capture.redaction_policy) == (
        "[redacted]",
        "[redacted]",
        '"7"',
        2,
    )
    assert SECRET in site.requests("/me")[0]["X-Token"]
    assert_not_stored(archive)


@pytest.mark.parametrize(
    "body",
    [
        "user=a&password=%s&go=1",
        "login%%5Bpasswd%%5D=%s",
        '{"user": {"newPassword": "%s"}}',
        '--b\r\nContent-Disposition: form-data; name="pwd"\r\n\r\n%s\r\n--b--',
        "<s:Password type='x'>%s</s:Password>",
    ],
)
def test_passwords_in_request_bodies(body):
    assert Redactor().request_body((body % "hunter22").encode()) == (body % "[redacted]").encode()


@pytest.mark.browser
def test_url_password_goes_to_its_origin_only_and_an_echo_is_masked(archive, site):
    with Site() as other:
        other.add(Reply("", "text/css"), "/s.css")
        site.add(redirect(f"{other.origin}/s.css"), "/moved.css")

        def page(request):
            if not request.headers["Authorization"]:
                return Reply(status=401, headers={"WWW-Authenticate": "Basic"})
            links = (
                f'<link rel=stylesheet href="{other.origin}/s.css"><link rel=stylesheet href="/moved.css">'
            )
            body = (
                f'{links}<p>{FEE}.</p><p>Key <span style="color:#f00">{SECRET}</span></p>'
                f"<!-- {request.headers['Authorization']} -->"
            )
            return Reply(gzip.compress(body.encode()), headers={"Content-Encoding": "gzip"})

        capture = archive.capture(site.add(page).replace("//", f"//ann:{quote(SECRET, safe='')}@"))
        assert [headers["Authorization"] for headers in other.requests("/s.css")] == [None, None]
    assert (capture.outcome, capture.logged_in, "@" in capture.requested_url) == ("complete", True, False)
    assert all(evidence.masked for evidence in capture.evidence.values())
    assert text_of(archive, capture, "http_fetch") == f"{FEE}.\nKey [redacted]"
    assert not any(red > green + 60 for _, (red, green, _) in picture_of(archive, capture).getcolors(1 << 24))
    assert pixels(picture_of(archive, capture), (0, 0, 0)) > 1500
    assert_not_stored(archive, f"ann:{SECRET}")
    assert archive.verify().ok


def members_only(request):
    is_member = "session=Tok3n" in (request.headers["Cookie"] or "") or request.headers["X-Key"] == SECRET
    return (
        html(f"<p>{FEE}</p><p>{request.headers['Cookie']} {request.headers['X-Key']}</p>")
        if is_member
        else redirect("/login")
    )


@pytest.mark.browser
def test_storage_state_and_headers_from_the_environment(archive, site, tmp_path, monkeypatch):
    url = site.add(members_only)
    site.add("<input type=password>", "/login")
    cookie = {
        "name": "session",
        "value": "Tok3n0123456789",
        "domain": "127.0.0.1",
        "path": "/",
        "expires": -1,
        "httpOnly": True,
        "secure": False,
        "sameSite": "Lax",
    }
    (state := tmp_path / "state.json").write_text(json.dumps({"cookies": [cookie], "origins": []}))
    by_header = {"origin": site.origin, "headers_env": {"X-Key": "PORTAL_KEY"}}
    with pytest.raises(InputError, match="PORTAL_KEY"):
        archive.capture(url, login=by_header)
    monkeypatch.setenv("PORTAL_KEY", SECRET)
    for login in ({"storage_state": str(state)}, by_header):
        capture = archive.capture(url, login=login)
        assert (
            capture.outcome,
            FEE in text_of(archive, capture),
            FEE in text_of(archive, capture, "http_fetch"),
        ) == ("complete", True, True)
    assert archive.capture(url).outcome == "blocked"
    assert (
        archive.capture(url, FETCH, login=by_header | {"origin": "http://127.0.0.1:1"}).outcome == "blocked"
    )
    assert_not_stored(archive, cookie["value"])


@pytest.mark.browser
def test_password_typed_by_a_step_is_kept_out(archive, site, monkeypatch):
    monkeypatch.setenv("PORTAL_PASSWORD", SECRET)
    site.add(lambda request: html(f"<p>{FEE}, and you sent {request.body.decode()}</p>"), "/in")
    url = site.add("<form method=post action=/in><input id=p name=q type=password><button>Go</button></form>")
    steps = [
        {"action": "fill", "selector": "#p", "value_env": "PORTAL_PASSWORD"},
        {"action": "click", "selector": "button"},
    ]
    assert FEE in text_of(archive, archive.capture(url, steps=steps))
    assert_not_stored(archive)


@pytest.mark.skipif(
    not (shutil.which("xvfb-run") and shutil.which("chromium")),
    reason="needs Xvfb and a browser with windows",
)
@pytest.mark.browser
def test_login_in_a_window_is_saved_privately_and_used(site, tmp_path):
    # The page logs itself in, standing in for the user's typing.
    form = site.add(
        Reply("<img src=/logged-in>", headers={"Set-Cookie": "session=Tok3n9876543210; HttpOnly"}), "/form"
    )
    env = {"RECORDER_HOME": str(tmp_path / "home"), "RECORDER_ARCHIVE": str(tmp_path / "archive")}
    command = ["xvfb-run", "-a", BIN / "recorder", "login", "portal", form]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | env) as process:
        while not site.requests("/logged-in") and process.poll() is None:
            time.sleep(0.05)
        process.communicate(b"\n", timeout=60)
    assert stat.S_IMODE((tmp_path / "home/logins/portal.json").stat().st_mode) == 0o600
    assert run("capture", site.add(members_only), "--profile", "portal", env=env).returncode == 0
    assert b"Tok3n9876543210" not in everything_in(tmp_path / "archive")
