"""Recognises what stood in for a page: a rate limit, a bot challenge or a login wall."""

import re
from urllib.parse import urlsplit

from recorder.capture.http.exchange import Exchange
from recorder.model.text import Extracted
from recorder.text.served import format_of

# An interstitial says little. A real page about CAPTCHAs or logins says more.
_SHORT_PAGE = 700
_CHALLENGE_TITLE = re.compile(
    r"just a moment|attention required|pardon our interruption|making sure you.re not a bot|ddos-guard"
    r"|are you a (robot|human)|human verification|bot verification|request rejected|security checkpoint",
    re.I,
)
_CHALLENGE_TEXT = re.compile(
    r"(verify|verifying|confirm|prove) (that )?you(.re| are) (a )?(human|not a (ro)?bot)|are you a robot"
    r"|checking (your browser|if the site connection)|enable javascript and cookies to continue"
    r"|unusual traffic from your|press (&|and) hold|complete the (captcha|security check)"
    r"|the requested url was rejected|incapsula incident|you have been blocked|too many requests"
    r"|(dass|ob) sie ein mensch sind|que vous êtes (un )?humain|que (usted es|eres) (un ser )?humano",
    re.I,
)
_CHALLENGE_MARKUP = re.compile(
    rb"captcha-delivery\.com|_cf_chl_opt|id=.?px-captcha|awswaf\.com/[^\"']*challenge|sec-if-cpt-container"
    rb"|_Incapsula_Resource\?(?:SWUDNSAI|CWUDNSAI)|anubis_challenge"
)
_CAPTCHA_WIDGET = re.compile(rb"class=.?(?:g-recaptcha|h-captcha|cf-turnstile)")
_LOGIN_ADDRESS = re.compile(
    r"(?<![a-z])(log[-_]?[io]n|sign[-_]?in|sso|oauth2?|authori[sz]e|auth|anmeld\w+|connexion)(?![a-z])", re.I
)
_LOGIN_DEMAND = re.compile(
    (
        r"(must|need to|please) (be )?(log|sign)(ged|ed)?[ -]?in\b|(log|sign)[ -]?in (is required|required|"
        r"to (continue|view|read|see))"
    ),
    re.I,
)
PASSWORD_FIELD = re.compile(rb"<input\b[^<>]{0,500}type\s*=\s*[\"']?password", re.I)


def declares_challenge(exchange: Exchange) -> bool:
    return exchange.header("cf-mitigated") == "challenge" or bool(exchange.header("x-amzn-waf-action"))


def obstacle(
    response: Exchange,
    asked: str,
    shown: str,
    markup: bytes,
    extracted: Extracted | None,
    asks_password: bool,
) -> str | None:
    """What stood in for the page, if anything did."""
    status, text = response.status, extracted.text if extracted else ""
    is_html = format_of(markup, response.header("content-type")) == "html"
    is_short = is_html and len(text) < _SHORT_PAGE
    says_challenge = is_short and (
        _CHALLENGE_TITLE.search((extracted and extracted.title) or "")
        or _CHALLENGE_TEXT.search(text)
        or _CHALLENGE_MARKUP.search(markup)
        or (
            len(text) < 150
            and _CAPTCHA_WIDGET.search(markup)
            and not re.search(rb"<textarea|type=.?email", markup)
        )
    )
    if status == 429 or (status == 503 and "rate limit" in text.lower()):
        return f"a rate limit stood in for the page (HTTP {status})"
    if declares_challenge(response) or says_challenge:
        return f"a bot challenge stood in for the page (HTTP {status})"
    if status in (401, 407, 511):
        return f"a login is required (HTTP {status})"
    if status == 403:
        return "the server refused access (HTTP 403)"
    if not _is_login_address(asked):
        was_sent_to_login = _is_login_address(shown) and len(text) < 5 * _SHORT_PAGE
        was_moved = urlsplit(shown)[1:3] != urlsplit(asked)[1:3]
        is_only_a_form = asks_password and len(text) < (_SHORT_PAGE if was_moved else _SHORT_PAGE // 3)
        if (
            was_sent_to_login
            or is_only_a_form
            or (is_short and (asks_password or len(text) < 150) and _LOGIN_DEMAND.search(text))
        ):
            return "a login wall stood in for the page"
    return None


def _is_login_address(url: str) -> bool:
    parts = urlsplit(url)
    return bool(
        _LOGIN_ADDRESS.search(f"{(parts.hostname or '').partition('.')[0]} {parts.path} {parts.fragment}")
    )
