"""Names what stood in for a page, if anything did."""

from recorder.capture.obstacles.arrival import Arrival
from recorder.capture.obstacles.challenges import declares_challenge, is_challenge
from recorder.capture.obstacles.login_walls import is_login_wall, is_visitor_view
from recorder.text.served import format_of
from recorder.text.stand_ins import error_message


def obstacle(arrival: Arrival) -> str | None:
    status = arrival.response.status
    is_html = format_of(arrival.markup, arrival.response.header("content-type")) == "html"
    if status == 429 or (status == 503 and "rate limit" in arrival.text.lower()):
        return f"a rate limit stood in for the page (HTTP {status})"
    if declares_challenge(arrival.response) or (is_html and is_challenge(arrival)):
        return f"a bot challenge stood in for the page (HTTP {status})"
    if status in (401, 407, 511):
        return f"a login is required (HTTP {status})"
    if status == 403:
        return "the server refused access (HTTP 403)"
    if is_html and is_login_wall(arrival):
        return "a login wall stood in for the page"
    if is_html and 200 <= status < 300 and is_visitor_view(arrival):
        return (
            "the page offers to log in and not to log out, so the saved login seems to have expired; "
            "log in again, or name words that only a member sees in wait_for_text"
        )
    shown = arrival.extracted if is_html and 200 <= status < 300 else None
    if shown and (said := error_message(shown, arrival.markup)):
        return f'an error message stood in for the page (HTTP {status}): "{said[:200]}"'
    return None
