"""TLS settings that suit every server that Chromium accepts, and what a handshake showed."""

import os
import ssl
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import truststore

from recorder.model.errors import InputError
from recorder.model.evidence import Tls

# Python's own choice, then Chromium's older suites, which are all that some public bodies' servers have.
_CIPHERS = (
    "@SECLEVEL=2:ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES:DHE+AES"
    ":AES128-GCM-SHA256:AES256-GCM-SHA384:AES128-SHA:AES256-SHA:!aNULL:!aDSS:!AESCCM:!PSK"
)
# Chromium accepts a server without secure renegotiation. The ssl module names this option from 3.12 on.
_LEGACY_SERVER_CONNECT = 0x4
# The names that `openssl rehash` gives to certificates, which are the only ones OpenSSL reads in a folder.
_HASHED_NAME = "????????.[0-9]*"


def system_verifies() -> bool:
    """On macOS and Windows the system checks certificates, and fetches missing intermediates by itself."""
    return sys.platform in ("darwin", "win32")


@lru_cache(maxsize=32)
def tls_context(
    authorities: str | None, http2: bool = False, issuers: tuple[str, ...] = ()
) -> ssl.SSLContext:
    """The system's trust store, SSL_CERT_FILE, SSL_CERT_DIR and the profile's CA certificates.

    `issuers` are untrusted intermediates. Whoever gives any must ask `root_of` where the chain ended.
    """
    context = _like_chromium(truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT), http2)
    if system_verifies():  # elsewhere truststore uses OpenSSL, which reads the variables
        for file in _ca_files_in_environment():
            with suppress(OSError):  # OpenSSL also passes over a file that it cannot read
                context.load_verify_locations(cafile=file)
    if authorities is not None:
        context.load_verify_locations(cadata=authorities)
    for issuer in issuers:
        context.load_verify_locations(cadata=issuer)
    return context


def unverified_context(http2: bool) -> ssl.SSLContext:
    context = _like_chromium(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), http2)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _like_chromium(context: ssl.SSLContext, http2: bool) -> ssl.SSLContext:
    context.set_alpn_protocols(["h2", "http/1.1"] if http2 else ["http/1.1"])
    context.set_ciphers(_CIPHERS)
    context.options |= _LEGACY_SERVER_CONNECT
    return context


def _ca_files_in_environment() -> list[Path]:
    """A folder's files are listed one by one, since truststore sees only certificates already loaded."""
    files = []
    if bundle := os.environ.get("SSL_CERT_FILE"):
        files.append(Path(bundle))
    for folder in os.environ.get("SSL_CERT_DIR", "").split(os.pathsep):
        if folder:
            files += Path(folder).glob(_HASHED_NAME)
    return files


def read_authorities(ca_file: str | None) -> str | None:
    """Reads and checks a CA file. Its content travels with the page, since a worker may lack the file."""
    if not ca_file:
        return None
    try:
        # Bundles have comments in any language, and the ssl module takes only ASCII.
        tls_context(authorities := Path(ca_file).read_text("ascii", errors="ignore"))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot use {ca_file} as a file of CA certificates in PEM form: {error}.") from None
    return authorities


def describe_session(session: Any) -> Tls:
    sent = _chain(session, "get_unverified_chain")
    return Tls(version=session.version(), cipher=session.cipher()[0], certificates=sent)


def root_of(session: Any) -> str:
    """The certificate at which OpenSSL ended the chain that it verified."""
    return _chain(session, "get_verified_chain")[-1]


def _chain(session: Any, method: str) -> tuple[str, ...]:
    if sys.version_info >= (3, 13):
        return tuple(map(ssl.DER_cert_to_PEM_cert, getattr(session, method)()))
    # Before 3.13 the public API gives only the first certificate. Those versions get security fixes alone,
    # so the private method will not change.
    return tuple(certificate.public_bytes() for certificate in getattr(session._sslobj, method)() or ())
