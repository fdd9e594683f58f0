"""The pages of a capture and of a passage."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal

from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256
from datasette.utils.asgi import Response

from recorder.catalogue import Catalogue
from recorder.history.pages import PageHistory
from recorder.history.shows import Shows
from recorder.model.errors import DamageError
from recorder.model.evidence import Capture, Evidence, Http
from recorder.model.passage import Anchoring, Passage
from recorder.model.text import Text
from recorder.quoting.anchoring import TEXT_MODES
from recorder.quoting.exhibits import exhibit_pane, exhibits, quote_highlights
from recorder.quoting.hashes import saved_file_hash, text_hash
from recorder.store.queries import IndexRow, answers, facts, passages
from recorder.text.panes import only_in, pane
from recorder.verification.capture_check import check_capture
from recorder.web.context import Context
from recorder.web.search import found_words

MOST_QUOTES = 200
MOST_LOOKS = 50
MOST_USES = 50
# Comparing takes milliseconds a capture, so only the newest ones that were never compared are compared now.
_COMPARED_NOW = 5


def uses(context: Context, column: Literal["passage_id", "fact_id"], record_id: str) -> list[IndexRow]:
    """The answers and claims that cite a passage or a fact."""
    may_see = {"answers", "claims", "citations"} <= context.tables
    return answers.citing(context.index, column, record_id, MOST_USES) if may_see else []


def capture(context: Context) -> Response:
    catalogue, arguments = context.catalogue, context.request.args
    shown = catalogue.one(context.request.url_vars["id"], Capture)
    holder = catalogue.readable_capture(shown.id)
    view = holder.evidence | shown.evidence
    check = check_capture(catalogue, shown)
    if check.ok and holder.id != shown.id and not (of_holder := check_capture(catalogue, holder)).ok:
        check = of_holder
    ids = []
    if not check.ok:
        view = {mode: evidence for mode, evidence in view.items() if _is_readable(catalogue, evidence)}
    elif {"passages", "anchorings"} <= context.tables:
        for capture_id in dict.fromkeys((holder.id, shown.id)):
            ids += passages.anchorings_in(context.index, capture_id, arguments.get("quote"), MOST_QUOTES + 1)
    quotes = [catalogue.one(entry_id, Anchoring) for entry_id in ids[:MOST_QUOTES]]
    documents = (shown.documents or holder.documents) if check.ok else ()
    shown_files, files_left_out = exhibits(catalogue, view.get("http_fetch"), documents, quotes)
    texts = context.archive.tracker.attacher.texts(view)
    if shown_files and shown_files[0].document is None:  # its text stands beside its pages
        texts.pop("http_fetch", None)
    pages = {mode: catalogue.page(text) for mode, text in texts.items()}
    panes = {}
    for mode, other in (TEXT_MODES, TEXT_MODES[::-1]):
        if mode in pages:
            marks = [*quote_highlights(catalogue, quotes, mode, texts[mode])]
            marks += found_words(context, texts[mode])
            if other in pages:
                marks += only_in(pages[mode], pages[other])
            panes[mode] = pane(pages[mode], marks, _wanted_chunk(context, texts[mode]))
    fetch = shown.evidence.get("http_fetch")
    return context.page(
        "capture.html",
        capture=shown,
        holder=holder,
        check=check,
        text_hashes={
            evidence.evidence_id: text_hash(catalogue.text(evidence))
            for evidence in shown.all_evidence()
            if evidence.text and check.ok
        },
        files=[
            (evidence, saved_file_hash(catalogue.store, evidence))
            for evidence in shown.all_evidence()
            if check.ok or _is_readable(catalogue, evidence)
        ],
        screenshot=view.get("screenshot"),
        quotes=quotes,
        has_more_quotes=len(ids) > MOST_QUOTES,
        texts=texts,
        panes=panes,
        exhibits=[
            (
                exhibit,
                exhibit_pane(
                    catalogue,
                    exhibit,
                    quotes,
                    _wanted_chunk(context, exhibit.text),
                    found_words(context, exhibit.text),
                ),
            )
            for exhibit in shown_files
        ],
        exhibits_left_out=files_left_out,
        http=fetch and fetch.http,
        browser=next((evidence for evidence in shown.evidence.values() if evidence.browser), None),
        certificates=[*_certificates(fetch.http)] if fetch and fetch.http else [],
    )


def _is_readable(catalogue: Catalogue, evidence: Evidence) -> bool:
    try:
        for content in evidence.contents():
            catalogue.store.payload(content)
    except DamageError:
        return False
    return True


def _wanted_chunk(context: Context, text: Text | None) -> int | None:
    text_id, _, number = context.request.args.get("chunk", "").rpartition(".")
    return int(number[:9]) if text and text_id == text.text_id and number.isdecimal() else None


def _certificates(http: Http) -> Iterator[dict[str, Any]]:
    for pem in http.tls.certificates if http.tls else ():
        try:
            certificate = x509.load_pem_x509_certificate(pem.encode())
            names = {
                "Subject": certificate.subject.rfc4514_string(),
                "Issuer": certificate.issuer.rfc4514_string(),
            }
        except ValueError:  # OpenSSL accepts some that are not strict DER
            yield {"As sent": pem}
            continue
        valid = f"{certificate.not_valid_before_utc:%Y-%m-%d} to {certificate.not_valid_after_utc:%Y-%m-%d}"
        yield names | {"Valid": valid, "SHA-256": certificate.fingerprint(SHA256()).hex()}


def passage(context: Context) -> Response:
    catalogue = context.catalogue
    shown = catalogue.one(context.request.url_vars["id"], Passage)
    source = catalogue.one(shown.capture_id, Capture)
    if not (check := check_capture(catalogue, source)).ok:
        return context.page("damaged_passage.html", passage=shown, check=check)
    tracker, looks = context.archive.tracker, []
    for number, seen in enumerate(
        islice(PageHistory(context.catalogue.store, shown.url).observations(), MOST_LOOKS + 1)
    ):
        is_cheap = number < _COMPARED_NOW or seen.shows is Shows.NOTHING
        looks.append((seen, tracker.anchoring(shown, seen) if is_cheap else tracker.recorded(shown, seen)))
    page = catalogue.page(catalogue.text_named(shown.text_id))
    units = page.units_of(shown.start, shown.end)
    has_picture = any(place.boxes for place in shown.attachments.values())
    return context.page(
        "passage.html",
        before=page.text[page.units[units[0]].start : shown.start],
        after=page.text[shown.end : page.units[units[-1]].end],
        passage=shown,
        capture=source,
        proof=context.archive.file_hash(shown.id) if has_picture else None,
        quote_status=tracker.status(shown),
        looks=looks[:MOST_LOOKS],
        has_more_looks=len(looks) > MOST_LOOKS,
        facts=facts.read_from(context.index, shown.id, MOST_USES) if "facts" in context.tables else [],
        uses=uses(context, "passage_id", shown.id),
    )
