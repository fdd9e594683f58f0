"""Tells which stored batch a request would go on with. Nothing is resumed unless the user asks for it."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from filelock import FileLock, Timeout

from recorder.capture.request import CaptureOptions
from recorder.capture.secrets.redaction import Redactor
from recorder.catalogue import Catalogue
from recorder.model.base import iso, sha256
from recorder.model.batch import Batch, Crawl
from recorder.model.errors import InputError, StorageError
from recorder.model.profile import Profile
from recorder.store.queries.batches import count_captures, has_ended, latest_batch_id
from recorder.store.store import Store

_FORMAT_1_FIELDS = frozenset({
    "name", "user_agent", "locale", "timezone", "viewport", "scale", "mobile", "javascript", "wait_until",
    "wait_for_selector", "wait_for_text", "consent", "open_sections", "steps", "print_pdf", "ca_file",
    "login",
})  # fmt: skip
_FORMAT_1_MOBILE_AGENT = (
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/156.0.0.0 Mobile Safari/537.36 evidence-recorder"
)


def request_digests(
    named: Sequence[str], sitemaps: Sequence[str], options: CaptureOptions, crawl: Crawl
) -> list[str]:
    """Identifies a batch by its pages and options: first as today, then as earlier releases did.

    Limits and pace are left out, so that they may differ between runs. So are secrets, which could be guessed
    from a digest.
    """
    redactor = Redactor()
    profile = options.profile.model_dump(
        mode="json", exclude={"limits": True, "description": True, "steps": {"__all__": {"value"}}}
    )
    urls = [list(map(redactor.url, named)), list(map(redactor.url, sitemaps))]
    profiles = [profile, *_as_in_format_1(profile)]
    scope = crawl.model_dump(exclude={"delay"})
    requests = ([urls, options.modes, options.case, fields, scope] for fields in profiles)
    return [sha256(json.dumps(request, sort_keys=True).encode()) for request in requests]


def _as_in_format_1(profile: dict[str, Any]) -> list[dict[str, Any]]:
    """What the same command may have meant then, when there were fewer fields and other defaults."""
    defaults = Profile.model_validate({}).model_dump(mode="json")
    if any(profile[name] != defaults[name] for name in profile.keys() - _FORMAT_1_FIELDS):
        return []
    same = {name: profile[name] for name in _FORMAT_1_FIELDS}
    if same["name"] == "mobile" and same["user_agent"] is None:
        same["user_agent"] = _FORMAT_1_MOBILE_AGENT
    return [same, same | {"open_sections": False}]


def _began(batch: Batch) -> str:
    return f"{iso(batch.created_at)[:19].replace('T', ' ')} UTC"


def batch_to_resume(
    catalogue: Catalogue, digests: Sequence[str], resume: bool | str, tell: Callable[[str], None]
) -> Batch | None:
    """Only the latest batch of a request is resumed, unless `resume` is another's ID."""
    store = catalogue.store
    latest = filter(None, (latest_batch_id(store.index, digest) for digest in digests))
    wanted = resume if isinstance(resume, str) else next(latest, None)
    if wanted is None:
        if resume:
            tell("No batch with these pages and options was begun before, so this one starts from the top.")
        return None
    batch = catalogue.one(wanted, Batch)
    if batch.request_sha256 not in digests:
        raise InputError(f"Batch {batch.id} had other pages or options. Give the same ones to resume it.")
    if has_ended(store.index, batch.id):
        if resume:
            raise InputError(
                f"There is nothing to resume: batch {batch.id} of {_began(batch)} ran to its end. "
                "Leave out --resume to capture the pages again."
            )
        return None
    done = count_captures(store.index, batch.id)
    if resume:
        tell(f"Resuming batch {batch.id}, begun {_began(batch)}. Captures kept: {done:,}.")
        return batch
    tell(
        f"Starting from the top. The same batch of {_began(batch)} is unfinished, with {done:,} captures; "
        f"--resume-batch {batch.id} goes on with it."
    )
    return None


@contextmanager
def sole_runner(store: Store, batch: Batch) -> Iterator[None]:
    """Locks the batch, since two runs of it would each capture what is left."""
    file = store.folder.path / f"{batch.id}.lock"
    try:
        lock = FileLock(file).acquire(timeout=0)
    except Timeout:
        raise StorageError(f"Batch {batch.id} is running in another process.") from None
    with lock:
        if has_ended(store.index, batch.id):
            raise InputError(f"There is nothing to resume: batch {batch.id} has just run to its end.")
        yield
    # Only once the batch has ended, since two processes could otherwise each lock a file of this name.
    with suppress(OSError):
        file.unlink()
