"""What is a change of a page's words, and what is set aside and why."""

import random
import re
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from helpers import FETCH, json_lines, run
from loopback import Reply, Site, html, in_turn

from recorder import Archive

ARTICLE = """<h1>Moorings</h1>
<p>Anyone who keeps a boat in the inner basin needs a mooring licence from the harbour office. A licence names
one berth and one boat, and it cannot be passed on when the boat is sold.</p>
<p>Apply well before the season opens. We measure the boat, check its insurance and offer the first berth that
suits its draught, and we keep a waiting list when the basin is full.</p>
<p>If we refuse, we say why in writing, and you may ask the harbour board to look at the matter again.</p>"""
MENU = "<nav><ul><li><a href=/>Home</a><li><a href=/tides>Tide tables</a>{}</ul></nav>"
CARD = "<article><h3>{0}</h3><p>{1}</p><a href=/news/{2}>Read more</a></article>"


def page(main="", menu="", header="", aside="", footer="", after="", article=ARTICLE):
    return (
        f"<header>{MENU.format(menu)}{header}</header><main>{article}{main}</main><aside>{aside}</aside>"
        f"<footer><p>Harbour Office</p>{footer}</footer>{after}"
    )


def compare(archive, site, old, new):
    url = site.add(in_turn(html(old), html(new)))
    return archive.diff(*(archive.capture(url, FETCH).id for _ in range(2)))


def edited(archive, site, place, markup):
    """`markup` has each edit as [[old|new]]."""
    old, new = (re.sub(r"\[\[(.*?)\|(.*?)]]", side, markup, flags=re.S) for side in (r"\1", r"\2"))
    return compare(archive, site, page(**{place: old}), page(**{place: new}))


NOISE = [
    ("menu", "menu", "[[|<li><a href=/parking>Parking</a>]]"),
    ("menu", "menu", "<li><a href=/basket>Basket ([[2|3]])</a>"),
    ("menu", "footer", "<ul><li><a href=/[[jobs|careers]]>Work with us</a></ul>"),
    ("menu", "after", "<div><a href=/a>Ferries</a> [[|<a href=/b>Webcam</a>]]</div>"),
    ("capitals", "menu", "<li><a href=/s>Our [[services|Services]]</a>"),
    (
        "teaser",
        "aside",
        "<ul><li>[[<a href=/1>Pier opens on 3 May</a>|<a href=/2>Swim raises 80 euros</a>]]</ul>",
    ),
    (
        "teaser",
        "aside",
        f"[[{CARD.format('Seals', 'We saw 4 today.', 1)}|{CARD.format('Regatta', 'It costs $5.', 2)}]]",
    ),
    ("teaser", "main", "<h2>Most read</h2><p>[[<a href=/1>Seals are back</a>|<a href=/2>New crane</a>]]</p>"),
    (
        "teaser",
        "aside",
        "<ul><li>[[<a href=/1>Seals</a> 2 March 2020|<a href=/2>Crane</a> 4 March 2020]]</ul>",
    ),
    ("render_time", "footer", "<p>Page served by web-[[03 in 12|07 in 48]] ms with [[9|14]] queries</p>"),
    ("advert", "main", "<div class=ad-slot>[[Deck shoes from 29 euros|Fly south: only $99 one way]]</div>"),
    ("consent", "after", "[[|<div role=dialog><p>Cookies last 6 months.</p><button>Agree</button></div>]]"),
    ("consent", "after", "<div class=cookie-bar>We and our [[842|851]] partners use cookies.</div>"),
    ("site_dialog", "after", "<div id=loginModal><p>[[Welcome back.|Use your email to get in.]]</p></div>"),
    ("decoration", "header", "<p><img src=/logo.png alt='[[Crest|Harbour crest]]'></p>"),
    ("render_time", "main", "<p>Page generated in [[0.04|0.31]] seconds</p>"),
    ("token", "main", "<p>Your request ID: [[7f3a9c01d2|b81e44aa90]]</p>"),
    ("counter", "main", "<p>[[1,204|1,377]] views</p>"),
    ("copyright_year", "footer", "<p>© [[2025|2026]] Harbour Office</p>"),
    ("software_version", "footer", "<p>Version [[4.18.2|4.19.0]]</p>"),
    ("last_updated", "footer", "<p>Site last updated [[3 March|9 April]] 2020</p>"),
    ("reordered", "main", "<ul>[[<li>Oars. Two.<li>Flares|<li>Flares<li>Oars. Two.]]</ul>"),
    ("reordered", "main", "<table>[[<tr><td>A<td>1<tr><td>B<td>2|<tr><td>B<td>2<tr><td>A<td>1]]</table>"),
    ("layout", "main", "<p>Fuel berth[[ |</p><p>]]open daily</p>"),
    (
        "link_spelling",
        "main",
        "<p>See <a href='[[/map?utm_source=a|/map/?utm_source=b]]'>the map</a> too.</p>",
    ),
]


