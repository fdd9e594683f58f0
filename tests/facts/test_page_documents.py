"""Rules and questions read the documents of a page too."""

from datetime import UTC, datetime

from helpers import make_pdf
from loopback import Reply

INTRO = "<h1>Mooring</h1><p>The schedule below applies to all who hold a current licence.</p>"


def test_a_question_is_answered_from_a_document_unless_the_page_differs(archive, site):
    def ask(words):
        site.add(f"{INTRO}<p>Last updated: {today}</p><p>{words}</p><embed src=/fees.pdf>", "/port")
        return archive.ask("mooring fee", "money", [archive.recrawl(force=True)[0].new_capture_id])

    today = datetime.now(UTC).date().isoformat()
    site.add(Reply(make_pdf([(700, "The mooring fee is 310 euros.")]), "application/pdf"), "/fees.pdf")
    archive.add_source("port", f"{site.origin}/port", render=False, tier="primary")
    decision = ask("Boats are welcome.")
    assert "310" in decision.answer and archive.get(decision.passage_ids[0]).locator.page == 1
    assert ask("The mooring fee is 340 euros.").answer is None
