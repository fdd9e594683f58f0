"""Consent is called declined only on evidence. The banners here are imitations."""

import pytest
from helpers import FEE, text_of

pytestmark = pytest.mark.browser

WORDS = "We use cookies to improve your experience."
CLOSE = "choice.textContent = `Chose ${this.textContent}`; this.parentNode.remove()"
STORE = "document.cookie = 'cc_cookie=1';"


def banner(*labels, script=CLOSE, button=""):
    buttons = "".join(f'<button {button} onclick="{script}">{label}</button>' for label in labels)
    return f'<div class=cm-wrapper style="position:fixed;inset:0;background:#fff">{WORDS}{buttons}</div>'


def managed(script):
    return f"<div id=cc-main>{banner('Ei', script=script, button='class=cm__btn data-role=necessary')}</div>"


NOTICE = (
    '<div class="cc-window cc-type-opt-in" aria-describedby="cookieconsent:desc" style="position:fixed">'
    f'{WORDS}<a class=cc-dismiss onclick="{CLOSE}">Got it</a></div>'
)
RELOADING = managed(STORE + "location.reload()") + (
    "<script>if (document.cookie) document.querySelector('#cc-main').remove()</script>"
)
INVITATION = banner("Accept", "Decline").replace(WORDS, "Join the harbour meeting?")
OTHER_WORDS = (
    '<div style="position:fixed">Keräämme tietoja. <a href=/privacy>Lue</a><button class=x-save>Joo</button>'
    f'<button class=x-decline onclick="{CLOSE}">Ei käy</button></div>'
)
# The banner, the outcome, how the log begins, and whether the banner is still there.
CASES = {
    "known manager": (managed(STORE + CLOSE), "complete", "declined", False),
    "manager that loads the page again": (RELOADING, "complete", "declined", False),
    "unknown manager": (banner("Accept all", "Reject all"), "complete", "declined", False),
    "other words": (OTHER_WORDS, "complete", "declined", False),
    "not about privacy": (INVITATION, "complete", "found no banner", False),
    "choice not stored": (managed(CLOSE), "partial", "pressed 'Ei'", False),
    "dead button": (banner("Reject all", script=""), "partial", "pressed 'Reject all'", True),
    "no way to refuse": (banner("Accept all"), "complete", "left the banner", True),
    "rule that would agree": (NOTICE, "complete", "left the banner", True),
    "no banner": ("<button>Reject</button>", "complete", "found no banner", False),
}


@pytest.fixture(scope="module")
def captures(shared, site):
    urls = [site.add(f"<p>{FEE}</p><p id=choice></p>{markup}") for markup, *_ in CASES.values()]
    return dict(zip(CASES, shared.capture_many(urls, consent="decline"), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_declining(shared, captures, name):
    capture, (_, outcome, logged, stays) = captures[name], CASES[name]
    (detail,) = (action.detail for action in capture.actions if action.action == "consent")
    text = text_of(shared, capture)
    assert (capture.outcome, detail[: len(logged)], WORDS in text) == (outcome, logged, stays)
    assert "Chose Accept" not in text
    assert "Chose Got it" not in text
    assert "Chose Decline" not in text


def test_view_from_before_is_kept(shared, captures):
    untouched = captures["known manager"].untouched["rendered_dom"].evidence_id
    assert shared.cite(untouched, FEE).attachments["screenshot"].visibility == "covered"


@pytest.mark.parametrize("markup", [managed(CLOSE), banner("Accept all")], ids=["known", "unknown"])
def test_hiding_answers_nothing(shared, site, markup):
    capture = shared.capture(site.add(f"<p>{FEE}</p><p id=choice></p>{markup}"), consent="hide")
    assert text_of(shared, capture).strip() == FEE
    assert capture.actions[0].detail.endswith("without answering it")
