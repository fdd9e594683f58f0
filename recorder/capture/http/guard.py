"""Which addresses a page may reach. Names are resolved once, and the address checked is the one dialled."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from copy import copy
from dataclasses import dataclass
from enum import IntEnum
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from recorder.model.urls import endpoint

_NAT64 = ip_network("64:ff9b::/96")
_METADATA_SERVICES = frozenset(map(ip_address, ["fd00:ec2::254", "100.100.100.200", "168.63.129.16"]))


class Zone(IntEnum):
    """A page may reach its own zone and those before it."""

    PUBLIC = 0
    PRIVATE = 1
    LOOPBACK = 2
    LINK_LOCAL = 3

    def __str__(self) -> str:
        return self.name.lower().replace("_", "-")


def zone_of(address: str) -> Zone:
    ip: IPv4Address | IPv6Address = ip_address(address.partition("%")[0])
    if isinstance(ip, IPv6Address):
        inner = IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        ip = inner or ip
    if ip.is_link_local or ip in _METADATA_SERVICES:
        return Zone.LINK_LOCAL
    if ip.is_loopback or ip.is_unspecified:
        return Zone.LOOPBACK
    is_site_local = isinstance(ip, IPv6Address) and ip.is_site_local
    return Zone.PUBLIC if ip.is_global and not ip.is_multicast and not is_site_local else Zone.PRIVATE


async def system_resolver(host: str) -> list[str]:
    if host == "localhost" or host.endswith(".localhost"):  # as browsers have it
        return ["127.0.0.1", "::1"]
    answers = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(answer[4][0]) for answer in answers))


@dataclass(frozen=True)
class Network:
    resolve: Callable[[str], Awaitable[list[str]]] = system_resolver
    zone_of: Callable[[str], Zone] = zone_of


class Refused(ConnectionError):
    """The recorder would not make this connection or follow this redirect."""


class Guard:
    """One capture's policy. The host the user named is allowed, and its zone is as far as the page may go."""

    def __init__(self, url: str, network: Network, limit: Zone | None = None) -> None:
        """`limit` is the reach of the page or sitemap that named the URL, if the user did not."""
        self._limit = Zone.LINK_LOCAL if limit is None else limit
        self._named = endpoint(url)[0]
        self._network = network
        self._answers: dict[str, list[str]] = {}
        self._page_host = self._named
        self._page_hosts = {self._named}
        self.refusals: list[str] = []

    def refuse(self, reason: str) -> Refused:
        if reason not in self.refusals and len(self.refusals) < 200:
            self.refusals.append(reason)
        return Refused(reason)

    def arrived_at(self, url: str) -> None:
        """Notes the page's new address. An intranet page that redirects outside loses its reach."""
        self._page_host = endpoint(url)[0]
        self._page_hosts.add(self._page_host)

    def reach_for_links(self) -> Zone:
        """How far the page's links may go: the least reach of any host on the way to it, in any mode."""
        zones = (self._zone_of(self._answers.get(host, [])) for host in self._page_hosts)
        return min(*zones, self._limit, Zone.LOOPBACK)

    def for_links(self) -> "Guard":
        """A guard for one address that the page names. It shares this one's answers and refusals."""
        guard = copy(self)
        guard._limit, guard._page_hosts = self.reach_for_links(), set(self._page_hosts)
        return guard

    def _zone_of(self, addresses: list[str]) -> Zone:
        return min(map(self._network.zone_of, addresses), default=Zone.PUBLIC)

    async def _resolve(self, host: str) -> list[str]:
        if host not in self._answers:
            try:
                answers = [str(ip_address(host))]
            except ValueError:
                answers = await self._network.resolve(host)
            self._answers.setdefault(host, answers)
        return self._answers[host]

    async def _zone(self, host: str) -> Zone:
        try:
            return self._zone_of(await self._resolve(host))
        except (OSError, UnicodeError):  # only a proxy can resolve it
            return Zone.PUBLIC

    async def addresses(self, host: str, port: int, named_by: str | None = None) -> list[str]:
        """The addresses of a host that the page may reach. Raises Refused if there are none.

        `named_by` is the server whose certificate gave the address. It has no more reach than its own zone.
        """
        answers = await self._resolve(host)
        reach = min(await self._zone(self._named), self._limit)
        if host != self._named:
            reach = min(reach, await self._zone(self._page_host), Zone.LOOPBACK)
        if named_by is not None:
            reach = min(reach, await self._zone(named_by), Zone.LOOPBACK)
        allowed = [address for address in answers if self._network.zone_of(address) <= reach]
        if not allowed:
            zone = await self._zone(host)
            raise self.refuse(f"{host}:{port} is a {zone!s} address, which a {reach!s} page may not reach")
        return allowed
