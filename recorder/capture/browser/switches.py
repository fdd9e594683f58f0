"""The command line that Chromium is started with, on top of Playwright's."""

import shutil
from pathlib import Path

# Chromium heeds only the last --disable-features and the last --enable-features, so ours must repeat all that
# Playwright's hold. A test fails when Playwright adds one.
_DISABLED_BY_PLAYWRIGHT = (
    "AimEnabled",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
    "SuppressFullscreenFromUnfocusedView",
    "TcpPortRandomizationWin",
    "ThirdPartyStoragePartitioning",
    "msEdgeUpdateLaunchServicesPreferredVersion",
    "msForceBrowserSignIn",
)
_ENABLED_BY_PLAYWRIGHT = ("CDPScreenshotNewSurface", "SkipListAccountsWithoutGaiaCookies")

# These tell the browser's maker about the page, and Playwright leaves them on.
_DISABLED_FOR_PRIVACY = ("AutofillServerCommunication", "Translate")
_PRIVACY_SWITCHES = (
    # Some components are fetched in spite of --disable-component-update. This leaves them no address.
    "--component-updater=url-source=about:blank",
)

# Consent managers hide their banner from a browser that sets `navigator.webdriver`.
_NO_AUTOMATION_FLAG = "--disable-blink-features=AutomationControlled"

_DISABLED_FOR_CAPTURE = (
    # One process for a page and its frames, as in the headless shell, gives one snapshot of all of them.
    "IsolateOrigins",
    "IsolateSandboxedIframes",
    "OriginKeyedProcessesByDefault",
    # Keeping the renderer's frame and compositor from page to page saves a tenth of the work.
    "RenderDocument",
    "ProactivelySwapBrowsingInstance",
    "BackForwardCache",
    # A streamed script is parsed anew even by a renderer that has compiled it before.
    "ScriptStreaming",
)
_CAPTURE_SWITCHES = (
    "--disable-site-isolation-trials",
    # The whole document is painted, so a screenshot needs no `captureBeyondViewport`. That shrinks the window
    # to one pixel for a moment, and pages rearrange themselves. The rest are Playwright's settings: a mouse.
    "--blink-settings=mainFrameClipsContent=false,"
    "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    # Each tab has its tunnel, which resolves names for it. With no resolver and no proxy of its own, the
    # browser cannot reach its maker, whatever services a later version adds.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    # UDP would get past the tunnel.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--block-new-web-contents",  # as a reader's pop-up blocker does
    # A GPU can drop parts of a tall picture. A page runs too briefly to repay optimising its code.
    "--disable-gpu",
    "--num-raster-threads=1",
    "--disable-partial-raster",  # so that an unchanged page gives the same pixels, which are stored once
    "--disable-checker-imaging",  # which leaves a large `decoding=async` picture blank when first drawn
    "--disable-lcd-text",  # coloured fringes suit one kind of screen, and swell the picture
    "--js-flags=--max-opt=1",
)
_ROOMY_SHARED_MEMORY = 1 << 30


def added_switches(headless: bool, sandbox: bool) -> list[str]:
    """A headless browser captures and prints. One with a window is for logging in, and is left as it is."""
    switches = [*_PRIVACY_SWITCHES, _NO_AUTOMATION_FLAG]
    disabled = [*_DISABLED_BY_PLAYWRIGHT, *_DISABLED_FOR_PRIVACY]
    enabled = [*_ENABLED_BY_PLAYWRIGHT]
    if headless:
        switches += _CAPTURE_SWITCHES
        disabled += _DISABLED_FOR_CAPTURE
    if headless and not sandbox:
        # Without a sandbox, giving these services processes of their own protects nothing and costs copies.
        switches.append("--in-process-gpu")
        enabled.append("NetworkServiceInProcess2")
    return [*switches, f"--disable-features={','.join(disabled)}", f"--enable-features={','.join(enabled)}"]


def dropped_switches() -> list[str]:
    """The switches of Playwright's that we leave out."""
    switches = ["--disable-popup-blocking"]
    # Playwright has Chromium share memory through the disk, in case /dev/shm is tiny.
    if Path("/dev/shm").is_dir() and shutil.disk_usage("/dev/shm").free > _ROOMY_SHARED_MEMORY:
        switches.append("--disable-dev-shm-usage")
    return switches
