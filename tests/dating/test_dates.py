import json
from datetime import UTC, date, datetime
from email.utils import format_datetime

import pytest
from babel.dates import format_date
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import Reply, html

from recorder.dating.page import MAX_EVENTS, Observed, dates_of
from recorder.language.dates import dates_in
from recorder.text.html.markup import extract_html

NOW = datetime(2026, 11, 9, 17, 29, tzinfo=UTC)
HEADLINE = "<h1>Harbour fees rise</h1>"
BODY = 4 * (
    "<p>The harbour board has set new fees for the berths and the slipway, and explains them below. "
    "Owners of small boats pay less than before, and those of the larger ones pay rather more.</p>"
)


def dated(body, head="", language="en", url="https://harbour.example/fees", headers=()):
    markup = f'<html lang="{language}"><title>Harbour fees rise | Port</title>{head}<body>{body}'
    page = extract_html(markup)
    return dates_of(Observed("cap", url, NOW, page.text, page.blocks, "text", language, markup, headers))


def article(byline="", head="", foot="", **options):
    return dated(f"{HEADLINE}<p>{byline}</p>{BODY}{foot}", head, **options)


def json_ld(**properties):
    return f'<script type="application/ld+json">{json.dumps({"@type": "Article"} | properties)}</script>'


def meta(name, content):
    return f'<meta property="{name}" content="{content}">'


def values(dates):
    return tuple(found and found.value for found in (dates.published, dates.updated))


@pytest.mark.parametrize(
    ("words", "language", "readings"),
    [
        ("28th of October, 2026", "en", ["2026-10-28"]),
        ("Sept. 5, 2026", None, ["2026-09-05"]),
        ("1er mai 2026", "fr", ["2026-05-01"]),
        ("3. März 2026", None, ["2026-03-03"]),
        ("3. Jänner 2026", "de", ["2026-01-03"]),
        ("28 октября 2026", "en", ["2026-10-28"]),
        ("12 d’abril de 2026", "ca", ["2026-04-12"]),
        ("24 نيسان / أبريل 2026", "ar", ["2026-04-24"]),
        ("2026年10月28日", None, ["2026-10-28"]),
        ("2026. október 28", "hu", ["2026-10-28"]),
        ("October 2026", "en", ["2026-10"]),
        ("03/04/2026", None, ["2026-03-04", "2026-04-03"]),
        ("03/04/2026", "en", ["2026-03-04", "2026-04-03"]),
        ("03/04/2026", "en-US", ["2026-03-04"]),
        ("03/04/2026", "en-GB", ["2026-04-03"]),
        ("03.04.2026", "en-US", ["2026-03-04", "2026-04-03"]),
        ("03.04.26", "de", ["2026-04-03"]),
        ("28/10/2026", "no such language", ["2026-10-28"]),
        ("5 listopada 2026", None, ["2026-10-05", "2026-11-05"]),
        ("5 listopada 2026", "pl", ["2026-11-05"]),
        ("2026-10-28T14:00:00-04:00", None, ["2026-10-28T14:00-04:00"]),
        ("October 28, 2026 at 2:00 p.m. EDT", "en", ["2026-10-28T14:00-04:00"]),
        ("Oct 28, 2026, 12:05 am", "en", ["2026-10-28T00:05"]),
        ("28.10.2026, 14:30 Uhr", "de", ["2026-10-28T14:30"]),
        ("Oct 28 14:00:00 CET 2026", None, ["2026-10-28"]),
    ],
)
def test_written_dates(words, language, readings):
    [found] = dates_in(f"(see: {words}) and so on", language)
    assert (found.start, found.end, list(found.readings)) == (6, 6 + len(words), readings)


