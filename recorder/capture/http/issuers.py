"""Fetches an intermediate certificate that a server left out, from where its chain says (RFC 5280)."""

import asyncio
import warnings
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, closing, suppress
from urllib.parse import urlsplit

from ada_url import join_url
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from recorder.capture.http import http1
from recorder.capture.http.connection import Connection
from recorder.capture.http.exchange import Exchange
from recorder.model.errors import InputError
from recorder.model.urls import endpoint, normalise, without_userinfo
from recorder.model.version import SOFTWARE

MAX_BYTES = 65_536
MAX_SECONDS = 5
_MOST_ADDRESSES = 3
_MOST_REQUESTS = 4
_UNREADABLE = (ValueError, UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension)
Connect = Callable[[str, int], Awaitable[Connection]]


async def fetch_issuer(chain: Sequence[str], connect: Connect) -> str | None:
    """The certificate, in PEM, that comes after those at hand. Nothing here says that it can be trusted."""
    try:
        last = _last_of([x509.load_pem_x509_certificate(pem.encode()) for pem in chain])
        urls = _issuer_urls(last)
    except (*_UNREADABLE, IndexError, x509.ExtensionNotFound, x509.UnsupportedGeneralNameType):
        return None
    for url in urls[:_MOST_ADDRESSES]:
        with suppress(OSError, InputError, *_UNREADABLE):
            async with asyncio.timeout(MAX_SECONDS):
                offered = _certificates_in(await _download(url, connect))
            for certificate in offered:
                if certificate.subject == last.issuer != certificate.issuer:  # a root is of no use
                    return certificate.public_bytes(Encoding.PEM).decode()
    return None


def _last_of(chain: list[x509.Certificate]) -> x509.Certificate:
    """Servers send their chain in any order, and with certificates that are no part of it."""
    last, others = chain[0], {certificate.subject: certificate for certificate in chain[1:]}
    while last.issuer in others:
        last = others.pop(last.issuer)
    return last


def _issuer_urls(certificate: x509.Certificate) -> list[str]:
    return [
        access.access_location.value
        for access in certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
        if access.access_method == x509.oid.AuthorityInformationAccessOID.CA_ISSUERS
        and isinstance(access.access_location, x509.UniformResourceIdentifier)
    ]


async def _download(url: str, connect: Connect) -> bytes:
    """Plain HTTP only, as in Chromium, since HTTPS could need another certificate in its turn."""
    for _ in range(_MOST_REQUESTS):
        url = without_userinfo(normalise(url))
        if not url.startswith("http:"):
            break
        headers = (("Host", urlsplit(url).netloc), ("User-Agent", SOFTWARE), ("Connection", "close"))
        exchange, body = Exchange(url, request_headers=headers), b""
        with closing(await connect(*endpoint(url))) as connection:
            async with aclosing(await http1.request(connection, exchange)) as pieces:
                async for piece in pieces:
                    if len(body := body + piece) > MAX_BYTES:
                        raise ValueError("too large for a certificate")
        if exchange.location is None:
            return body
        url = join_url(url, exchange.location)
    raise ValueError("no certificate over plain HTTP")


def _certificates_in(body: bytes) -> list[x509.Certificate]:
    """The standard asks for DER or PKCS #7, and some authorities serve PEM."""
    if b"-----BEGIN CERTIFICATE-----" in body:
        return x509.load_pem_x509_certificates(body)
    try:
        return [x509.load_der_x509_certificate(body)]
    except ValueError:
        with warnings.catch_warnings(action="ignore"):  # about BER, which the user cannot mend
            return pkcs7.load_der_pkcs7_certificates(body)
