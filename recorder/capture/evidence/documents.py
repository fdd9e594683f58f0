"""Makes evidence of the documents that a page embeds or links to."""

from recorder.capture.documents.getting import Got
from recorder.capture.evidence.served import check_digests, served_evidence
from recorder.capture.job import Job
from recorder.capture.log import Cause
from recorder.model.base import new_id, now
from recorder.model.errors import InputError
from recorder.model.evidence import Evidence, PageDocument
from recorder.model.records import Record
from recorder.text.served import extract_served, media_type
from recorder.text.stored import text_records


def document_evidence(job: Job, got: Got, number: int) -> tuple[PageDocument, list[Record]]:
    """Logs a shortfall unless the document is whole. `number` names one that has no address of its own."""
    redactor, limits = job.redactor, job.profile.limits
    is_addressed = got.lead.url.startswith("http")
    url = redactor.url(got.lead.url if is_addressed else f"{job.url.partition('#')[0]}#document-{number}")
    evidence, records, faults = None, list[Record](), list[str]()
    if got.fault:
        faults.append(got.fault)
        for exchange in got.exchanges:
            if exchange not in got.lead.received:  # those are stored with the browser's traffic
                exchange.mask(redactor, limits.decoded_bytes)
                records += exchange.records(redactor, "http_fetch")
    elif got.inline is not None:
        evidence, records, faults = _inline_evidence(job, got, url)
    else:
        served = served_evidence(
            got.exchanges, job.capture_id, redactor, limits, check_digests(got.exchanges[-1])
        )
        evidence, records = served.evidence, served.records
        faults = [*filter(None, [evidence.blocked]), *served.shortfalls]
    for fault in faults:
        job.log.fell_short(Cause.LOAD_FAILED, f"the {got.lead.relation} document {url}: {fault}")
    return PageDocument(url=url, relation=got.lead.relation, evidence=evidence), records


def _inline_evidence(job: Job, got: Got, url: str) -> tuple[Evidence, list[Record], list[str]]:
    """No server sent it by itself, so it is a resource record and not a response."""
    assert got.inline is not None
    kind = media_type(got.lead.url.removeprefix("data:").partition(",")[0]) or "application/octet-stream"
    evidence_id, body = new_id("ev"), job.redactor.body(got.inline)
    file = Record("resource", f"urn:recorder:document:{url}", now(), kind, body)
    text, records, faults = None, [file], []
    try:
        if extracted := extract_served(body, (("Content-Type", kind),), url):
            text, more = text_records(extracted, evidence_id, "http_fetch", url, file.date)
            records += more
    except InputError as error:
        faults.append(f"no text was extracted: {error}")
    evidence = Evidence(
        evidence_id=evidence_id,
        capture_id=job.capture_id,
        mode="http_fetch",
        url=url,
        captured_at=file.date,
        media_type=kind,
        parts=(file.content,),
        user_agent=None,
        locale=None,
        masked=body != got.inline,
        text=text,
    )
    return evidence, records, faults
