"""The sources in force."""

from collections.abc import Sequence
from datetime import datetime

from recorder.catalogue import Catalogue
from recorder.model.base import new_id
from recorder.model.errors import InputError, NotFoundError
from recorder.model.evidence import Capture
from recorder.model.records import Draft
from recorder.model.team import Label
from recorder.model.url_secrets import PLACEHOLDER, holds_secret, is_masked, without_secrets
from recorder.model.urls import origin, page_address
from recorder.model.validation import suggestion
from recorder.model.watch import Source, SourceSettings
from recorder.store.queries import cases
from recorder.store.queries import sources as queries


def sources(catalogue: Catalogue, retired: bool = False) -> list[Source]:
    latest = catalogue.sound(
        (row["source_id"] for row in queries.latest_registrations(catalogue.index)), Source
    )
    return [source for source in latest if retired or not source.retired]


def register(catalogue: Catalogue, wanted: Sequence[SourceSettings]) -> list[Source]:
    """All or none. A source that is registered just so already is left as it is."""
    result, new, owners = dict[str, Source](), [], dict[str, str]()
    for settings in wanted:
        if (name := settings.name.casefold()) in result:
            raise InputError(f"Two sources are named {settings.name!r}. Give one source all its URLs.")
        old = source = _latest(catalogue, name)
        if source is None or source.retired or source.settings != settings:
            _require_storable(settings)
            source = Source(source_id=new_id("src"), replaces=old.id if old else None, settings=settings)
            new.append(source)
        result[name] = source
    for settings in wanted:
        for url in _stored_urls(settings):
            other = source_of(catalogue, url)
            stays = settings.name
            if other and url in _stored_urls(other.settings) and other.settings.name.casefold() not in result:
                stays = other.settings.name
            if (owner := owners.setdefault(url, stays)) != settings.name:
                raise InputError(f"{url} cannot belong to both {owner!r} and {settings.name!r}.")
    labels = [label for source in new for label in _earlier_captures_labelled(catalogue, source.settings)]
    catalogue.store.commit([Draft(entry) for entry in (*new, *labels)])
    return list(result.values())


def _earlier_captures_labelled(catalogue: Catalogue, settings: SourceSettings) -> list[Label]:
    """A source brings its history into its case, or the baseline of an unchanged page would stay outside."""
    if settings.case is None:
        return []
    return [
        Label(label_id=new_id("lbl"), capture_id=capture_id, case=settings.case)
        for capture_id in cases.watched_outside(catalogue.index, settings.name, settings.case)
    ]


def _stored_urls(settings: SourceSettings) -> tuple[str, ...]:
    return tuple(map(without_secrets, settings.urls))


def _require_storable(settings: SourceSettings) -> None:
    for url in settings.urls:
        if holds_secret(url) or is_masked(url):
            raise InputError(
                f"{without_secrets(url)} holds a secret, which the registry would keep for good. Write "
                "${NAME} in its place, with the URL in single quotes, and set the environment variable NAME "
                "wherever `recrawl` runs."
            )
        if PLACEHOLDER.search(origin(url)):
            raise InputError(f"{url} cannot take its host from the environment.")
    if len(set(_stored_urls(settings))) < len(settings.urls):
        raise InputError(f"Two URLs of {settings.name!r} are one page, since they differ only in a key.")


def _latest(catalogue: Catalogue, name: str) -> Source | None:
    return catalogue.if_sound(queries.latest_registration(catalogue.index, name), Source)


def named(catalogue: Catalogue, name: str) -> Source:
    if (source := _latest(catalogue, name)) and not source.retired:
        return source
    known = [row["name"] for row in queries.latest_registrations(catalogue.index) if not row["retired"]]
    raise NotFoundError(f"There is no source named {name!r}.{suggestion(name, known) if known else ''}")


def source_of(catalogue: Catalogue, url: str, at: datetime | None = None) -> Source | None:
    """The source that a page belonged to at a time, or belongs to now."""
    row = queries.owner(catalogue.index, url, at)
    return catalogue.if_sound(row["source_id"], Source) if row else None


def url_to_request(source: Source, url: str) -> str | None:
    """The source's own spelling of a URL that cannot be requested as it is, since its secret is left out."""
    if not (is_masked(url) or PLACEHOLDER.search(url)):
        return None
    return next((own for own in source.settings.urls if page_address(own) == page_address(url)), None)


def registered_url(catalogue: Catalogue, capture: Capture) -> str | None:
    """The URL under which the page of a capture is watched, which may have another fragment."""
    row = queries.owner(catalogue.index, capture.url, None)
    return row["url"] if row else None


def retire(catalogue: Catalogue, name: str) -> Source:
    old = named(catalogue, name)
    # An earlier release let a source's URL hold a secret.
    settings = old.settings.model_copy(update={"urls": _stored_urls(old.settings)})
    retired = Source(source_id=new_id("src"), replaces=old.id, retired=True, settings=settings)
    catalogue.store.commit([Draft(retired)])
    return retired
