"""Opens connections for one capture: past the guard, and through the user's proxy if there is one."""

import asyncio
import socket
import ssl
from contextlib import suppress
from copy import copy
from functools import partial

from aiohappyeyeballs import AddrInfoType, start_connection

from recorder.capture.http.connection import Connection, authority, certificate_fault
from recorder.capture.http.guard import Guard
from recorder.capture.http.proxies import proxy_for
from recorder.capture.http.tls import (
    describe_session,
    root_of,
    system_verifies,
    tls_context,
    unverified_context,
)
from recorder.capture.log import Shortfall
from recorder.model.evidence import BadCertificate

MAX_FETCHED_ISSUERS = 4
_CONNECTION_ATTEMPT_DELAY = 0.25  # RFC 8305, section 5
_ISSUER_IS_MISSING = (2, 20, 21)  # OpenSSL's X509_V_ERR codes


class Route:
    def __init__(self, guard: Guard, authorities: str | None, accepts_bad_certificates: bool = False) -> None:
        self.guard = guard
        self.accepts_bad_certificates = accepts_bad_certificates
        self._authorities = authorities
        self._issuers: dict[tuple[str, int], tuple[str, ...]] = {}
        self.bad_certificates: dict[tuple[str, ...], BadCertificate] = {}
        """Those that were accepted, in any mode, by their server and chain."""
        self.peers: dict[tuple[str, int], str] = {}
        self.failures: dict[tuple[str, int], Shortfall] = {}

    def fork(self) -> "Route":
        """A route for another mode, which follows redirects of its own."""
        forked = copy(self)
        forked.guard = copy(self.guard)  # the guards share their answers and refusals
        forked.peers, forked.failures = {}, {}
        return forked

    def for_links(self) -> "Route":
        """A route for an address that the page names."""
        forked = self.fork()
        forked.guard = self.guard.for_links()
        return forked

    async def connect(
        self, host: str, port: int, secure: bool, tunnel: bool, named_by: str | None = None
    ) -> Connection:
        """With `tunnel`, or without an HTTP proxy, the other end is the host. Otherwise it is the proxy."""
        proxy = proxy_for(host, port, secure)
        if proxy and proxy.takes_names:
            with suppress(socket.gaierror):  # behind a proxy, outside names often resolve only there
                await self.guard.addresses(host, port, named_by)
            return await proxy.connect(host, port, tunnel, self._authorities)
        addresses = await self.guard.addresses(host, port, named_by)
        if proxy:
            ipv4 = [address for address in addresses if ":" not in address]
            if not ipv4:
                raise ConnectionError(f"{host} has no IPv4 address, which the SOCKS 4 proxy {proxy} needs")
            return await proxy.connect(ipv4[0], port, tunnel, self._authorities)
        opened = await start_connection(
            [_address_info(address, port) for address in addresses],
            happy_eyeballs_delay=_CONNECTION_ATTEMPT_DELAY,
            interleave=1,
        )
        self.peers[host, port] = peer = opened.getpeername()[0]
        return Connection(*await asyncio.open_connection(sock=opened, limit=1 << 20), peer)

    async def connect_with_tls(self, host: str, port: int, http2: bool) -> Connection:
        """`http2` says whether the server may choose HTTP/2."""
        issuers = self._issuers.get((host, port), ())
        while True:
            try:
                connection = await self._connect_verified(host, port, http2, issuers)
            except ssl.SSLCertVerificationError as error:
                if issuer := await self._missing_issuer(host, port, http2, issuers, error):
                    issuers += (issuer,)
                elif self.accepts_bad_certificates:
                    return await self._connect_despite(host, port, http2, error)
                else:
                    raise
            else:
                self._issuers[host, port] = issuers
                return connection

    async def _handshake(self, host: str, port: int, context: ssl.SSLContext) -> Connection:
        connection = await self.connect(host, port, secure=True, tunnel=True)
        try:
            await connection.writer.start_tls(context, server_hostname=host)
        except BaseException:
            connection.close()
            raise
        return connection._replace(tls=describe_session(connection.writer.get_extra_info("ssl_object")))

    async def _connect_verified(
        self, host: str, port: int, http2: bool, issuers: tuple[str, ...]
    ) -> Connection:
        connection = await self._handshake(host, port, tls_context(self._authorities, http2, issuers))
        if not issuers:
            return connection
        # The ssl module takes intermediates only into its store, where a self-signed one counts as a root.
        root = ssl.PEM_cert_to_DER_cert(root_of(connection.writer.get_extra_info("ssl_object")))
        if root in map(ssl.PEM_cert_to_DER_cert, issuers):
            connection.close()
            error = ssl.SSLCertVerificationError()
            error.verify_code, error.verify_message = 19, "its root is known only from the server's own word"
            raise error
        assert connection.tls
        return connection._replace(tls=connection.tls.model_copy(update={"fetched_issuers": issuers}))

    async def _missing_issuer(
        self, host: str, port: int, http2: bool, fetched: tuple[str, ...], error: ssl.SSLCertVerificationError
    ) -> str | None:
        if system_verifies() or error.verify_code not in _ISSUER_IS_MISSING:
            return None
        if len(fetched) >= MAX_FETCHED_ISSUERS:
            return None
        from recorder.capture.http.issuers import fetch_issuer

        # A failed handshake does not tell which certificates it saw. Nothing is sent on this connection.
        unverified = await self._handshake(host, port, unverified_context(http2))
        unverified.close()
        assert unverified.tls
        connect = partial(self.connect, secure=False, tunnel=False, named_by=host)
        return await fetch_issuer((*unverified.tls.certificates, *fetched), connect)

    async def _connect_despite(
        self, host: str, port: int, http2: bool, error: ssl.SSLCertVerificationError
    ) -> Connection:
        connection = await self._handshake(host, port, unverified_context(http2))
        assert connection.tls
        server, chain = authority(host, port), connection.tls.certificates
        bad = BadCertificate(server=server, fault=certificate_fault(error), certificates=chain)
        self.bad_certificates[server, *chain] = bad
        return connection


def _address_info(address: str, port: int) -> AddrInfoType:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    return family, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (address, port)
