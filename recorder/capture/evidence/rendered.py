"""Makes `rendered_dom`, `screenshot` and print evidence of a view."""

from dataclasses import replace
from typing import Any

from recorder.capture.browser.screenshot import png_size
from recorder.capture.browser.snapshot import View
from recorder.capture.http.exchange import Exchange
from recorder.capture.job import Job
from recorder.capture.log import Cause
from recorder.capture.obstacles import Arrival, obstacle
from recorder.capture.secrets.redaction import Redactor
from recorder.model.base import new_id
from recorder.model.evidence import Browser, Evidence, EvidenceMode, Frame, Picture
from recorder.model.records import Headers, Record
from recorder.model.text import Block, Extracted, Outline
from recorder.text.stored import text_records


def _masked_block(block: Block, redactor: Redactor) -> Block:
    return block._replace(
        headings=tuple(map(redactor.in_place, block.headings)),
        column_header=block.column_header and redactor.in_place(block.column_header),
        row_header=block.row_header and redactor.in_place(block.row_header),
        links=tuple(link._replace(href=redactor.text(link.href)) for link in block.links),
        marks=tuple(
            mark._replace(
                earlier=mark.earlier and redactor.in_place(mark.earlier),
                target=mark.target and redactor.text(mark.target),
            )
            for mark in block.marks
        ),
    )


def _masked_text(shown: Extracted, redactor: Redactor) -> Extracted:
    if not redactor.knows_secrets:
        return shown
    return replace(
        shown,
        text=redactor.in_place(shown.text),
        title=shown.title and redactor.in_place(shown.title),
        blocks=Outline(_masked_block(block, redactor) for block in shown.blocks),
    )


def _masked_again(view: View, job: Job) -> View:
    """Masks the links' targets, and whatever the visit only later revealed to be a secret."""
    redactor = job.redactor
    masked = _masked_text(view.extracted, redactor)
    if masked.text != view.extracted.text:
        reason = "a picture was not kept, because what it shows was only later found to be a secret"
        job.log.fell_short(Cause.SECRET_SHOWN, reason)
        view = replace(view, tiles=[], pdf=None)
    view = replace(view, extracted=masked)
    if redactor.body(view.dom) == view.dom:
        return view
    dom, frames, done = b"", [], 0
    for frame in view.frames:
        dom += redactor.body(view.dom[done : frame.start])
        markup = redactor.body(view.dom[frame.start : frame.end])
        frames.append(Frame(url=redactor.url(frame.url), start=len(dom), end=len(dom) + len(markup)))
        dom, done = dom + markup, frame.end
    return replace(view, dom=dom + view.dom[done:], frames=tuple(frames), masked_dom=True)


def shown_evidence(
    view: View,
    browser: Browser,
    job: Job,
    response: Exchange | None,
    user_agent: str | None,
    links: Headers,
    *,
    whole: Extracted | None = None,
    state: int | None = None,
) -> tuple[dict[EvidenceMode, Evidence], list[Record]]:
    """`whole` is the text with all that was reached. A `state` has no text of its own, being part of that."""
    view = _masked_again(view, job)
    url, evidence, records = job.redactor.url(view.url), dict[EvidenceMode, Evidence](), list[Record]()
    blocked = response and obstacle(
        Arrival(
            response=response,
            addresses=(job.url, *(hop.url for hop in browser.redirects), response.url, view.url),
            markup=view.dom,
            extracted=view.extracted,
            logged_in=job.credentials.logged_in,
            expects_member_view=job.credentials.has_saved_login_for(view.url)
            and not (job.profile.wait_for_text or job.profile.wait_for_selector),
            shows_password=view.has_password_field,
        )
    )

    def add(mode: EvidenceMode, urn: str, content_type: str, payloads: list[bytes], **details: Any) -> None:
        names = [urn if not number else f"{urn}-{number + 1}" for number in range(len(payloads))]
        parts = [
            Record("resource", f"{name}:{url}", view.taken_at, content_type, payload, fields=links)
            for name, payload in zip(names, payloads, strict=True)
        ]
        records.extend(parts)
        evidence[mode] = Evidence(
            evidence_id=details.pop("evidence_id", None) or new_id("ev"),
            capture_id=job.capture_id,
            mode=mode,
            url=url,
            captured_at=view.taken_at,
            media_type=content_type.partition(";")[0],
            parts=tuple(part.content for part in parts),
            user_agent=user_agent,
            locale=job.profile.locale,
            blocked=job.redactor.prose(blocked) if blocked else None,
            browser=browser,
            **details,
        )

    if state:
        details = {"frames": view.frames, "masked": view.masked_dom}
        add(
            "rendered_dom",
            f"urn:recorder:state-{state}-dom",
            "text/html; charset=utf-8",
            [view.dom],
            **details,
        )
    elif "rendered_dom" in job.modes:
        extracted = _masked_text(whole, job.redactor) if whole else view.extracted
        dom_id = new_id("ev")
        text, texts = text_records(extracted, dom_id, "rendered_dom", url, view.taken_at, links)
        add(
            "rendered_dom",
            "urn:dom",
            "text/html; charset=utf-8",
            [view.dom],
            evidence_id=dom_id,
            text=text,
            frames=view.frames,
            masked=view.masked_dom,
            truncated=response.truncated if response else None,
        )
        records.extend(texts)
    if view.tiles:
        sizes = [png_size(tile.png) for tile in view.tiles]
        picture = Picture(width=sizes[0][0], height=sum(height for _, height in sizes), figures=view.figures)
        cut = "length" if view.is_cut else None
        pngs = [tile.png for tile in view.tiles]
        add(
            "screenshot",
            f"urn:recorder:state-{state}-picture" if state else "urn:fullPage",
            "image/png",
            pngs,
            picture=picture,
            masked=view.masked_picture,
            truncated=cut,
        )
    if view.pdf:
        add("print_pdf", "urn:pdf", "application/pdf", [view.pdf])
    return evidence, records
