"""What a sample archive is asked, when it is made and by every later version."""


def answers_of(archive, at):
    captures = {summary.capture_id: summary for summary in archive.list()}
    (hit,) = archive.search("deposit")
    served = archive.fact("fee", at=at)
    return {
        "captures": {
            capture_id: [summary.outcome, archive.file_hash(capture_id).sha256, archive.cases(capture_id)]
            for capture_id, summary in captures.items()
        },
        "search": [hit.capture_id, hit.text],
        "changes": [[change.old, change.new] for change in archive.diff(hit.url).changes],
        "fact": served.status,
        "fact_versions": [[version.id, version.state] for version in archive.fact_versions("fee")],
        "superseded": sorted(answer.answer_id for answer in archive.superseded()),
        "inbox": sorted(item.id for item in archive.inbox(now=at)),
        "holds": [hold.case for hold in archive.holds()],
        "erased": [[*erasure.capture_ids] for erasure in archive.erasures()],
    }
