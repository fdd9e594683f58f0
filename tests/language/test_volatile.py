import pytest

from recorder.language.volatile import volatile_difference, volatile_line


@pytest.mark.parametrize(
    ("sentence", "old", "new", "kind"),
    [
        ("Last updated: {}", "3 March 2026", "14 April 2026", "last_updated"),
        ("This page was last modified on {}.", "Monday, 2 March 2026 at 10:15", "2026-04-14", "last_updated"),
        ("Dernière mise à jour le {}", "3 mars 2026", "14/04/2026", "last_updated"),
        ("Stand: {}", "03.03.2026", "14.04.2026", "last_updated"),
        ("最終更新日：{}", "2026年3月3日", "2026年4月14日", "last_updated"),
        ("Published 1 May 2020 | Updated {}", "2 days ago", "an hour ago", "last_updated"),
        ("© {0} Harbour Office. Last reviewed 1 May {0}", "2025", "2026", "last_updated"),
        ("Page generated in {} seconds", "0.042", "0.317", "render_time"),
        ("Server time: {}", "10:15:02 UTC", "11:00:59 UTC", "render_time"),
        ("Generated at {}", "2026-03-03T10:15:02.123Z", "2026-03-04T11:00:59.9Z", "render_time"),
        ("Posted {} ago", "5 minutes", "2 hours", "render_time"),
        ("© {} Harbour Office", "2025", "2019–2026", "copyright_year"),
        ("Copyright © Harbour Office Ltd. {}", "2025", "2026", "copyright_year"),
        ("Request ID: {}", "7f3a9c01d2", "b81e44aa90", "token"),
        ("Fees will be updated on {}.", "3 March 2026", "14 April 2026", None),
        ("Effective {}", "3 March 2026", "14 April 2026", None),
        ("Updated {} fees apply.", "3 March 2026", "14 April 2026", None),
        ("Last updated 3 March 2026. The fee is {} euros.", "40", "45", None),
        ("© 2026 Harbour Office. Copies cost {} euros.", "2000", "2010", None),
        ("The copyright expires in {}.", "2031", "2041", None),
        ("Served in {} seconds", "30", "90", None),
        ("Pay into account {}", "DE44500105175407324931", "DE12500105170648489890", None),
        ("{} shares", "5,000", "9,000", None),
        ("{}", "3 March 2026", "14 April 2026", None),
        ("Last updated {}", "3 March 2026", "3 March 2026", None),
    ],
)
def test_only_a_labelled_value_is_volatile(sentence, old, new, kind):
    assert volatile_difference(sentence.format(old), sentence.format(new)) == kind


def test_a_line_is_volatile_only_if_it_says_nothing_else():
    assert volatile_line("Last updated: 3 March 2026") == "last_updated"
    assert volatile_line("Page generated in 0.3 s.") == "render_time"
    assert volatile_line("Updated 3 March 2026, and withdrawn") is None
    assert volatile_line("3 March 2026") is None
