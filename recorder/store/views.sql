CREATE VIEW fact_versions AS
SELECT facts.rowid AS number, *,
    coalesce(
        (SELECT decision FROM reviews WHERE reviews.fact_id = facts.fact_id ORDER BY rowid DESC LIMIT 1),
        review_state
    ) AS state,
    (SELECT created_at FROM facts AS later
     WHERE (later.field, later.url, later.conditions) = (facts.field, facts.url, facts.conditions)
        AND later.rowid > facts.rowid AND 'proposal' NOT IN (later.origin, facts.origin)
     ORDER BY later.rowid LIMIT 1) AS superseded_at
FROM facts;
CREATE VIEW facts_awaiting_review AS
SELECT fact_id, field, conditions, value, change, url, created_at FROM fact_versions
WHERE review_state = 'pending' AND state = 'pending' AND superseded_at IS NULL;
CREATE VIEW provenance (id, relation, input_id) AS
SELECT evidence_id, 'wasGeneratedBy', capture_id FROM evidence
UNION ALL SELECT text_id, 'wasDerivedFrom', evidence_id FROM texts
UNION ALL SELECT passage_id, 'wasQuotedFrom', text_id FROM passages
UNION ALL SELECT fact_id, 'wasDerivedFrom', passage_id FROM facts WHERE passage_id IS NOT NULL
UNION ALL SELECT fact_id, 'wasInfluencedBy', source_id FROM facts WHERE source_id IS NOT NULL
UNION ALL SELECT fact_id, 'wasInfluencedBy', family_id FROM facts
UNION ALL SELECT fact_id, 'wasRevisionOf', predecessor_id FROM facts WHERE predecessor_id IS NOT NULL
UNION ALL SELECT review_id, 'used', fact_id FROM reviews
UNION ALL SELECT cited_by, 'wasDerivedFrom', passage_id FROM citations
UNION ALL SELECT cited_by, 'wasDerivedFrom', fact_id FROM citations WHERE fact_id IS NOT NULL
UNION ALL SELECT answer_id, 'hadMember', claim_id FROM claims;
CREATE VIEW chunks AS
SELECT texts.text_id || '.' || blocks.number AS chunk_id, capture_id, evidence_id, mode, url, blocks.text
FROM texts
JOIN blocks USING (body)
JOIN evidence USING (evidence_id)
JOIN captures USING (capture_id);
CREATE VIEW current_sources AS
SELECT name, url, organisation, tier, audience, interval_seconds, source_id
FROM source_urls JOIN sources USING (source_id)
WHERE NOT retired AND sources.rowid = (SELECT max(rowid) FROM sources AS same WHERE same.name = sources.name);
CREATE VIEW current_versions AS
SELECT name AS source, current_sources.url, organisation, tier, audience, own.capture_id, checked_at
FROM current_sources
CROSS JOIN checks ON checks.rowid = (SELECT max(rowid) FROM checks AS last WHERE last.url = current_sources.url)
CROSS JOIN captures AS own ON own.capture_id = version_id
WHERE result != 'could_not_check' AND coalesce(status, 200) < 300
    AND (julianday('now') - julianday(checked_at)) * 86400 <= 2 * interval_seconds
    AND NOT EXISTS (
        SELECT 1 FROM captures AS later
        CROSS JOIN evidence AS shown ON shown.capture_id = later.capture_id
        CROSS JOIN texts AS new ON new.evidence_id = shown.evidence_id
        CROSS JOIN evidence AS known ON known.capture_id = own.capture_id AND known.mode = shown.mode
        WHERE later.url = own.url AND later.captured_at > own.captured_at AND later.outcome = 'complete'
            AND (later.status < 300 OR later.status IN (404, 410))
            AND new.sha256 NOT IN (SELECT sha256 FROM texts WHERE texts.evidence_id = known.evidence_id)
    );
CREATE VIEW unchecked_sources AS
SELECT source, url, checked_at, reason, new_capture_id AS capture_id FROM checks
WHERE result = 'could_not_check' AND rowid = (SELECT max(rowid) FROM checks AS last WHERE last.url = checks.url)
    AND EXISTS (SELECT 1 FROM current_sources WHERE current_sources.url = checks.url);
CREATE VIEW changed_quotes AS
SELECT passage_id, exact, state, passages.url, anchorings.capture_id, captured_at, anchorings.rowid AS number
FROM anchorings INDEXED BY anchorings_lost
CROSS JOIN passages USING (passage_id)
CROSS JOIN captures ON captures.capture_id = anchorings.capture_id AND captures.url = passages.url
WHERE NOT holds AND anchorings.entry_id = (
    SELECT entry_id FROM anchorings AS newest JOIN captures AS look USING (capture_id)
    WHERE newest.passage_id = anchorings.passage_id AND newest.state IS NOT NULL AND look.url = passages.url
    ORDER BY look.captured_at DESC, newest.rowid DESC LIMIT 1
);
CREATE VIEW stale_answers AS
SELECT answers.answer_id, coalesce(claims.text, answers.text, question) AS text, passage_id, exact, state, url, number
FROM changed_quotes
CROSS JOIN citations USING (passage_id)
LEFT JOIN claims ON claim_id = cited_by
JOIN answers ON answers.answer_id = coalesce(claims.answer_id, cited_by);
CREATE VIEW incomplete_captures AS
SELECT capture_id, url, captured_at, outcome, reasons FROM captures WHERE outcome IN ('partial', 'blocked', 'failed');
CREATE VIEW page_changes AS
SELECT source, url, checked_at, reason, new_capture_id AS capture_id FROM checks WHERE result = 'changed';
