"""The freshness policies in force, and how far each site is trusted."""

from collections.abc import Sequence
from functools import cache
from ipaddress import ip_address
from pathlib import Path

from publicsuffixlist import PublicSuffixList

from recorder.model.errors import InputError
from recorder.model.facts import identifier
from recorder.model.freshness import Policies, Policy
from recorder.model.home import user_folder
from recorder.model.urls import endpoint, host_rule, is_allowed
from recorder.model.validation import suggestion, validated
from recorder.model.watch import SourceSettings, Tier
from recorder.text.files import read_toml_file

TIERS: tuple[Tier, ...] = ("primary", "secondary", "other")


def load(file: Path | None) -> Policies:
    """The built-in ones, with the keys that the user's file gives in their place."""
    settings = read_toml_file(Path(__file__).with_name("policies.toml"))
    own = file or user_folder() / "policies.toml"
    for key, value in read_toml_file(own).items() if file or own.exists() else ():
        if identifier(key) == "policy" and isinstance(value, dict):
            for name, table in value.items():
                known = settings["policy"].get(identifier(name), {})
                settings["policy"][identifier(name)] = known | table if isinstance(table, dict) else table
        else:
            settings[identifier(key)] = value
    return validated(Policies, settings, str(own))


def named(policies: Policies, name: str) -> Policy:
    if name not in policies.policy:
        raise InputError(f"There is no policy {name!r}.{suggestion(name, policies.policy)}")
    return policies.policy[name]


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


class Trust:
    """A tier is assigned by the user, in the registry or by host, and never guessed."""

    def __init__(
        self, sources: Sequence[SourceSettings], primary: Sequence[str], secondary: Sequence[str]
    ) -> None:
        self._sources = sources
        self._hosts: dict[Tier, list[str]] = {
            "primary": _with_subdomains(primary),
            "secondary": _with_subdomains(secondary),
        }

    def of(self, url: str) -> tuple[Tier, str | None]:
        """The tier, and the organisation if it is known."""
        own = [each for each in self._sources if url in each.urls]
        own = own or [each for each in self._sources if is_allowed(url, each.allowed_hosts)]
        agencies = {each.organisation for each in own}
        assigned = next((tier for tier, hosts in self._hosts.items() if is_allowed(url, hosts)), None)
        registered = max((each.tier for each in own), key=TIERS.index, default=TIERS[-1])
        return assigned or registered, agencies.pop() if len(agencies) == 1 else None

    def domains(self, *tiers: Tier) -> tuple[str, ...]:
        hosts = [host for tier in tiers for host in self._hosts[tier]]
        hosts += [host for each in self._sources if each.tier in tiers for host in each.allowed_hosts]
        return tuple(dict.fromkeys(host.removeprefix("*.") for host in hosts))


def _with_subdomains(hosts: Sequence[str]) -> list[str]:
    names = (host_rule(host).removeprefix("*.").removeprefix("www.") for host in hosts)
    return [rule for name in names for rule in (name, f"*.{name}")]