@pytest.mark.parametrize(
    "words",
    [
        *("31 February 2026", "February 30, 2026", "2026-13-01", "29.02.2026", "in 2026", "© 2019-2026"),
        *("3 out of 2000", "version 1.2.10", "10.11.12.13", "call 030-12-20261", "page 12 of 2020"),
        "28.09.1912:44",
    ],
)
@pytest.mark.parametrize("language", [None, "en", "de"])
def test_what_is_no_date(words, language):
    assert dates_in(words, language) == []


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("Sept. 15-16, 2026", "2026-09-15", "2026-09-16"),
        ("September 30 to October 2, 2026", "2026-09-30", "2026-10-02"),
        ("30 December – 2 January 2027", "2026-12-30", "2027-01-02"),
    ],
)
def test_ranges(words, first, last):
    [found] = dates_in(words, "en")
    assert (found.start, found.end, found.readings, found.until) == (0, len(words), (first,), last)


def test_a_span_of_hours_is_no_offset():
    assert dates_in("5 May 2026 09:00-11:00", "en")[0].readings == ("2026-05-05T09:00",)


@given(
    st.dates(date(1900, 1, 1), date(2100, 1, 1)),
    st.sampled_from("en_US en_GB de fr es pt it nl pl cs ru uk fi sv da tr el hu lt ja zh ko vi".split()),
    st.sampled_from(["medium", "long"]),
)
@settings(max_examples=300)
def test_a_day_as_its_locale_writes_it_is_read_back(day, language, length):
    found = dates_in(format_date(day, length, language), language)
    assert [written.readings for written in found] == [(day.isoformat(),)]


PIECES = st.sampled_from(
    [*"-/.:, \n年月日T+", *"2026 03 4 31 99 May März 14:00 pm UTC ٢٠٢٦ ² Updated Published ago days".split()]
)


@given(st.lists(PIECES, max_size=25).map("".join), st.sampled_from([None, "en", "de", "hu", "zz", ""]))
@settings(max_examples=300)
def test_dates_are_in_order_and_do_not_overlap(text, language):
    edges = [edge for found in dates_in(text, language) for edge in (found.start, found.end)]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(text) for edge in edges)


@given(st.lists(PIECES, max_size=12).map(" ".join))
def test_any_byline_gives_spans_that_hold_their_words(words):
    text = extract_html(f"{HEADLINE}<p>{words}</p>{BODY}").text
    dates = article(words, meta("date", words) + json_ld(datePublished=words))
    shown = [found for found in (*dates.signals, *dates.events) if found.exact]
    assert [text[found.start : found.end] for found in shown] == [found.exact for found in shown]


def test_the_four_kinds_of_date_are_kept_apart():
    dates = article(
        "Updated Oct 28, 2026",
        json_ld(datePublished="2024-03-01T07:00:00Z", dateModified="2026-11-02"),
        foot="<p>The board met on September 16, 2026 and agreed.</p><footer>© 2026 Port</footer>",
    )
    assert values(dates) == ("2024-03-01T07:00+00:00", "2026-10-28")
    assert (dates.published.signal, dates.updated.signal) == ("json-ld datePublished", "visible Updated line")
    assert "json-ld dateModified says 2026-11-02" in dates.updated.notes[0]
    assert [(event.value, event.exact) for event in dates.events] == [("2026-09-16", "September 16, 2026")]
    assert dates.retrieved == NOW


@pytest.mark.parametrize(
    "head",
    [
        meta("article:published_time", "2026-03-04"),
        meta("DC.date.issued", "20260304"),
        json_ld(
            **{
                "@graph": [
                    {"@type": "Comment", "datePublished": "2026-05-05"},
                    {"datePublished": "2026-03-04"},
                ]
            }
        ),
        '<script type="application/ld+json">{"headline": "A "b"", "datePublished": "2026-03-04",}</script>',
        '<link rel="canonical" href="/2026/03/04/fees">',
        '<span itemprop="datePublished" content="2026-03-04"></span>',
        '<meta name="sailthru.date" content="2026-03-04">',
    ],
)
def test_publication_in_markup(head):
    assert values(article(head=head)) == ("2026-03-04", None)


