"""How far each site is trusted, and which sites are one."""

import json
from collections.abc import Sequence
from functools import cache
from ipaddress import ip_address
from typing import NamedTuple, get_args

from publicsuffixlist import PublicSuffixList

from recorder.catalogue import Catalogue
from recorder.model.urls import endpoint, host_rule, is_allowed, page_address
from recorder.model.watch import Tier
from recorder.store.queries.sources import latest_registrations

TIERS: tuple[Tier, ...] = get_args(Tier)


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList(only_icann=True)


def site_of(url: str) -> str:
    """The registered domain. Its subdomains and ports are one site, and so are two blogs on one platform."""
    host = endpoint(url)[0].rstrip(".")
    try:
        return str(ip_address(host))
    except ValueError:
        return str(_suffixes().privatesuffix(host) or host)


class Registered(NamedTuple):
    urls: list[str]
    allowed_hosts: list[str]
    tier: Tier
    organisation: str | None


def registered(catalogue: Catalogue) -> list[Registered]:
    """From the index, since reading a thousand registrations would take longer than the question."""
    rows = latest_registrations(catalogue.index)
    return [
        Registered(
            json.loads(row["urls"]), json.loads(row["allowed_hosts"]), row["tier"], row["organisation"]
        )
        for row in rows
        if not row["retired"]
    ]


class Trust:
    """A tier is assigned by the user, in the registry or by host, and never guessed."""

    def __init__(
        self, sources: Sequence[Registered], primary: Sequence[str], secondary: Sequence[str]
    ) -> None:
        self._sources = sources
        self._hosts: dict[Tier, list[str]] = {
            "primary": _with_subdomains(primary),
            "secondary": _with_subdomains(secondary),
        }

    def of(self, url: str) -> tuple[Tier, str | None]:
        """The tier, and the organisation if it is known."""
        own = [source for source in self._sources if page_address(url) in map(page_address, source.urls)]
        own = own or [source for source in self._sources if is_allowed(url, source.allowed_hosts)]
        agencies = {source.organisation for source in own}
        assigned = next((tier for tier, hosts in self._hosts.items() if is_allowed(url, hosts)), None)
        registered = max((source.tier for source in own), key=TIERS.index, default=TIERS[-1])
        return assigned or registered, agencies.pop() if len(agencies) == 1 else None

    def domains(self, *tiers: Tier) -> tuple[str, ...]:
        hosts = [host for tier in tiers for host in self._hosts[tier]]
        hosts += [host for source in self._sources if source.tier in tiers for host in source.allowed_hosts]
        return tuple(dict.fromkeys(host.removeprefix("*.") for host in hosts))


def _with_subdomains(hosts: Sequence[str]) -> list[str]:
    """www.gov.example also stands for gov.example, but not for all that is under that."""
    names = (host_rule(host).removeprefix("*.") for host in hosts)
    return [rule for name in names for rule in (name, f"*.{name}", name.removeprefix("www."))]
