"""Login walls and challenges are blocked, and pages that merely resemble them are pages."""

import json

import pytest
from helpers import FEE, FETCH
from hypothesis import given
from hypothesis import strategies as st
from loopback import Reply, html, redirect

from recorder.capture.obstacles.login_addresses import is_login_address, journey

ESSAY = "<p>The holder of a berth shall keep it clear of nets, ropes and crates at all times.</p>" * 14
SHORT = f"<h1>Fees</h1><p>{FEE}.</p>"
PASSWORD = "<form><p>Tunnus <input name=t><p>Salasana <input type=password></p><button>Jatka</button></form>"
IDENTIFIER = "<h1>Tervetuloa</h1><form><input type=email name=e><button>Seuraava</button></form>"
USER_NAME = IDENTIFIER.replace("name=e", "autocomplete=username")
SIGN_ON = "?client_id=7&response_type=code"


def titled(title, body, status=200):
    return Reply(f"<title>{title}</title>{body}", status=status)


# The address asked for, the one redirected to if any, and what is there.
WALLS = {
    "asked address with auth in it": ("/admin/auth/user/", "/admin/login/?next=/admin/auth/user/", PASSWORD),
    "form styled as a menu": ("/w0", "/login?next=/w0", f"<div class=navbar>{PASSWORD}</div>{ESSAY}"),
    "form in place": ("/w1", None, PASSWORD),
    "form under a long notice": ("/w2", "/sisaan?paluu=%2Fw2", ESSAY * 4 + PASSWORD),
    "sign-in heading in place": ("/w3", None, f"<h1>ログイン</h1>{ESSAY}{PASSWORD}"),
    "no form element": ("/w4", None, PASSWORD.replace("form>", "div>")),
    "identifier, return address": ("/w5", "/aloita?r=/w5", IDENTIFIER),
    "identifier, declared": ("/w6", "/aloita-2", USER_NAME),
    "identifier, login address": ("/w7", "/u/login/identifier", IDENTIFIER),
    "OpenID Connect": ("/w8", f"/oauth2/valitse{SIGN_ON}", "<h1>Valitse tili</h1><button>Satama</button>"),
    "SAML by POST": (
        "/w9",
        None,
        "<form method=post><input type=hidden name=SAMLRequest><button>OK</button></form>",
    ),
    "provider's button": ("/w10", "/aloita-3?next=/w10", "<a href=/oauth/start>Jatka Satama-tunnuksella</a>"),
    "demand": ("/w11", None, "<p>You must be logged in to view this page.</p>"),
    "expiry": ("/w12", None, "<p>Ihre Sitzung ist abgelaufen.</p><a href=/login>Weiter</a>"),
    "challenge's title and refusal": (
        "/w13",
        None,
        titled("Just a moment...", "<p>Odota hetki, tarkistamme yhteytesi.", 500),
    ),
    "challenge's title alone": ("/w14", None, titled("Just a moment...", "<script></script>")),
    "picture puzzle": ("/w15", None, "<form>Kirjoita merkit <img src=/captcha.png><input name=c></form>"),
}
PAGES = {
    "guide under a login's address": ("/p1", "/sso/login-guide", SHORT),
    "return address alone": ("/p2", "/moved?from=/p2", SHORT),
    "guide with the site's login link": ("/p3", "/auth/fees", f"<nav><a href=/login>Log in</a></nav>{SHORT}"),
    "login's title": ("/p4", None, titled("Sign in", "<p>Visitors must sign in at the harbour office.</p>")),
    "challenge's title": ("/p5", None, titled("Attention required", SHORT)),
    "many requests": ("/p6", None, "<p>We have had too many requests for berths this year.</p>"),
    "box in the header": ("/p7", None, f"<header>{PASSWORD}</header>{SHORT}"),
    "box in an unmarked header": ("/p8", "/p8-new", f"<div>{PASSWORD}</div>{SHORT}"),
    "box in a side bar": ("/p9", None, f"{SHORT}<div class=sidebar>{PASSWORD}</div>"),
    "box under an article": ("/p10", None, ESSAY + PASSWORD),
    "dialog kept ready": (
        "/p11",
        None,
        f"<style>.modal{{display:none}}</style>{SHORT}<div class=modal>{PASSWORD}</div>",
    ),
    "dialog without its styles": ("/p15", None, f"{ESSAY}<div class=modal>{PASSWORD}</div>"),
    "newsletter": ("/p12", "/p12-new", SHORT + IDENTIFIER),
    "registration": ("/p13", None, "<form><input name=u><input type=password><input type=password></form>"),
    "application with a password": ("/p16", None, "<input type=radio>Kyllä" * 4 + PASSWORD),
    "login page by name": ("/account/sign_in", None, PASSWORD),
    "contact form": ("/p14", None, "<form><textarea></textarea><div class=g-recaptcha></div></form>"),
}


