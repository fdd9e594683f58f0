"""Recognises a page that tests whether its visitor is a person."""

import re

from recorder.capture.http.exchange import Exchange
from recorder.capture.obstacles.arrival import Arrival

# A challenge says little. A real page about CAPTCHAs says more.
_SHORT_PAGE = 700
_A_FEW_LINES = 200
_A_FEW_WORDS = 20
_TITLE = re.compile(
    r"just a moment|attention required|pardon our interruption|making sure you.re not a bot|ddos-guard"
    r"|are you a (robot|human)|human verification|bot verification|request rejected|security check",
    re.I,
)
_TEXT = re.compile(
    r"(verify|verifying|confirm|prove|sure) (that )?you(.re| are) (a )?(human|not a (ro)?bot)|are you a robot"
    r"|checking (your browser|if the site connection)|enable javascript and cookies to continue"
    r"|unusual traffic from your|press (&|and) hold to confirm|^press & hold$|think you (were|are) a bot"
    r"|complete the (captcha|security check)|the requested url was rejected|incapsula incident"
    r"|you have been blocked|^\W*(error )?(429\W*)?too many requests"
    r"|(dass|ob) sie (ein mensch|kein roboter) sind|que vous (êtes (un )?humain|n.êtes pas un robot)"
    r"|que (usted es|eres) (un ser )?humano|que no (es|eres) un robot|non (sei|essere) un robot"
    r"|que você (é humano|não é um robô)|geen robot bent|nie jesteś robotem|что вы (не робот|человек)"
    r"|ロボットではない|人間であることを確認|人机验证|确认您是真人",
    re.I | re.M,
)
_MARKUP = re.compile(
    rb"captcha-delivery\.com|_cf_chl_opt|id=.?px-captcha|awswaf\.com/[^\"']*challenge|sec-if-cpt-container"
    rb"|_Incapsula_Resource\?(?:SWUDNSAI|CWUDNSAI)|anubis_challenge|ddos-guard/js-challenge"
)
_WIDGET = re.compile(
    rb"class=.?(?:g-recaptcha|h-captcha|cf-turnstile|frc-captcha)|<(?:altcha|cap)-widget"
    rb"|<(?:input|img)\b[^<>]{0,300}captcha",
    re.I,
)
_FORM_WITH_A_PURPOSE = re.compile(rb"<textarea(?![^<>]{0,200}captcha)|type=.?(?:email|password)", re.I)
_RELOADS = re.compile(rb"http-equiv=.?refresh|location\.reload", re.I)


def declares_challenge(exchange: Exchange) -> bool:
    return exchange.header("cf-mitigated") == "challenge" or bool(exchange.header("x-amzn-waf-action"))


def is_challenge(arrival: Arrival) -> bool:
    text, markup = arrival.text, arrival.markup
    if len(text) >= _SHORT_PAGE:
        return False
    if _TEXT.search(text) or _MARKUP.search(markup):
        return True
    has_widget = bool(_WIDGET.search(markup)) and not _FORM_WITH_A_PURPOSE.search(markup)
    if not _TITLE.search(arrival.title):
        return has_widget and len(text) < _A_FEW_LINES
    # A notice can have such a title too, but it is served as a page, stays, and says something.
    says_nothing = len(text.replace(arrival.title, "").strip()) < _A_FEW_WORDS
    is_refusal = arrival.response.status not in (200, 304, 404, 410)
    return has_widget or says_nothing or is_refusal or bool(_RELOADS.search(markup))
