"""Where a user's key, profiles and logins are kept: outside any project and any archive."""

import os
from pathlib import Path

from platformdirs import user_cache_path, user_config_path


def user_folder() -> Path:
    return Path(os.environ.get("RECORDER_HOME") or user_config_path("evidence-recorder", appauthor=False))


def cache_folder() -> Path:
    """For what can be made again. It may be deleted at any time."""
    return user_cache_path("evidence-recorder", appauthor=False)