@pytest.mark.parametrize(("reason", "place", "markup"), NOISE)
def test_noise_is_listed_with_its_reason(shared, site, reason, place, markup):
    result = edited(shared, site, place, markup)
    assert (result.changes, {piece.reason for piece in result.set_aside}) == ((), {reason})


LISTS = "<h2>Allowed</h2><ul><li>Kayaks{}</ul><h2>Prohibited</h2><ul>{}<li>Jet skis</ul>"
NESTED = "<ul><li>Allowed<ul><li>Kayaks{}</ul><li>Prohibited<ul>{}<li>Jet skis</ul></ul>"
LABELLED = "<ul><li>Allowed:<li>Kayaks{}<li>Prohibited:{}<li>Jet skis</ul>"
ROWS = "<table><tr><th colspan=2>Allowed<tr><td>Kayaks<td>day{}<tr><th colspan=2>Banned{}<tr><td>Skis<td>all"
CHANGES = [
    *(
        ("heading", "main", lists.format("[[<li>Rafts|]]", "[[|<li>Rafts]]"))
        for lists in (LISTS, NESTED, LABELLED)
    ),
    ("heading", "main", ROWS.format("[[<tr><td>Rafts<td>night|]]", "[[|<tr><td>Rafts<td>night]]")),
    (
        None,
        "main",
        "<ul><li>Oars. [[Free of charge.<li>Flares. Sold here.|Sold here.<li>Flares. Free of charge.]]</ul>",
    ),
    (None, "main", "<ol start=[[3|7]]><li>Keep the berth clear.</ol>"),
    ("negation", "main", "<p>[[Somebody|Nobody]] may stay aboard.</p>"),
    ("amount", "main", "<p>Boats up to [[seventy|eighty]] feet fit.</p>"),
    ("amount", "main", "<p>[[5,000|9,000]] shares</p>"),
    ("date", "main", "<p>Last updated [[3 March|9 April]] 2020</p>"),
    ("amount", "main", "<p>Version [[2.1|2.2]]</p>"),
    ("linked host", "main", "<p>You can <a href=https://[[pay|collect]].example/>pay online</a>.</p>"),
    ("linked form", "aside", "<p><a href=/[[a|b]].pdf>[[Fees|Charges]]</a></p>"),
    (None, "main", "<p>Read <a href=/doc?ref=[[4410|5923]]>the bylaws</a> first.</p>"),
    ("linked host", "aside", "<p><a href=https://[[pay|collect]].example/>Pay online</a></p>"),
    (
        "table cell",
        "main",
        "<div class=related><table><tr><td>Host<td><a href=/p>[[France|Peru]]</a></table></div>",
    ),
    (None, "main", "<section id=ads><p>We share your address with [[partners|anyone]].</p></section>"),
    (None, "main", "<div class='css-ad3x jAdKx'>Ask for [[the warden|a pilot]]</div>"),
    (None, "aside", "<ul><li><a href=/apply>Apply</a>[[<li><a href=/appeal>Appeal</a>|]]</ul>"),
    (None, "footer", "<p>[[<a href=tel:111>111|<a href=tel:222>222]]</a></p>"),
    (None, "menu", "<li>[[Open|Closed]] on Sundays"),
    ("amount", "after", "<div class=cookie-bar>On cookies, see [[|the fee of 27 euros a year ]]here.</div>"),
    ("date", "menu", "<li><a href=/apply>Apply by [[14 March|2 February]]</a>"),
    (None, "menu", "[[|<li>Ta strona już niczego nie znaczy.]]"),
    ("notice", "header", "[[|<p><a href=/why>This guidance is withdrawn</a></p>]]"),
    (None, "header", "[[|<span>Poistettu</span>]]"),
    ("negation", "footer", "<p>Fees are [[|not ]]refundable.</p>"),
    (None, "footer", "<p>Hosted by [[Alder Ltd in Ireland|Birch Inc in Panama]].</p>"),
    (
        "amount",
        "aside",
        "<p>Deposit: [[150|450]] euros</p><p>[[<a href=/1>Seals</a>|<a href=/2>Crane</a>]]</p>",
    ),
    ("amount", "after", "<div class=cookie-banner>We keep cookies for [[6|24]] months.</div>"),
]


