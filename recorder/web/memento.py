"""Memento (RFC 7089): a TimeGate and a TimeMap for each captured URL, and each capture as a memento."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime, parsedate_to_datetime
from urllib.parse import quote, unquote

from datasette.utils.asgi import Response

from recorder.model.base import iso, now
from recorder.model.errors import InputError, NotFoundError
from recorder.model.evidence import Capture
from recorder.model.urls import normalise, without_userinfo
from recorder.web.context import Context
from recorder.web.files import attachment

# What stood in for a page, or only part of it, is no state of that page.
_MEMENTOS = """
SELECT capture_id, captured_at FROM captures WHERE url = ? AND outcome = 'complete' AND EXISTS (
    SELECT 1 FROM evidence WHERE evidence.capture_id = captures.capture_id AND mode != 'screenshot'
)
"""
_LINK_FORMAT = "application/link-format"
_MEDIA_TYPE = re.compile(r"[ -~]{3,200}")


def _original(context: Context, kind: str) -> str:
    """The rest of the address, written as it is or encoded whole."""
    path, query = context.request.scope["raw_path"].decode("latin-1"), context.request.query_string
    typed = path.partition("?")[0].partition(f"/-/{kind}/")[2]
    typed = unquote(typed) if re.match("https?%3A", typed, re.I) else typed
    # Proxies merge the scheme's two slashes.
    return without_userinfo(normalise(re.sub("^(https?:)/+", r"\1//", typed) + f"?{query}" * bool(query)))


def _own(context: Context, path: str) -> str:
    return f"{context.request.scheme}://{context.request.host}{context.base}/{path}"


def _links(context: Context, url: str, timemap: str = "timemap") -> list[str]:
    plain = quote(url, safe=":/?#[]@!$&'()*+,;=%~")
    within = quote(url, safe="") if "#" in url else plain
    return [
        f'<{plain}>; rel="original"',
        f'<{_own(context, f"timegate/{within}")}>; rel="timegate"',
        f'<{_own(context, f"timemap/{within}")}>; rel="{timemap}"; type="{_LINK_FORMAT}"',
    ]


def _http_date(moment: datetime | str) -> str:
    parsed = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return format_datetime(parsed.astimezone(UTC), usegmt=True)


def _wanted(context: Context) -> str:
    if not (asked := context.request.headers.get("accept-datetime")):
        return iso(now())
    try:
        moment = parsedate_to_datetime(asked)
        # An HTTP date names a whole second.
        return iso(moment.replace(tzinfo=moment.tzinfo or UTC) + timedelta(microseconds=999_999))
    except (ValueError, OverflowError):
        raise InputError(
            "Accept-Datetime must be an HTTP date, as in Sat, 02 Jan 2027 12:00:00 GMT."
        ) from None


def timegate(context: Context) -> Response:
    """The version on record at that time, or else the first."""
    url = _original(context, "timegate")
    found = context.query(
        f"{_MEMENTOS} AND captured_at <= ? ORDER BY captured_at DESC LIMIT 1", url, _wanted(context)
    )
    if not (found := found or context.query(f"{_MEMENTOS} ORDER BY captured_at LIMIT 1", url)):
        raise NotFoundError(f"There is no complete capture of {url}.")
    headers = {"Vary": "accept-datetime", "Link": ", ".join(_links(context, url))}
    return Response.redirect(_own(context, f"memento/{found[0]['capture_id']}"), headers=headers)


def timemap(context: Context) -> Response:
    url = _original(context, "timemap")
    if not (rows := context.query(f"{_MEMENTOS} ORDER BY captured_at", url)):
        raise NotFoundError(f"There is no complete capture of {url}.")
    links = _links(context, url, "self")
    links[-1] += (
        f'; from="{_http_date(rows[0]["captured_at"])}"; until="{_http_date(rows[-1]["captured_at"])}"'
    )
    for row in rows:
        relation = "first " * (row is rows[0]) + "last " * (row is rows[-1]) + "memento"
        address = _own(context, f"memento/{row['capture_id']}")
        links.append(f'<{address}>; rel="{relation}"; datetime="{_http_date(row["captured_at"])}"')
    return Response(",\n".join(links) + "\n", content_type=_LINK_FORMAT)


def memento(context: Context) -> Response:
    capture = context.catalogue.one(context.request.url_vars["id"], Capture)
    evidence = capture.evidence.get("http_fetch") or capture.evidence.get("rendered_dom")
    if evidence is None or capture.outcome != "complete":
        raise NotFoundError(f"{capture.id} is not a complete capture of a document.")
    served = evidence.http.content_type if evidence.http else evidence.media_type
    media_type = served if served and _MEDIA_TYPE.fullmatch(served) else "application/octet-stream"
    headers = {
        "Memento-Datetime": _http_date(capture.started_at),
        "Link": ", ".join(_links(context, capture.url)),
    }
    status = capture.status if capture.status and 400 <= capture.status < 600 else 200
    return attachment(context, evidence, media_type, status, **headers)
