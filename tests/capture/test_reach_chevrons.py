"""A wide row with a chevron is tried as a section, and buttons that only resemble one are left alone."""

import json
import re

import pytest
from helpers import text_of

pytestmark = pytest.mark.browser

HEAD = """<meta charset=utf-8><style>button {display: flex; width: 600px; gap: 8px} .end {margin-left: auto}
i {width: 12px; height: 12px}</style><script>function toggle(row, number) {
  if (row.nextSibling) row.nextSibling.remove();
  else row.insertAdjacentHTML('afterend', `<p>Fact ${number}.</p>`);
}</script>"""


def icon(shape, place=""):
    return f"<svg width=16 height=16 viewBox='0 0 24 24' class='{place}'>{shape}</svg>"


DOWN = icon("<polygon points='4 8 6 6 12 12 18 6 20 8 12 16'/>")
RIGHT = "<path d='m9 5 7 7-7 7'/>"


def row(label, number, content=""):
    return f"<div><button onclick='toggle(this, {number})'>{label}</button>{content}</div>"


def harmful(label, attributes="", request="fetch('/by-press')"):
    return f"""<div><button {attributes} onclick="{request}">{label}</button></div>"""


def test_rows_with_a_chevron_are_opened(shared, site):
    rows = [
        row(f"{DOWN}Moorings", 1),
        row(f"{DOWN}Open already", 2, "<p>Fact 2.</p>"),
        row(f"{icon(RIGHT)}Liegeplätze", 3),
        row("Tarifs<i class='end icon-chevron-down'></i>", 4),
        row("<span>▸</span>Satamat", 5),
        harmful(f"{DOWN}Tallenna", request="fetch('/by-press', {method: 'POST'})"),
    ]
    capture = shared.capture(site.add(HEAD + "".join(rows)), limits={"seconds": 90})
    assert (capture.reasons, re.findall(r"Fact (\d)", text_of(shared, capture))) == ((), [*"12345"])
    assert shared.cite(capture.id, "Fact 3.").locator.headings == ("Liegeplätze",)
    assert site.requests("/by-press") == []


def test_buttons_that_may_act_are_left_alone(shared, site):
    others = ["M7 4v16l13-8z", "m15 5-7 7 7 7", "M4 12l5 5L20 6", "M12 4v16m-6-6 6 6 6-6", "M4 12h16M12 4v16"]
    parts = [harmful(icon(f"<path d='{path}'/>") + "Aloita") for path in others]
    parts += [
        harmful(f"Kassalle{icon(RIGHT, 'end')}"),
        harmful(f"{DOWN}Delete account"),
        harmful(f"{DOWN}Narrow", "style=width:100px"),
        harmful(f"{DOWN}Centred", "style=justify-content:center"),
        harmful(f"{DOWN}Choice", "aria-haspopup=listbox"),
        *(f"<{tag}>{harmful(f'{DOWN}Inside', 'type=button')}</{tag}>" for tag in ("form", "nav", "header")),
    ]
    capture = shared.capture(site.add(HEAD + "<hr>".join(parts)))
    assert (capture.outcome, capture.actions, site.requests("/by-press")) == ("complete", (), [])


def test_logged_in_a_chevron_is_not_enough(shared, site, tmp_path):
    cookie = {"name": "sid", "value": "k7Qz91LmX0pR44vTy8Wn2Bc5", "domain": "127.0.0.1", "path": "/"}
    cookie |= {"expires": -1, "httpOnly": True, "secure": False, "sameSite": "Lax"}
    (tmp_path / "state.json").write_text(json.dumps({"cookies": [cookie], "origins": []}))
    page = (
        f"{HEAD}<details><summary>More</summary>{harmful(f'{DOWN}Inner')}</details>{row(f'{DOWN}Outer', 1)}"
    )
    capture = shared.capture(site.add(page), login={"storage_state": str(tmp_path / "state.json")})
    assert [action.detail for action in capture.actions if action.action == "press"] == ['the section "More"']
