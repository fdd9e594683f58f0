"""An open connection, and what to call the ways in which one fails."""

import asyncio
import os
import socket
import ssl
from typing import NamedTuple

from recorder.capture.log import Cause, Shortfall
from recorder.model.evidence import Tls
from recorder.model.records import Headers


class Connection(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    peer: str | None
    """The server's address, which is unknown behind a proxy."""
    proxy: str | None = None
    proxy_headers: Headers | None = None
    """Set if the other end is an HTTP proxy, which wants these and whole URLs in each request."""
    tls: Tls | None = None

    @property
    def is_http2(self) -> bool:
        session = self.writer.get_extra_info("ssl_object")
        return session is not None and session.selected_alpn_protocol() == "h2"

    def close(self) -> None:
        self.writer.transport.abort()


class NotHttp(OSError):
    """What the server sent is not a response that a browser would accept."""


class HungUp(ConnectionResetError):
    def __init__(self) -> None:
        super().__init__("the server hung up without an answer")


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def connection_failure(error: OSError | UnicodeError) -> Shortfall:
    return Shortfall(_cause(error), describe(error))


def _cause(error: OSError | UnicodeError) -> Cause:
    if isinstance(error, NotHttp):
        return Cause.NOT_HTTP
    if isinstance(error, ssl.SSLCertVerificationError):
        return Cause.UNTRUSTED_CERTIFICATE
    if isinstance(error, ssl.SSLError):
        return Cause.TLS_FAILED
    if isinstance(error, ConnectionResetError):
        return Cause.CONNECTION_LOST
    if isinstance(error, ConnectionRefusedError | ConnectionAbortedError | BrokenPipeError):
        return Cause.HOST_UNAVAILABLE
    lookup = error.__cause__ or error  # the name may be the proxy's
    if isinstance(lookup, socket.gaierror) and lookup.errno == socket.EAI_AGAIN:
        return Cause.HOST_UNAVAILABLE
    return Cause.HOST_UNREACHABLE


def describe(error: BaseException) -> str:
    if isinstance(error, NotHttp):
        return f"the answer is not HTTP ({error})"
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"TLS failed: the certificate is not trusted ({certificate_fault(error)})"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed: {error.reason or error}"
    if isinstance(error, socket.gaierror):
        return f"the host name could not be resolved ({error.strerror})"
    if isinstance(error, OSError) and error.errno:
        return f"the connection failed ({os.strerror(error.errno)})"
    return str(error) or type(error).__name__


def certificate_fault(error: ssl.SSLCertVerificationError) -> str:
    return error.verify_message or str(error)