@pytest.mark.parametrize(("impact", "place", "markup"), CHANGES)
def test_a_change_is_one_wherever_it_stands(shared, site, impact, place, markup):
    result = edited(shared, site, place, markup)
    assert result.content_changed
    assert impact is None or any(impact in change.impact for change in result.changes)


def test_shuffled_bullet_points_are_no_change_until_one_changes_its_list(shared, site):
    chance = random.Random(2)
    items = [
        "Oars",
        "Oars, long",
        "Flares. Ask first.",
        "Rafts. Ask first.",
        "Rope<ul><li>Thin</ul>",
        "Sails",
        "Nets",
    ]

    def lists(cut):
        halves = (chance.sample(half, len(half)) for half in (items[:cut], items[cut:]))
        allowed, banned = ("".join(f"<li>{item}" for item in half) for half in halves)
        return page(f"<h2>Allowed</h2><ul>{allowed}</ul><h2>Banned</h2><ul>{banned}</ul>")

    for _ in range(12):
        chance.shuffle(items)
        assert compare(shared, site, lists(5), lists(5)).changes == ()
        assert compare(shared, site, lists(5), lists(4)).content_changed


def test_words_that_only_change_their_box_are_no_change(shared, site):
    links = "<p><a href=/a>Ferries</a></p><p>Open all year round.</p>"
    assert not compare(shared, site, page(main=links), page(aside=links)).content_changed


def test_a_line_with_the_day_of_the_capture_is_a_render_time(shared, site):
    now = datetime.now(UTC)
    times = [f"{moment:%A, %d %B %Y %H:%M}" for moment in (now, now + timedelta(minutes=1))]
    assert not edited(shared, site, "header", "<p>[[{}|{}]]</p>".format(*times)).content_changed
    assert edited(shared, site, "header", "<p>Closes [[{}|{}]]</p>".format(*times)).content_changed


def test_json_keys_may_be_sorted_but_not_values_or_lists(shared, site):
    bodies = '{"a":1,"b":[2,3]}', '{ "b": [2, 3], "a": 1 }', '{"b":[3,2],"a":1}', '{"b":[3,2],"a":"1"}'
    url = site.add(in_turn(*(Reply(body, "application/json") for body in bodies)))
    ids = [shared.capture(url, FETCH).id for _ in bodies]
    assert [shared.diff(later).content_changed for later in ids[1:]] == [False, True, True]
    backwards = shared.diff(ids[2], ids[0])
    assert (backwards.old_id, backwards.new_id) == (ids[0], ids[2])