def later(script):
    return f"<main id=app></main><script>const form = {json.dumps(PASSWORD)}; {script}</script>"


DRAWN_WALLS = {
    "client-side route": ("/d1", None, later("history.pushState(0, '', '/sisaan'); app.innerHTML = form")),
    "route in the fragment": (
        "/d2",
        None,
        later(f"location.hash = '/login'; app.innerHTML = {IDENTIFIER!r}"),
    ),
    "dialog": ("/d3", None, f"{ESSAY * 4}<dialog id=d>{PASSWORD}</dialog><script>d.showModal()</script>"),
    "identifier in a dialog": (
        "/d4",
        None,
        f"{ESSAY}<div role=dialog style=position:fixed;top:0;background:#fff>{USER_NAME}</div>",
    ),
    "unmarked cover": (
        "/d5",
        None,
        f"<style>.x{{position:fixed;inset:0;background:#fff}}</style>{ESSAY}<div class=x>{PASSWORD}</div>",
    ),
    "shadow root": (
        "/d6",
        None,
        later("app.appendChild(document.createElement('div')).attachShadow({mode: 'open'}).innerHTML = form"),
    ),
}


def outcomes(archive, site, cases, **options):
    for asked, shown, body in cases.values():
        site.add(body, (shown or asked).partition("?")[0])
        if shown:
            site.add(redirect(shown), asked)
    urls = [site.origin + asked for asked, _, _ in cases.values()]
    captures = archive.capture_many(urls, limits={"retries": 0}, **options)
    return {name: capture.outcome for name, capture in zip(cases, captures, strict=True)}


def test_served_walls_and_pages(shared, site):
    found = outcomes(shared, site, WALLS | PAGES, modes=FETCH)
    assert found == dict.fromkeys(WALLS, "blocked") | dict.fromkeys(PAGES, "complete")


@pytest.mark.browser
def test_drawn_walls_and_pages(shared, site):
    found = outcomes(shared, site, WALLS | DRAWN_WALLS | PAGES, modes=["rendered_dom"])
    assert found == dict.fromkeys(WALLS | DRAWN_WALLS, "blocked") | dict.fromkeys(PAGES, "complete")


@pytest.mark.browser
def test_with_a_saved_login(shared, site, tmp_path):
    cookie = {"name": "session", "value": "expired-long-ago", "domain": "127.0.0.1", "path": "/"}
    (tmp_path / "state.json").write_text(json.dumps({"cookies": [cookie | {"expires": -1}], "origins": []}))
    site.add(Reply("{}", "application/json", 401), "/data")
    cases = {
        "teaser": ("/l1", None, ESSAY + PASSWORD),
        "notice": ("/l2", None, f"{ESSAY}<div role=alertdialog>Your session has expired.</div>"),
        "refused data": ("/l3", None, html(f"{SHORT}<script>fetch('/data')</script>")),
        "settings": ("/l4", None, f"<a href=/logout>Ulos</a><h1>Posti</h1>{PASSWORD}"),
        "box in the header": ("/l5", None, f"<header>{PASSWORD}</header>{SHORT}"),
        "public view": ("/l6", None, f"<nav><a href=/in>Anmelden</a></nav>{ESSAY}"),
        "another login": ("/l7", None, f"<a href=/in>Log in</a><button hidden>Sign out</button>{ESSAY}"),
        "hidden offer": ("/l8", None, f"<nav><a href=/in hidden>Log in</a></nav>{ESSAY}"),
    }
    login = {"storage_state": str(tmp_path / "state.json")}
    found = outcomes(shared, site, cases, login=login)
    expected = ["blocked", "blocked", "partial", "complete", "complete", "blocked", "complete", "complete"]
    assert list(found.values()) == expected
    assert shared.capture(f"{site.origin}/l6", login=login, wait_for_text="berth").outcome == "complete"
    (tmp_path / "state.json").write_text(json.dumps({"cookies": [cookie | {"domain": "portal.example"}]}))
    assert shared.capture(f"{site.origin}/l6", login=login).outcome == "complete"


@given(st.text())
def test_any_address_can_be_judged(text):
    url = f"https://example.org/fees?{text}"
    assert is_login_address(text) in (True, False)
    assert not journey([url, url]).was_moved
