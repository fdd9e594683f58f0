"""Finds, reads and validates capture profiles."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from recorder.files.reading import read_toml_file
from recorder.model.errors import InputError
from recorder.model.home import user_folder
from recorder.model.profile import Profile
from recorder.model.validation import suggestion, validated

DEFAULT = "desktop"


def _folders() -> list[Path]:
    package = Path(__file__).parent.parent
    # The wheel holds the built-in profiles inside the package; a checkout holds them beside it.
    built_in = package / "profiles" if (package / "profiles").is_dir() else package.parent / "profiles"
    return [built_in, user_folder() / "profiles", Path("profiles")]


def available() -> dict[str, Path]:
    """The working folder's profiles override the user's, which override the built-in ones."""
    return {file.stem.lower(): file for folder in _folders() for file in sorted(folder.glob("*.toml"))}


def load(profile: Profile | str | Path | None, overrides: Mapping[str, Any] | None = None) -> Profile:
    if isinstance(profile, Profile):
        source, settings = "The profile", profile.model_dump()
    else:
        file = _file(str(profile or DEFAULT))
        source, settings = f"The profile {file}", {"name": file.stem} | _read(file)
    result = validated(Profile, settings, source)
    return validated(Profile, _merged(result.model_dump(), overrides), "An option") if overrides else result


def ensure(name: str) -> None:
    """Makes a user profile of that name with default settings, unless there is one."""
    if name.lower().endswith(".toml") or name.lower() in available():
        return
    if not re.fullmatch(r"[\w-]+", name):
        raise InputError(f"A new profile's name takes letters, digits and hyphens, unlike {name!r}.")
    file = user_folder() / "profiles" / f"{name.lower()}.toml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text('description = "A desktop browser with a saved login"\n')


def _file(name: str) -> Path:
    if name.lower().endswith(".toml") or Path(name).name != name:
        return Path(name).expanduser()
    known = available()
    if name.lower() not in known:
        raise InputError(f"There is no profile {name!r}.{suggestion(name, known)}")
    return known[name.lower()]


def _read(file: Path) -> dict[str, Any]:
    settings = read_toml_file(file)
    # Paths in a profile are relative to it, wherever the command is run.
    for table, key in ((settings, "ca_file"), (settings.get("login"), "storage_state")):
        if isinstance(table, dict) and isinstance(table.get(key), str):
            table[key] = str(file.parent / Path(table[key]).expanduser())
    return settings


def _merged(settings: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    for key, value in overrides.items():
        both_tables = isinstance(value, Mapping) and isinstance(settings.get(key), dict)
        settings[key] = _merged(settings[key], value) if both_tables else value
    return settings
