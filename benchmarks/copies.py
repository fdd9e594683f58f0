"""Large archives, made of one real capture stored again and again with new IDs, addresses and contents."""

import io
import random
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from pages import Site, paragraphs
from PIL import Image

from recorder import Archive
from recorder.capture.pool.engine import Engine
from recorder.capture.request import requests_for
from recorder.model.base import MODES, Entry, new_id, now
from recorder.model.evidence import Capture
from recorder.model.records import Draft, Record, new_record_id
from recorder.model.watch import Check, Source, SourceSettings, WatchState
from recorder.store.store import Store

CAPTURES_A_PAGE = 10


def real_capture(url: str) -> Draft:
    engine = Engine()
    [[(_, draft)]] = engine.run(requests_for([url], MODES, None, {}, None))
    engine.close()
    return draft


def copy_of(draft: Draft, url: str, payload_of: Callable[[Record], bytes]) -> Draft:
    entry, records = draft.entry.model_dump_json(), []
    for record in draft.records:
        copy = replace(
            record,
            id=new_record_id(),
            uri=record.uri.replace(draft.entry.url, url),
            payload=payload_of(record),
        )
        entry = entry.replace(record.content.model_dump_json(), copy.content.model_dump_json())
        records.append(copy)
    for old in (draft.entry.id, *(each.evidence_id for each in draft.entry.evidence.values())):
        entry = entry.replace(old, new_id(old.partition("_")[0]))
    return Draft(
        Capture.model_validate_json(entry.replace(f'"{draft.entry.url}"', f'"{url}"')), tuple(records)
    )


def fill(folder: Path, site: Site, total: int) -> None:
    """Each page is captured ten times, in five versions. One page in ten is a source, with a quote."""
    draft, originals = real_capture(f"{site.origin}/static/0"), [text.encode() for text in paragraphs(0, 8)]
    Image.new("1", (1280, 720), 1).save(blank := io.BytesIO(), "PNG")
    store, start = Store(folder), now() - timedelta(days=30)
    with Archive(folder) as archive:
        for page in range(
            store.index.value("SELECT count(*) FROM captures") // CAPTURES_A_PAGE, total // CAPTURES_A_PAGE
        ):
            url, drafts = (
                f"{site.origin}/filler/{page}".replace("127.0.0.1", f"site{page % 200}.localhost"),
                [],
            )
            for look in range(CAPTURES_A_PAGE):
                rng = random.Random(page * CAPTURES_A_PAGE + look // 2)
                # Words are only shuffled, so that every offset stays true.
                swaps = [
                    (text, b" ".join(rng.sample(words := text.split(), len(words)))) for text in originals
                ]

                def payload_of(record: Record, swaps: list[tuple[bytes, bytes]] = swaps) -> bytes:
                    payload = blank.getvalue() if record.content_type == "image/png" else record.payload
                    for old, new in swaps:
                        payload = payload.replace(old, new)
                    return payload

                copy = copy_of(draft, url, payload_of)
                taken = {"started_at": start + timedelta(seconds=page * CAPTURES_A_PAGE + look)}
                drafts.append(Draft(copy.entry.model_copy(update=taken), copy.records))
            store.commit(drafts)
            if page % 10 == 0:
                store.commit([*map(Draft, _watched(url, [each.entry.id for each in drafts]))])
                passage = archive.cite(archive.chunks(drafts[0].entry.id)[0].chunk_id)
                archive.reattach(passage.id)
                archive.check({"claims": [{"text": passage.exact, "passage_ids": [passage.id]}]})
    store.close()


def _watched(url: str, capture_ids: list[str]) -> list[Entry]:
    settings = SourceSettings(name=re.sub(r".*/", "filler ", url), urls=[url])
    about = {"source": settings.name, "url": url, "checked_at": now(), "next_due": now() + timedelta(days=1)}
    checks = (
        Check(
            check_id=new_id("chk"),
            result="changed",
            new_capture_id=each,
            state=WatchState(version_id=each),
            **about,
        )
        for each in capture_ids
    )
    return [Source(source_id=new_id("src"), replaces=None, settings=settings), *checks]
