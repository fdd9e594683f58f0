"""What a response for robots.txt allows, by RFC 9309."""

from protego import Protego

AGENT = "evidence-recorder"
LONGEST = 512_000


def rules_in(status: int, truncated: str | None, body: bytes) -> Protego | None:
    """None if they are unknown, which forbids everything."""
    if status >= 500 or status == 429 or truncated in ("time", "disconnect"):
        return None
    return Protego.parse(body[:LONGEST].decode("utf-8-sig", errors="replace") if status < 300 else "")
