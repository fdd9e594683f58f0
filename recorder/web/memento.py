"""Memento (RFC 7089): a TimeGate and a TimeMap for each captured URL, and each version as a memento."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime, parsedate_to_datetime
from urllib.parse import quote, unquote

from datasette.utils.asgi import Response

from recorder.history.observations import Observation
from recorder.history.pages import PageHistory
from recorder.history.shows import Shows
from recorder.model.errors import InputError, NotFoundError
from recorder.model.evidence import Capture
from recorder.model.urls import normalise, without_userinfo
from recorder.web.context import Context
from recorder.web.files import attachment

_LINK_FORMAT = "application/link-format"
_MEDIA_TYPE = re.compile(r"[ -~]{3,200}")


def _original(context: Context, kind: str) -> str:
    """The rest of the address, written as it is or encoded whole."""
    path, query = context.request.scope["raw_path"].decode("latin-1"), context.request.query_string
    typed = path.partition("?")[0].partition(f"/-/{kind}/")[2]
    typed = unquote(typed) if re.match("https?%3A", typed, re.I) else typed
    # Proxies merge the scheme's two slashes.
    typed = re.sub("^(https?:)/+", r"\1//", typed)
    return without_userinfo(normalise(f"{typed}?{query}" if query else typed))


def _own(context: Context, path: str) -> str:
    return f"{context.request.scheme}://{context.request.host}{context.base}/{path}"


def _links(context: Context, url: str, timemap: str = "timemap") -> list[str]:
    plain = quote(url, safe=":/?#[]@!$&'()*+,;=%~")
    # Written as it is, a URL would lose its fragment, or come back spelled another way.
    within = quote(url, safe="") if "#" in url or plain != url else plain
    return [
        f'<{plain}>; rel="original"',
        f'<{_own(context, f"timegate/{within}")}>; rel="timegate"',
        f'<{_own(context, f"timemap/{within}")}>; rel="{timemap}"; type="{_LINK_FORMAT}"',
    ]


def _http_date(moment: datetime) -> str:
    return format_datetime(moment.astimezone(UTC), usegmt=True)


def _wanted(context: Context) -> datetime | None:
    if not (asked := context.request.headers.get("accept-datetime")):
        return None
    try:
        moment = parsedate_to_datetime(asked)
        # An HTTP date names a whole second.
        return moment.replace(tzinfo=moment.tzinfo or UTC) + timedelta(microseconds=999_999)
    except (ValueError, OverflowError):
        raise InputError(
            "Accept-Datetime must be an HTTP date, as in Sat, 02 Jan 2027 12:00:00 GMT."
        ) from None


def _oldest_first(history: PageHistory) -> list[Observation]:
    if not (versions := [*history.versions()]):
        raise NotFoundError(f"No version of {history.page} is on record.")
    return versions[::-1]


def timegate(context: Context) -> Response:
    """Redirects to the version on record at that time, or else to the first."""
    url = _original(context, "timegate")
    history = context.catalogue.history(url)
    version = history.current(_wanted(context)) or _oldest_first(history)[0]
    headers = {"Vary": "accept-datetime", "Link": ", ".join(_links(context, url))}
    return Response.redirect(_own(context, f"memento/{version.capture_id}"), headers=headers)


def timemap(context: Context) -> Response:
    url = _original(context, "timemap")
    versions = _oldest_first(context.catalogue.history(url))
    first, last = versions[0], versions[-1]
    links = _links(context, url, "self")
    links[-1] += f'; from="{_http_date(first.seen_at)}"; until="{_http_date(last.seen_at)}"'
    links += (_memento_link(context, version, first, last) for version in versions)
    return Response(",\n".join(links) + "\n", content_type=_LINK_FORMAT)


def _memento_link(
    context: Context, version: Observation, first: Observation | None = None, last: Observation | None = None
) -> str:
    ends = [name for name, end in (("first", first), ("last", last)) if end is version]
    address = _own(context, f"memento/{version.capture_id}")
    return f'<{address}>; rel="{" ".join([*ends, "memento"])}"; datetime="{_http_date(version.seen_at)}"'


def memento(context: Context) -> Response:
    capture = context.catalogue.one(context.request.url_vars["id"], Capture)
    versions = PageHistory(context.catalogue.store, capture.url).versions()
    version = next((seen for seen in versions if seen.capture_id == capture.id), None)
    evidence = capture.evidence.get("http_fetch") or capture.evidence.get("rendered_dom")
    if version is None or evidence is None:
        raise NotFoundError(f"{capture.id} is not a version of its page.")
    served = evidence.http.content_type if evidence.http else evidence.media_type
    media_type = served if served and _MEDIA_TYPE.fullmatch(served) else "application/octet-stream"
    links = [*_links(context, version.page), _memento_link(context, version)]
    headers = {"Memento-Datetime": _http_date(version.seen_at), "Link": ", ".join(links)}
    status = capture.status if version.shows is Shows.GONE and capture.status else 200
    return attachment(context, evidence, media_type, status, **headers)
