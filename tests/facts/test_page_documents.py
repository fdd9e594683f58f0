"""Rules and questions read the documents of a page too."""

from datetime import UTC, datetime

from helpers import make_pdf
from loopback import Reply
from office_files import xlsx

INTRO = "<h1>Mooring</h1><p>The schedule below applies to all who hold a current licence.</p>"


def test_a_rule_reads_a_linked_workbook_and_doubts_two_that_differ(archive, site):
    def look(*fees):
        for n, fee in enumerate(fees):
            workbook = xlsx({"Fees": [["Item", "Fee", "Unit"], ["Mooring fee", f"{fee} euros", "each"]]})
            site.add(Reply(workbook, "application/octet-stream"), f"/{n}.xlsx")
        site.add(INTRO + "".join(f"<a href=/{n}.xlsx>Fees</a>" for n in range(len(fees))), "/mooring")
        (fact,) = archive.recrawl(force=True)[0].facts
        return fact

    archive.add_source("port", f"{site.origin}/mooring", render=False, linked_documents="a")
    archive.define_fact(
        "mooring_fee", "money", rules=[{"source": "port", "row": "Mooring fee", "column": "Fee"}]
    )
    first = look(310)
    assert "310" in str(first.value)
    if first.review_state != "accepted":
        archive.review_fact(first.fact_id, accept=True, reason="checked")
    assert (look(310).change, archive.fact("mooring_fee").status) == ("unchanged", "fresh")
    assert "340" in str(look(340).value) and archive.fact("mooring_fee").status != "fresh"
    assert "documents hold several" in look(340, 310).reasons[0]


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
