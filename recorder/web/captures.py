"""The pages of a capture and of a passage."""

from collections.abc import Iterator
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256
from datasette.utils.asgi import Response

from recorder.export.capture_check import check_capture
from recorder.model.base import Mode
from recorder.model.evidence import Capture, Http
from recorder.model.passage import Anchoring, Passage
from recorder.quoting.anchoring import TEXT_MODES
from recorder.web.context import Context
from recorder.web.panes import Mark, only_in, pane

MOST_QUOTES = 200
MOST_LOOKS = 50
_QUOTES = """
SELECT entry_id, max(rowid) FROM anchorings WHERE capture_id = ? GROUP BY passage_id
ORDER BY passage_id IS NOT ?, min(rowid) LIMIT ?
"""
_LOOKS = """
SELECT capture_id, captured_at, outcome, (
    SELECT entry_id FROM anchorings WHERE anchorings.capture_id = captures.capture_id AND passage_id = ?1
    ORDER BY rowid DESC LIMIT 1
) AS entry_id
FROM captures WHERE url = ?2 ORDER BY captured_at DESC LIMIT ?3
"""
# Comparing takes milliseconds a capture, so only the newest ones that were never compared are compared now.
_COMPARED_NOW = 5
_USES = """
SELECT DISTINCT cited_by, coalesce(claims.text, answers.question, answers.text) AS text, support_status
FROM citations LEFT JOIN claims ON claim_id = cited_by LEFT JOIN answers ON answers.answer_id = cited_by
WHERE {column} = ? ORDER BY citations.rowid DESC LIMIT 50
"""


def uses(context: Context, column: str, record_id: str) -> list[dict[str, Any]]:
    """The answers and claims that cite a passage or a fact."""
    may_see = {"answers", "claims", "citations"} <= context.tables
    return context.query(_USES.format(column=column), record_id) if may_see else []


def capture(context: Context) -> Response:
    catalogue, arguments = context.catalogue, context.request.args
    shown = catalogue.one(context.request.url_vars["id"], Capture)
    may_see = {"passages", "anchorings"} <= context.tables
    ids = catalogue.ids(_QUOTES, shown.id, arguments.get("quote"), MOST_QUOTES + 1) if may_see else []
    quotes = [catalogue.one(each, Anchoring) for each in ids[:MOST_QUOTES]]
    texts = context.archive.tracker.attacher.texts(shown.evidence)
    pages = {mode: catalogue.page(text) for mode, text in texts.items()}
    text_id, _, number = arguments.get("chunk", "").rpartition(".")
    panes = {}
    for mode, other in (TEXT_MODES, TEXT_MODES[::-1]):
        if mode in pages:
            marks = [
                *_marks(quotes, mode, texts[mode].text_id),
                *(only_in(pages[mode], pages[other]) if other in pages else ()),
            ]
            wanted = int(number[:9]) if text_id == texts[mode].text_id and number.isdecimal() else None
            panes[mode] = pane(pages[mode], marks, wanted)
    fetch = shown.evidence.get("http_fetch")
    return context.page(
        "capture.html",
        capture=shown,
        quotes=quotes,
        has_more_quotes=len(ids) > MOST_QUOTES,
        texts=texts,
        panes=panes,
        http=fetch and fetch.http,
        browser=next((each for each in shown.evidence.values() if each.browser), None),
        certificates=[*_certificates(fetch.http)] if fetch and fetch.http else [],
    )


def _marks(quotes: list[Anchoring], mode: Mode, text_id: str) -> Iterator[Mark]:
    for quote in quotes:
        place = quote.attachments.get(mode)
        if place and place.text_id == text_id and place.start is not None and place.end is not None:
            yield Mark(place.start, place.end, quote.passage_id)


def _certificates(http: Http) -> Iterator[dict[str, Any]]:
    for pem in http.tls.certificates if http.tls else ():
        try:
            each = x509.load_pem_x509_certificate(pem.encode())
            names = {"Subject": each.subject.rfc4514_string(), "Issuer": each.issuer.rfc4514_string()}
        except ValueError:  # OpenSSL accepts some that are not strict DER
            yield {"As sent": pem}
            continue
        valid = f"{each.not_valid_before_utc:%Y-%m-%d} to {each.not_valid_after_utc:%Y-%m-%d}"
        yield names | {"Valid": valid, "SHA-256": each.fingerprint(SHA256()).hex()}


def check(context: Context) -> Response:
    shown = context.catalogue.one(context.request.url_vars["id"], Capture)
    return context.page("check.html", capture=shown, check=check_capture(context.catalogue, shown))


def passage(context: Context) -> Response:
    catalogue = context.catalogue
    shown = catalogue.one(context.request.url_vars["id"], Passage)
    looks = context.query(_LOOKS, shown.id, shown.url, MOST_LOOKS + 1)
    for number, look in enumerate(looks):
        is_known = look["entry_id"] or number < _COMPARED_NOW
        look["anchoring"] = (
            context.archive.tracker.anchoring(shown.id, look["capture_id"]) if is_known else None
        )
    facts = "SELECT fact_id, field, value FROM facts WHERE passage_id = ? LIMIT 50"
    page = catalogue.page(catalogue.text_named(shown.text_id))
    units = page.units_of(shown.start, shown.end)
    return context.page(
        "passage.html",
        before=page.text[page.units[units[0]].start : shown.start],
        after=page.text[shown.end : page.units[units[-1]].end],
        passage=shown,
        capture=catalogue.one(shown.capture_id, Capture),
        has_picture=any(each.boxes for each in shown.attachments.values()),
        looks=looks[:MOST_LOOKS],
        has_more_looks=len(looks) > MOST_LOOKS,
        facts=context.query(facts, shown.id) if "facts" in context.tables else [],
        uses=uses(context, "passage_id", shown.id),
    )
