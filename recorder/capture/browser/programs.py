"""Finds the browsers that are installed."""

import os
import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

_HEADLESS_NAMES = ("chromium-headless-shell", "chrome-headless-shell")
_FULL_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "microsoft-edge",
    "microsoft-edge-stable",
    "msedge",
)
_MACOS_APPLICATIONS = ("Google Chrome", "Chromium", "Microsoft Edge")
_WINDOWS_FOLDERS = ("LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)")
_WINDOWS_PROGRAMS = (
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)


class BrowserProgram(NamedTuple):
    path: Path
    name: str
    """What the evidence calls it, in `browser.build`."""


def playwright_program(full_chromium: str, headless: bool) -> BrowserProgram | None:
    """Playwright's own browser, if it has been downloaded. `full_chromium` is the path that Playwright gives.

    Playwright would find the browser by itself, but it leaves two temporary folders behind if there is none.
    """
    paths = _headless_shells_beside(Path(full_chromium)) if headless else []
    for path in (*paths, Path(full_chromium)):
        if path.is_file():
            return BrowserProgram(path, "playwright-chromium")
    return None


def _headless_shells_beside(full_chromium: Path) -> list[Path]:
    for folder in full_chromium.parents:
        if re.fullmatch(r"chromium-\d+", folder.name):
            shell_folder = folder.with_name(folder.name.replace("chromium", "chromium_headless_shell"))
            files = shell_folder.glob("*/*")
            return [file for file in files if file.stem in ("chrome-headless-shell", "headless_shell")]
    return []


def system_programs(headless: bool) -> list[BrowserProgram]:
    """The browsers on PATH and in the system's usual places, best first. The headless shell is fastest."""
    names = (*_HEADLESS_NAMES, *_FULL_NAMES) if headless else _FULL_NAMES
    on_path = [Path(found) for found in map(shutil.which, names) if found]
    programs: dict[Path, BrowserProgram] = {}
    for path in (*on_path, *_usual_places(sys.platform)):
        if path.is_file():
            programs.setdefault(path.resolve(), BrowserProgram(path, path.name))
    return list(programs.values())


def _usual_places(platform: str) -> list[Path]:
    """Installers on macOS and Windows do not put the browser on PATH."""
    if platform == "darwin":
        folders = [Path("/Applications"), Path.home() / "Applications"]
        programs = [f"{name}.app/Contents/MacOS/{name}" for name in _MACOS_APPLICATIONS]
    elif platform == "win32":
        folders = [Path(os.environ[name]) for name in _WINDOWS_FOLDERS if name in os.environ]
        programs = list(_WINDOWS_PROGRAMS)
    else:
        return []
    return [folder / program for program in programs for folder in folders]