@pytest.mark.parametrize(
    ("line", "language", "expected"),
    [
        ("By Ada Lane | 4 March 2026", "en", ("2026-03-04", None)),
        ("Posted by Ada Lane on Wednesday, March 4, 2026", "en", ("2026-03-04", None)),
        ("Published 4 March 2026 · Last updated 6 May 2026", "en", ("2026-03-04", "2026-05-06")),
        ("4 March 2026, updated 4 March 2026", "en", ("2026-03-04", "2026-03-04")),
        ("By Ada Lane Updated 6 May 2026", "en", (None, "2026-05-06")),
        ("Updated at 2:30 pm EDT, Wed May 6, 2026", "en", (None, "2026-05-06")),
        ("Last updated<br>6 May 2026", "en", (None, "2026-05-06")),
        ("Last updated: May 2026", "en", (None, "2026-05")),
        ("Stand: 06.05.2026", "de", (None, "2026-05-06")),
        ("Zuletzt am 06.05.2026 geändert", "de", (None, "2026-05-06")),
        ("Publié le 4 mars 2026, mis à jour le 6 mai 2026", "fr", ("2026-03-04", "2026-05-06")),
        ("最終更新日：2026年5月6日", "ja", (None, "2026-05-06")),
        ("2026年5月6日 更新", "ja", (None, "2026-05-06")),
        ('Updated <time datetime="2026-05-06">Wednesday</time>', "en", (None, "2026-05-06")),
        ('<time datetime="2026-03-04">03/04/2026</time>', "en", ("2026-03-04", None)),
        (
            "Bern, 04.03.2026 - Der Rat hat die neuen Gebühren für den Hafen beschlossen.",
            "de",
            ("2026-03-04", None),
        ),
        ("Effective March 4, 2026", "en", (None, None)),
        ("Vérifié le 4 mars 2026", "fr", (None, None)),
        ("Deadline: 4 March 2026", "en", (None, None)),
        ("Next update: 4 March 2026", "en", (None, None)),
        ("Date: 4 March 2026<br>Venue: Town hall", "en", (None, None)),
        ("The law was updated on 6 May 2026.", "en", (None, None)),
        ("The board met on 4 March 2026.", "en", (None, None)),
        ("© 2026 Port", "en", (None, None)),
    ],
)
def test_lines_by_the_headline(line, language, expected):
    assert values(article(line, language=language)) == expected


def test_a_label_counts_at_the_foot_too():
    dates = article(foot="<footer>This page was last edited on 6 May 2026, at 10:15.</footer>")
    assert values(dates) == (None, "2026-05-06T10:15+00:00")
    assert "no time zone is stated; UTC is assumed" in dates.updated.notes


@pytest.mark.parametrize(
    "foot",
    [
        '<div id="comments"><p>Posted on 6 May 2026</p><i itemprop="datePublished">2026-05-06</i></div>',
        '<div class="related"><a href="/other">Another story of the port</a><p>Updated 6 May 2026</p></div>',
        "<table><tr><th>Form<th>Updated<tr><td>6 May 2026<td>7 May 2026</table>",
    ],
)
def test_dates_of_other_things_are_not_the_pages(foot):
    assert values(article(foot=foot)) == (None, None)


def test_an_events_day_is_not_its_pages():
    dates = article("4 March 2026", json_ld(**{"@type": "Event", "startDate": "2026-03-04T19:00"}))
    assert (dates.published, [event.value for event in dates.events]) == (None, ["2026-03-04"])


def test_a_conflict_gives_no_date_and_says_why():
    dates = article("Published 4 March 2026", json_ld(datePublished="2025-01-20"))
    assert dates.published is None
    assert "2026-03-04" in dates.notes[0]
    assert "2025-01-20" in dates.notes[0]
    assert {signal.value for signal in dates.signals} == {"2026-03-04", "2025-01-20"}