def test_a_sentence_with_an_amount_is_a_change_at_any_place(shared, site):
    busy = page(
        main="<ul><li>Oars<li>Flares</ul><table><tr><th>Boat<td>Berth</table><p>312 views</p>"
        "<div class=ad><a href=/buy>Deck shoes</a> Half price.</div><p>Page generated in 0.2 s</p>",
        menu="<li><button>More</button><li>All about the harbour.",
        header="<p class=logo>Harbour</p><form role=search><label>Search</label></form>",
        aside="<h2>News</h2>" + CARD.format("Seals", "They are back.", 1) + CARD.format("Crane", "Tall", 2),
        footer="<h2>Links</h2><ul><li><a href=/jobs>Jobs</a></ul><p>© 2026</p><p>Version 1.2.3</p>",
        after="<div class=cookie-banner><p>We use cookies.</p><button>Agree</button></div>"
        "<div class='modal newsletter'><p>Get our letter</p></div><div><a href=/top>To the top</a></div>",
    )
    chance = random.Random(1)
    sentences = [
        "The fee is {} euros.",
        "Refunds take {} days.",
        "Up to {} boats may enter.",
        "Opłata to {} zł.",
    ]
    for words in re.finditer(r"(?<=>)[^<]*\w[^<]*", busy):
        at, sentence = chance.choice(words.span()), chance.choice(sentences)
        form, amount = chance.choice([" {} ", "<p>{}</p>"]), chance.randint(2, 90)
        first, second = (
            busy[:at] + form.format(sentence.format(n)) + busy[at:] for n in (amount, amount + 1)
        )
        old = chance.choice([busy, first])
        assert compare(shared, site, old, second).content_changed, (old == busy, second[at - 40 : at + 60])


@pytest.fixture
def watch(archive):
    """Gives a function that serves some replies in turn, and returns the report of one recrawl."""
    with Site() as site:
        archive.add_source("moorings", site.add("", "/moorings"), render=False)

        def look(reply):
            site.add(reply, "/moorings")
            return archive.recrawl(force=True)[0]

        look.url = site.add("", "/moorings")
        yield look


def test_a_second_look_shows_what_changes_by_itself(archive, watch):
    loads = count(11)
    tips = [
        "Coil your ropes.",
        "Fenders go out before 5 metres.",
        "Mind the swans!",
        "Tides turn quickly",
        "Wear a hat",
    ]

    def live(rest="at the lock", fee=None):
        def reply(request):
            load = next(loads)
            lines = f"<p>{load} boats are waiting {rest}</p><h2>Tip</h2><p>{tips[load % 5]}</p>"
            return html(page(lines + (f"<h2>Fuel</h2><p>A can costs {load} euros.</p>" if fee else "")))

        return reply

    watch(live())
    calm = watch(live())
    assert (calm.result, {piece.reason for piece in calm.diff.set_aside}) == (
        "unchanged",
        {"changes_by_itself"},
    )
    assert (archive.diff(watch.url), len(archive.list())) == (calm.diff, 2)
    assert [change.new[3:] for change in watch(live("at the quay")).diff.changes] == [
        "boats are waiting at the quay"
    ]
    watch(live(fee=True))
    assert watch(live(fee=True)).result == "changed"


def test_an_edit_that_one_server_of_two_has_is_a_change(watch):
    old, new = (html(page(f"<p>Ask at the {where}.</p>")) for where in ("desk", "lock"))
    watch(old)
    report = watch(
        in_turn(new, new, old)
    )  # to the fetch that finds other bytes, the capture, the second look
    assert (report.result, len(report.second_look.words)) == ("changed", 1)


@pytest.mark.parametrize(
    ("message", "is_told"),
    [
        ("<h1>Page not found</h1><p>Try the search.</p>", False),
        ("<h1>Moorings</h1><p>Bitte versuchen Sie es später erneut.</p>", False),
        ("<h1>404</h1><p>Hapana ukurasa.</p>", False),
        ("<meta name=prerender-status-code content=404><p>Hapana ukurasa.</p>", False),
        ("<h1>Moorings</h1><p>Samahani, jaribu tena baadaye.</p>", True),
    ],
)
def test_a_message_in_the_place_of_the_article_is_never_the_baseline(archive, watch, message, is_told):
    first = watch(page())
    looks = [watch(page(article=message)) for _ in range(2)]
    assert [(look.result, bool(look.alert)) for look in looks] == [
        ("could_not_check", is_told),
        ("could_not_check", False),
    ]
    assert archive.as_of(watch.url, "2999-01-01").capture.id == first.new_capture_id
    back = watch(page("<p>Dogs are welcome.</p>"))
    assert [change.new for change in back.diff.changes] == ["Dogs are welcome."]


