"""The freshness policies in force."""

from pathlib import Path

from recorder.files.reading import read_toml_file
from recorder.model.errors import InputError
from recorder.model.facts import identifier
from recorder.model.freshness import Policies, Policy
from recorder.model.home import user_folder
from recorder.model.validation import suggestion, validated


def load(file: Path | None) -> Policies:
    """The built-in policies, overridden key by key by `file`, or else by the user's own policies.toml."""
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