def test_a_third_signal_settles_a_conflict():
    head = json_ld(datePublished="2025-01-20")
    dates = article("Published 4 March 2026", head, url="https://harbour.example/2026/03/04/fees")
    assert dates.published.value == "2026-03-04"


def test_an_ambiguous_date_is_not_guessed():
    headers = (("Last-Modified", "Sun, 01 Nov 2026 08:00:00 GMT"),)
    dates = article("Updated 03/04/2026", headers=headers)
    assert dates.updated is None
    assert [signal.reliable for signal in dates.signals if signal.exact] == [False, False]
    assert article("Updated 03/04/2026", json_ld(dateModified="2026-04-03")).updated.value == "2026-04-03"


def test_a_byline_that_shows_the_update_is_not_the_publication():
    head = json_ld(datePublished="2025-01-20", dateModified="2026-03-04")
    assert values(article("4 March 2026", head)) == ("2025-01-20", "2026-03-04")
    assert values(article("4 March 2026", json_ld(dateModified="2026-03-04"))) == (None, "2026-03-04")
    assert article("Updated 4 March 2026", meta("date", "2026-03-04")).published is None


def test_the_day_shown_wins_over_the_same_moment_in_another_zone():
    published = article("5 March 2026", json_ld(datePublished="2026-03-04T23:30:00Z")).published
    assert (published.value, published.exact) == ("2026-03-05", "5 March 2026")


def test_a_future_date_is_unreliable():
    published = article(head=json_ld(datePublished="2027-01-01")).published
    assert (published.value, published.reliable) == ("2027-01-01", False)
    assert article("4 March 2026", json_ld(datePublished="2027-01-01")).published.value == "2026-03-04"


def test_a_relative_date_is_approximate_and_yields_to_an_exact_one():
    updated = article("Updated 2 weeks ago").updated
    assert (updated.value, updated.approximate, updated.exact) == ("2026-10-26", True, "2 weeks ago")
    assert article("Aktualisiert vor 3 Tagen", language="de").updated.value == "2026-11-06"
    assert article("Updated 2 weeks ago", json_ld(dateModified="2026-01-05")).updated.value == "2026-01-05"


@pytest.mark.parametrize(
    "page",
    [
        {"byline": "Monday, November 9, 2026"},
        {"head": meta("og:updated_time", "2026-11-09T17:29:10Z")},
        {"byline": "Last updated: 9 November 2026<script>show(document.lastModified)</script>"},
        {"headers": (("Last-Modified", "Mon, 09 Nov 2026 17:29:00 GMT"),)},
        {
            "headers": (
                ("Date", "Mon, 09 Nov 2026 17:29:00 GMT"),
                ("Age", "3600"),
                ("Last-Modified", "Mon, 09 Nov 2026 16:29:00 GMT"),
            )
        },
    ],
)
def test_the_time_of_retrieval_is_never_the_pages_date(page):
    dates = article(**page)
    assert values(dates) == (None, None)
    assert [signal.reliable for signal in dates.signals] == [False]


def test_a_page_that_says_it_is_from_today_is_believed():
    published = article("9 November 2026", json_ld(datePublished="2026-11-09T06:00:00Z")).published
    assert (published.day, published.reliable, published.exact) == (NOW.date(), True, "9 November 2026")


def test_events_are_bounded():
    dates = article(foot="<p>It rained all day on 4 March 2026 in the harbour.</p>" * 2000)
    assert len(dates.events) == MAX_EVENTS
    assert f"first {MAX_EVENTS}" in dates.notes[-1]


def fetched(archive, site, reply):
    return archive.capture(site.add(reply), modes=["http_fetch"]).capture_id


