"""The user's HTTP or SOCKS proxy: which hosts it is for, and connections through it."""

import asyncio
import base64
from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from recorder.capture.http.connection import Connection, authority, describe
from recorder.capture.http.tls import tls_context
from recorder.model.records import Headers

_DEFAULT_PORTS = {"http": 80, "https": 443, "socks4": 1080, "socks4a": 1080, "socks5": 1080, "socks5h": 1080}


@dataclass(frozen=True)
class Proxy:
    scheme: str
    host: str
    port: int
    username: str = field(repr=False)
    password: str = field(repr=False)

    def __str__(self) -> str:
        return authority(self.host, self.port)

    @property
    def takes_names(self) -> bool:
        """SOCKS 4 knows only IPv4 addresses. Every other kind is given the name, as Chromium gives it."""
        return self.scheme != "socks4"

    async def connect(self, host: str, port: int, tunnel: bool, authorities: str | None) -> Connection:
        """Without `tunnel`, an HTTP proxy is itself the other end."""
        if self.scheme.startswith("socks"):
            return await self._connect_by_socks(host, port)
        context = tls_context(authorities) if self.scheme == "https" else None
        try:
            reader, writer = await asyncio.open_connection(self.host, self.port, ssl=context)
        except OSError as error:
            raise self._unreachable(error) from error
        if not tunnel:
            return Connection(reader, writer, None, str(self), self._headers())
        target = authority(host, port)
        lines = [f"CONNECT {target} HTTP/1.1", f"Host: {target}", *map(": ".join, self._headers()), "", ""]
        writer.write("\r\n".join(lines).encode())
        try:
            status = (await reader.readuntil(b"\r\n\r\n"))[9:12]
        except (asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            status = b"nothing"
        if not status.startswith(b"2"):
            writer.close()
            raise ConnectionError(f"the proxy {self} answered {status.decode('latin-1')} for {target}")
        return Connection(reader, writer, None, str(self))

    async def _connect_by_socks(self, host: str, port: int) -> Connection:
        from python_socks import ProxyError, ProxyType
        from python_socks.async_.asyncio import Proxy as Socks

        version = ProxyType.SOCKS4 if self.scheme.startswith("socks4") else ProxyType.SOCKS5
        socks = Socks(version, self.host, self.port, self.username or None, self.password or None, rdns=True)
        try:
            opened = await socks.connect(host, port)
        except ProxyError as error:
            raise ConnectionError(f"the proxy {self} refused {authority(host, port)}: {error}") from None
        except OSError as error:
            raise self._unreachable(error.__cause__ or error) from error.__cause__
        return Connection(*await asyncio.open_connection(sock=opened), None, str(self))

    def _unreachable(self, error: BaseException) -> ConnectionError:
        return ConnectionError(f"the proxy {self} cannot be reached: {describe(error)}")

    def _headers(self) -> Headers:
        login = base64.b64encode(f"{self.username}:{self.password}".encode()).decode()
        return (("Proxy-Authorization", f"Basic {login}"),) if self.username else ()


def proxy_for(host: str, port: int, secure: bool) -> Proxy | None:
    proxies = getproxies()
    address = proxies.get("https" if secure else "http") or proxies.get("all")
    if not address or proxy_bypass(f"{host}:{port}") or _is_local_or_excepted(host, proxies.get("no", "")):
        return None
    parts = urlsplit(address if "://" in address else f"http://{address}")
    try:
        proxy_port = parts.port or _DEFAULT_PORTS.get(parts.scheme)
    except ValueError:
        proxy_port = None
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname or not proxy_port:
        schemes = ", ".join(_DEFAULT_PORTS)
        raise ConnectionError(f"the proxy in the environment is not a valid address with one of: {schemes}")
    username, password = unquote(parts.username or ""), unquote(parts.password or "")
    return Proxy(parts.scheme, parts.hostname, proxy_port, username, password)


def _is_local_or_excepted(host: str, no_proxy: str) -> bool:
    """Like browsers, never ask a proxy for this machine, and let NO_PROXY name address ranges."""
    try:
        address = ip_address(host)
        ranges = [ip_network(entry.strip(), strict=False) for entry in no_proxy.split(",") if "/" in entry]
    except ValueError:
        return host == "localhost"
    return address.is_loopback or any(address in network for network in ranges)
