"""Opens connections for one capture: past the guard, and through the user's proxy if there is one."""

import asyncio
import base64
import os
import socket
import ssl
import sys
from contextlib import suppress
from copy import copy
from functools import cache
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import truststore

from recorder.capture.http.guard import Guard
from recorder.capture.log import Cause, Shortfall
from recorder.model.errors import InputError
from recorder.model.records import Headers

_NEXT_ADDRESS_AFTER = 3
# The names that `openssl rehash` gives to certificates, which are the only ones OpenSSL reads in a folder.
_HASHED_NAME = "????????.[0-9]*"


class Proxy(NamedTuple):
    host: str
    port: int
    uses_tls: bool
    headers: Headers

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


class Connection(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    peer: str | None
    """The server's address, which is unknown behind a proxy."""
    proxy: Proxy | None


@cache
def tls_context(authorities: str | None) -> ssl.SSLContext:
    """The system's trust store, SSL_CERT_FILE, SSL_CERT_DIR and the profile's CA certificates."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(["http/1.1"])
    if sys.platform in ("darwin", "win32"):  # elsewhere truststore uses OpenSSL, which reads the variables
        for file in _ca_files_in_environment():
            with suppress(OSError):  # OpenSSL also passes over a file that it cannot read
                context.load_verify_locations(cafile=file)
    if authorities is not None:
        context.load_verify_locations(cadata=authorities)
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


def proxy_for(host: str, port: int, secure: bool) -> Proxy | None:
    proxies = getproxies()
    address = proxies.get("https" if secure else "http") or proxies.get("all")
    if not address or proxy_bypass(f"{host}:{port}") or _is_local_or_excepted(host, proxies.get("no", "")):
        return None
    parts = urlsplit(address if "://" in address else f"http://{address}")
    try:
        proxy_port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        proxy_port = 0
    if parts.scheme not in ("http", "https") or not parts.hostname or not proxy_port:
        raise ConnectionError("the proxy in the environment is not a valid http:// or https:// address")
    login = base64.b64encode(f"{unquote(parts.username or '')}:{unquote(parts.password or '')}".encode())
    headers = (("Proxy-Authorization", f"Basic {login.decode()}"),) if parts.username else ()
    return Proxy(parts.hostname, proxy_port, parts.scheme == "https", headers)


def _is_local_or_excepted(host: str, no_proxy: str) -> bool:
    """Like browsers, never ask a proxy for this machine, and let NO_PROXY name address ranges."""
    try:
        address = ip_address(host)
        ranges = [ip_network(entry.strip(), strict=False) for entry in no_proxy.split(",") if "/" in entry]
    except ValueError:
        return host == "localhost"
    return address.is_loopback or any(address in network for network in ranges)


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def connection_failure(error: OSError | UnicodeError) -> Shortfall:
    return Shortfall(_cause(error), _describe(error))


def _cause(error: OSError | UnicodeError) -> Cause:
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


def _describe(error: BaseException) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"TLS failed: the certificate is not trusted ({error.verify_message or error})"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed: {error.reason or error}"
    if isinstance(error, socket.gaierror):
        return f"the host name could not be resolved ({error.strerror})"
    if isinstance(error, OSError) and error.errno:
        return f"the connection failed ({os.strerror(error.errno)})"
    return str(error) or type(error).__name__


class Route:
    def __init__(self, guard: Guard, authorities: str | None) -> None:
        self.guard = guard
        self._authorities = authorities
        self.peers: dict[tuple[str, int], str] = {}
        self.failures: dict[tuple[str, int], Shortfall] = {}

    def fork(self) -> "Route":
        """A route for another mode, which follows redirects of its own."""
        return Route(copy(self.guard), self._authorities)  # the guards share their answers and refusals

    async def connect(self, host: str, port: int, secure: bool, tunnel: bool) -> Connection:
        """With `tunnel`, or without a proxy, the other end is the host. Otherwise it is the proxy."""
        if proxy := proxy_for(host, port, secure):
            return await self._through(proxy, host, port, tunnel)
        *others, last = await self.guard.addresses(host, port)
        for address in others:
            try:
                return await asyncio.wait_for(self._direct(host, address, port), _NEXT_ADDRESS_AFTER)
            except OSError:
                continue
        return await self._direct(host, last, port)

    async def _direct(self, host: str, address: str, port: int) -> Connection:
        reader, writer = await asyncio.open_connection(address, port, limit=1 << 20)
        self.peers[host, port] = address
        return Connection(reader, writer, address, None)

    async def _through(self, proxy: Proxy, host: str, port: int, tunnel: bool) -> Connection:
        with suppress(socket.gaierror):  # behind a proxy, outside names often resolve only there
            await self.guard.addresses(host, port)
        context = tls_context(self._authorities) if proxy.uses_tls else None
        try:
            reader, writer = await asyncio.open_connection(proxy.host, proxy.port, ssl=context)
        except OSError as error:
            raise ConnectionError(f"the proxy {proxy} cannot be reached: {_describe(error)}") from error
        if tunnel:
            target = authority(host, port)
            lines = [f"CONNECT {target} HTTP/1.1", f"Host: {target}", *map(": ".join, proxy.headers), "", ""]
            writer.write("\r\n".join(lines).encode())
            try:
                status = (await reader.readuntil(b"\r\n\r\n"))[9:12]
            except (asyncio.IncompleteReadError, asyncio.LimitOverrunError):
                status = b"nothing"
            if not status.startswith(b"2"):
                writer.close()
                raise ConnectionError(f"the proxy {proxy} answered {status.decode('latin-1')} for {target}")
        return Connection(reader, writer, None, proxy)

    async def secure(self, connection: Connection, host: str) -> None:
        await connection.writer.start_tls(tls_context(self._authorities), server_hostname=host)