def test_a_visible_date_gets_one_passage(archive, site):
    capture_id = fetched(archive, site, html(f"{HEADLINE}<p>Published 4 March 2020 | Updated 6 May 2021</p>"))
    dates = archive.dates(capture_id)
    assert values(dates) == ("2020-03-04", "2021-05-06")
    assert archive.get(dates.updated.passage_id).exact == "6 May 2021"
    assert archive.dates(capture_id) == dates


def test_last_modified_counts_unless_it_echoes_the_response(archive, site):
    old = Reply("<p>Fees</p>", headers={"Last-Modified": "Wed, 04 Mar 2020 10:00:00 GMT"})
    dates = archive.dates(fetched(archive, site, old))
    assert values(dates) == (None, "2020-03-04T10:00+00:00")
    assert (dates.updated.signal, dates.updated.passage_id) == ("HTTP Last-Modified", None)
    echo = Reply("<p>Fees</p>", headers={"Last-Modified": format_datetime(datetime.now(UTC), usegmt=True)})
    assert archive.dates(fetched(archive, site, echo)).updated is None


def test_a_plain_text_is_dated_by_its_lines(archive, site):
    notice = Reply("Harbour fees\n4 March 2020\n\nFees rise.\n\nRevised: 6 May 2021\n", type="text/plain")
    assert values(archive.dates(fetched(archive, site, notice))) == ("2020-03-04", "2021-05-06")


def test_an_error_page_has_no_dates(archive, site):
    dates = archive.dates(fetched(archive, site, Reply("<p>Last updated 6 May 2021</p>", status=404)))
    assert values(dates) == (None, None)
    assert "404" in dates.notes[0]


@pytest.mark.browser
def test_the_rendered_page_is_preferred(archive, site):
    script = "<script>line.textContent = 'Updated 6 May 2021'</script>"
    body = f"{HEADLINE}<p id=line>Updated 1 May 2019</p><p hidden>Published 2 May 2018</p>{script}"
    dates = archive.dates(archive.capture(site.add(body)).capture_id)
    assert values(dates) == (None, "2021-05-06")
    assert archive.get(dates.updated.passage_id).attachments["screenshot"].boxes


@pytest.mark.parametrize(
    ("body", "published"),
    [
        (f"{HEADLINE}<p>Monday 19 October 2026{BODY}", "2026-10-19"),
        (f"{HEADLINE}{BODY * 2}<p>By Ada on 19 October 2026 | Harbour", "2026-10-19"),
        (f"{HEADLINE}{BODY * 2}<p class=post-date>19 October 2026{BODY}<p>20 October 2026", "2026-10-19"),
        (f"{HEADLINE}{BODY * 2}<p>19 October 2026{BODY}<p>20 October 2026", None),
        (f"{HEADLINE}{BODY * 2}<p>Deadline<p class=date>19 October 2026", None),
        (f"{HEADLINE}{BODY}<p>The board met on 2026-10-19 and agreed.", None),
        (f"{HEADLINE}<p>October 19{BODY}", None),
        (f"<meta itemprop=copyrightYear content=2026>{HEADLINE}{BODY}", None),
        (f"<meta property=og:image content=/2026/10/19/a.png>{HEADLINE}{BODY}", None),
    ],
    ids=range(9),
)
def test_unlabelled_dates_count_only_where_nothing_else_can_be_meant(body, published):
    assert values(dated(body)) == (published, None)


def test_a_day_that_only_the_library_sees_is_not_reliable():
    hidden = article(foot='<abbr class="published" title="2026-03-04"></abbr>').published
    assert (hidden.value, hidden.signal, hidden.reliable) == ("2026-03-04", "htmldate", False)
    in_address = article(url="https://harbour.example/2026/03/04/fees").published
    assert (in_address.value, in_address.reliable) == ("2026-03-04", True)


def test_a_page_that_is_only_an_address_is_not_downloaded(site):
    url = site.add(meta("article:published_time", "2026-03-04"))
    assert dates_of(Observed("cap", "https://harbour.example/", NOW, html=url)).published is None
