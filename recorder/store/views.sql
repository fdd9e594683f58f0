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
CREATE VIEW blocks AS
SELECT id, body, start + place AS number, text FROM body_runs JOIN run_blocks USING (run);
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
CREATE VIEW unchecked_sources AS
SELECT source, url, checked_at, reason, new_capture_id AS capture_id FROM checks
WHERE result = 'could_not_check' AND rowid = (SELECT max(rowid) FROM checks AS last WHERE last.url = checks.url)
    AND EXISTS (SELECT 1 FROM current_sources WHERE current_sources.url = checks.url);
CREATE VIEW incomplete_captures AS
SELECT capture_id, url, captured_at, outcome, reasons FROM captures WHERE outcome IN ('partial', 'blocked', 'failed');
CREATE VIEW page_changes AS
SELECT source, url, checked_at, reason, new_capture_id AS capture_id FROM checks WHERE result = 'changed';
CREATE VIEW case_captures AS
SELECT case_label, capture_id FROM captures WHERE case_label IS NOT NULL
UNION ALL SELECT case_label, capture_id FROM labels;
CREATE VIEW held_cases AS
SELECT case_label, reason, hold_id FROM holds
WHERE NOT released AND rowid = (SELECT max(rowid) FROM holds AS same WHERE same.case_label = holds.case_label);

-- The views below give verdicts, so their rows come from the code that every command uses.
-- The Datasette plugin supplies the function recorder_rows.

CREATE VIEW current_versions AS
SELECT
    json_extract(value, '$.source') AS source,
    json_extract(value, '$.url') AS url,
    json_extract(value, '$.organisation') AS organisation,
    json_extract(value, '$.tier') AS tier,
    json_extract(value, '$.audience') AS audience,
    json_extract(value, '$.capture_id') AS capture_id,
    json_extract(value, '$.checked_at') AS checked_at
FROM json_each(recorder_rows('current_versions'));

CREATE VIEW changed_quotes AS
SELECT
    json_extract(value, '$.passage_id') AS passage_id,
    json_extract(value, '$.exact') AS exact,
    json_extract(value, '$.state') AS state,
    json_extract(value, '$.url') AS url,
    json_extract(value, '$.capture_id') AS capture_id,
    json_extract(value, '$.captured_at') AS captured_at
FROM json_each(recorder_rows('changed_quotes'));

CREATE VIEW stale_answers AS
SELECT
    json_extract(value, '$.answer_id') AS answer_id,
    json_extract(value, '$.claim_id') AS claim_id,
    json_extract(value, '$.text') AS text,
    json_extract(value, '$.passage_id') AS passage_id,
    json_extract(value, '$.url') AS url,
    json_extract(value, '$.reason') AS reason
FROM json_each(recorder_rows('stale_answers'));
