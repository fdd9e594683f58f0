"""What the browser says about itself: a user agent, and client hints that agree with it."""

import re
import sys
from typing import Any, NamedTuple

from recorder.model.profile import Profile


class _System(NamedTuple):
    token: str
    """Chromium gives the same one for every release and processor of a system."""
    navigator_platform: str
    hinted_platform: str
    version: str


_ANDROID = _System("Linux; Android 10; K", "Linux armv81", "Android", "10.0.0")
_WINDOWS = _System("Windows NT 10.0; Win64; x64", "Win32", "Windows", "10.0.0")
_MAC = _System("Macintosh; Intel Mac OS X 10_15_7", "MacIntel", "macOS", "10.15.7")
_LINUX = _System("X11; Linux x86_64", "Linux x86_64", "Linux", "")
_HOST = {"win32": _WINDOWS, "darwin": _MAC}.get(sys.platform, _LINUX)
# In the order in which they are looked for, since Android's user agent names Linux too.
_SYSTEMS = {
    "Android": _ANDROID,
    "iPhone": _System("iPhone", "iPhone", "iOS", ""),
    "iPad": _System("iPad", "iPad", "iOS", ""),
    "Windows": _WINDOWS,
    "Macintosh": _MAC,
    "CrOS": _System("X11; CrOS x86_64", "Linux x86_64", "Chrome OS", ""),
    "Linux": _LINUX,
}
_BRANDS = {"Chrome": "Chromium", "Edg": "Microsoft Edge", "EdgA": "Microsoft Edge", "OPR": "Opera"}
_PRODUCT = re.compile(rf"\b({'|'.join(_BRANDS)})/(\d+(?:\.\d+)*)")


def user_agent_override(profile: Profile, browser_version: str) -> dict[str, Any]:
    """The parameters of `Emulation.setUserAgentOverride` for a profile."""
    user_agent = profile.user_agent or _ordinary_user_agent(profile.mobile, browser_version)
    system = next((system for name, system in _SYSTEMS.items() if name in user_agent), _HOST)
    override: dict[str, Any] = {"userAgent": user_agent, "platform": system.navigator_platform}
    versions = {_BRANDS[product]: version for product, version in _PRODUCT.findall(user_agent)}
    if "Chromium" not in versions:  # other browsers send no client hints
        return override
    if not profile.user_agent:
        versions["Chromium"] = browser_version
    # Chromium always adds a brand that does not exist, so that sites do not rely on a fixed list.
    versions = {"Not:A-Brand": "8.0.0.0", **versions}
    is_mobile, is_android = "Mobile" in user_agent, system is _ANDROID
    android = re.search(r"Android (\d+)[^;)]*(?:; ([^;)]+))?", user_agent)
    override["userAgentMetadata"] = {
        "brands": [{"brand": brand, "version": full.partition(".")[0]} for brand, full in versions.items()],
        "fullVersionList": [{"brand": brand, "version": full} for brand, full in versions.items()],
        "fullVersion": versions["Chromium"],
        "platform": system.hinted_platform,
        "platformVersion": f"{android[1]}.0.0" if android else system.version,
        "architecture": "" if is_android else "x86",
        "bitness": "" if is_android else "64",
        "model": (android and android[2]) or "",
        "mobile": is_mobile,
        "formFactors": ["Mobile" if is_mobile else "Tablet" if is_android else "Desktop"],
    }
    return override


def _ordinary_user_agent(mobile: bool, browser_version: str) -> str:
    system, safari = (_ANDROID, "Mobile Safari") if mobile else (_HOST, "Safari")
    chrome = f"Chrome/{browser_version.partition('.')[0]}.0.0.0"
    return f"Mozilla/5.0 ({system.token}) AppleWebKit/537.36 (KHTML, like Gecko) {chrome} {safari}/537.36"