def test_a_short_page_that_says_something_is_a_version(archive, watch):
    watch(page())
    assert (
        watch(page(article="<h1>Moorings</h1><p>This guidance has been withdrawn.</p>")).result == "changed"
    )
    watch(page())
    short = page(article="<h1>Moorings</h1><p>Ask the harbour master.</p>")
    assert watch(short).result == "could_not_check"
    archive.retire_source("moorings")
    archive.add_source("moorings", watch.url, render=False)
    assert [watch(short).result for _ in range(2)] == ["changed", "unchanged"]


def test_every_interface_lists_what_was_set_aside(tmp_path, site):
    url = site.add(in_turn(*(html(page(f"<p class=queue>&lt;b>Queue {n}</p>")) for n in (1, 2))))
    with Archive(tmp_path / "archive") as archive:
        archive.add_source("moorings", url, render=False, ignore=".queue")
        for _ in range(2):
            archive.capture(url, FETCH)
    shown = run("diff", url, "--output", tmp_path / "diff.html", "--archive", tmp_path / "archive")
    assert (shown.returncode, "(ignored)" in shown.stdout) == (0, True)
    assert re.search("<code>ignored</code>.*&lt;b&gt;Queue", (tmp_path / "diff.html").read_text(), re.S)
    (result,) = json_lines(run("diff", url, "--json", "--archive", tmp_path / "archive"))
    assert [piece["reason"] for piece in result["set_aside"]] == ["ignored"]


@pytest.mark.parametrize(
    ("place", "markup", "reasons"),
    [
        ("main", "<p>It costs <abbr title='[[with|without]] tax'>310 euros</abbr>.</p>", None),
        ("main", "<p>It costs 310 euros. <i [[|data-tooltip='Members only']]></i></p>", None),
        ("main", "<p>It costs <b [[title|data-bs-original-title]]='with tax'>310 euros</b>.</p>", []),
        ("main", "<p>See <a href=/tides [[|title='the tides']]>the tides</a>.</p>", []),
        ("main", "<p>Posted <time title='[[2|3]] days ago'>on Monday</time></p>", []),
        ("main", "<template><b title='[[with|without]] tax'>310 euros</b></template>", []),
        ("main", "<p title='Page generated in [[0.04|0.31]] seconds'>Thank you.</p>", ["render_time"]),
        ("main", "<p>Fees <button [[|title='Add 20 euros']]></button></p>", None),
        ("main", "<p>Fees [[|<button title=Share></button>]]<button title=Print></button></p>", ["menu"]),
        ("menu", "<li><a href=/s title='[[Our|All]] services'>Services</a>", ["menu"]),
    ],
)
def test_a_tooltip_in_the_content_is_content(shared, site, place, markup, reasons):
    found = edited(shared, site, place, markup)
    assert found.content_changed == (reasons is None)
    assert [piece.reason for piece in found.set_aside] == (reasons or [])
    assert all("[tooltip: " in change.new for change in found.changes)


@pytest.mark.browser
def test_a_tooltip_may_be_ignored_or_change_by_itself(archive, site):
    loads = count(11)

    def served(fee, queue):
        lines = (
            f"<p title='{fee}'>It costs 310 euros.</p><p class=queue title='{queue}'>There is a queue.</p>"
        )
        return lambda request: html(page(f"{lines}<p title='Swan {next(loads)} is here'>Mind the swans.</p>"))

    archive.add_source("moorings", site.add(served("With tax", "Long"), "/tooltips"), ignore=".queue")
    archive.recrawl()
    site.add(served("With tax", "Short"), "/tooltips")
    (calm,) = archive.recrawl(force=True)
    assert calm.result == "unchanged"
    assert {piece.reason for piece in calm.diff.set_aside} == {"ignored", "changes_by_itself"}
    site.add(served("Without tax", "Short"), "/tooltips")
    assert "[tooltip: Without tax]" in archive.recrawl(force=True)[0].alert
