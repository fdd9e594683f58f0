"""Tells which stored batch a request would go on with. Nothing is resumed unless the user asks for it."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from recorder.capture.request import CaptureOptions
from recorder.capture.secrets.redaction import Redactor
from recorder.catalogue import Catalogue
from recorder.model.base import iso, sha256
from recorder.model.batch import Batch, Crawl
from recorder.model.errors import InputError, StorageError
from recorder.store.queries.batches import count_captures, has_ended, latest_batch_id
from recorder.store.store import Store


def request_digest(
    named: Sequence[str], sitemaps: Sequence[str], options: CaptureOptions, crawl: Crawl
) -> str:
    """Identifies a batch by its pages and options.

    Limits and pace are left out, so that they may differ between runs. So are secrets, which could be guessed
    from a digest.
    """
    redactor = Redactor()
    profile = options.profile.model_dump(
        mode="json", exclude={"limits": True, "description": True, "steps": {"__all__": {"value"}}}
    )
    urls = [list(map(redactor.url, named)), list(map(redactor.url, sitemaps))]
    request = [urls, options.modes, options.case, profile, crawl.model_dump(exclude={"delay"})]
    return sha256(json.dumps(request, sort_keys=True).encode())


def _began(batch: Batch) -> str:
    return f"{iso(batch.created_at)[:19].replace('T', ' ')} UTC"


def batch_to_resume(
    catalogue: Catalogue, digest: str, resume: bool | str, tell: Callable[[str], None]
) -> Batch | None:
    """Only the latest batch of a request is resumed, unless `resume` is another's ID."""
    store = catalogue.store
    wanted = resume if isinstance(resume, str) else latest_batch_id(store.index, digest)
    if wanted is None:
        if resume:
            tell("No batch with these pages and options was begun before, so this one starts from the top.")
        return None
    batch = catalogue.one(wanted, Batch)
    if batch.request_sha256 != digest:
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
