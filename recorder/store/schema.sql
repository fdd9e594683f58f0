CREATE TABLE commits (
    number INTEGER PRIMARY KEY,
    seal TEXT,
    sealed_at TEXT,
    signer TEXT,
    damaged INTEGER NOT NULL
);CREATE INDEX commits_damaged ON commits (number) WHERE damaged;

-- Runs of commits that were missing or partly unreadable when they were indexed.
CREATE TABLE losses (
    first INTEGER PRIMARY KEY,
    last INTEGER NOT NULL
);

CREATE TABLE entries (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    created_at TEXT NOT NULL,
    actor TEXT,
    commit_number INTEGER NOT NULL REFERENCES commits (number),
    offset INTEGER NOT NULL,
    head_digest TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX entries_by_commit ON entries (commit_number);
CREATE INDEX entries_by_kind ON entries (kind, commit_number);
CREATE TABLE payloads (
    commit_number INTEGER NOT NULL REFERENCES commits (number),
    offset INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    uri TEXT NOT NULL,
    size INTEGER NOT NULL,
    base_commit INTEGER,
    PRIMARY KEY (commit_number, offset)
) WITHOUT ROWID;
CREATE INDEX payloads_by_digest ON payloads (sha256, uri);
CREATE INDEX payloads_by_uri ON payloads (uri, base_commit);
CREATE TABLE captures (
    capture_id TEXT PRIMARY KEY,
    url TEXT NOT NULL,
    final_url TEXT,
    host TEXT NOT NULL,
    captured_at TEXT NOT NULL,
    server_time TEXT,
    outcome TEXT NOT NULL,
    reasons TEXT NOT NULL,
    status INTEGER,
    title TEXT,
    case_label TEXT,
    profile TEXT,
    imported_from TEXT,
    batch_id TEXT,
    page TEXT NOT NULL,
    final_page TEXT,
    final_host TEXT,
    redirected_to TEXT,
    modes TEXT NOT NULL,
    has_content INTEGER NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX captures_by_url ON captures (url, captured_at);
CREATE INDEX captures_by_page ON captures (page);
CREATE INDEX captures_by_final_page ON captures (final_page);
CREATE INDEX captures_by_redirect ON captures (redirected_to) WHERE redirected_to IS NOT NULL;
CREATE INDEX captures_by_batch ON captures (batch_id) WHERE batch_id IS NOT NULL;
CREATE INDEX captures_by_host ON captures (host);
CREATE INDEX captures_by_outcome ON captures (outcome);
CREATE INDEX captures_by_case ON captures (case_label);
CREATE INDEX captures_by_time ON captures (captured_at);
CREATE INDEX captures_by_commit ON captures (commit_number);
CREATE TABLE evidence (
    evidence_id TEXT PRIMARY KEY,
    capture_id TEXT NOT NULL REFERENCES captures (capture_id),
    mode TEXT NOT NULL,
    untouched INTEGER NOT NULL,
    state INTEGER,
    media_type TEXT,
    size INTEGER NOT NULL,
    sha256 TEXT,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX evidence_by_capture ON evidence (capture_id);
CREATE INDEX evidence_by_commit ON evidence (commit_number);
CREATE TABLE texts (
    text_id TEXT NOT NULL,
    evidence_id TEXT NOT NULL REFERENCES evidence (evidence_id),
    entry_id TEXT NOT NULL REFERENCES entries (id),
    extractor_version INTEGER NOT NULL,
    awaits_ocr INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    body INTEGER NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX texts_by_evidence ON texts (evidence_id);
CREATE INDEX texts_by_id ON texts (text_id);
CREATE INDEX texts_by_body ON texts (body);
CREATE INDEX texts_by_commit ON texts (commit_number);
-- A text's blocks are stored in runs, which texts share. `sequence` counts the bodies as they were indexed.
CREATE TABLE body_runs (
    body INTEGER NOT NULL,
    start INTEGER NOT NULL,
    run INTEGER NOT NULL,
    sequence INTEGER NOT NULL,
    PRIMARY KEY (body, start)
) WITHOUT ROWID;
CREATE INDEX body_runs_by_run ON body_runs (run);
CREATE TABLE run_blocks (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL,
    place INTEGER NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX run_blocks_by_run ON run_blocks (run);
CREATE VIRTUAL TABLE blocks_fts USING fts5 (
    text, labels, page, content = '',
    tokenize = "unicode61 remove_diacritics 2 categories 'L* N* Co M* So'"
);
CREATE TABLE search_languages (language TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE passages (
    passage_id TEXT PRIMARY KEY,
    capture_id TEXT NOT NULL REFERENCES captures (capture_id),
    evidence_id TEXT NOT NULL REFERENCES evidence (evidence_id),
    text_id TEXT NOT NULL,
    url TEXT NOT NULL,
    exact TEXT NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    locator TEXT NOT NULL,
    script_only INTEGER,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX passages_by_capture ON passages (capture_id);
CREATE INDEX passages_by_text ON passages (text_id, start);
CREATE INDEX passages_by_commit ON passages (commit_number);
CREATE TABLE anchorings (
    entry_id TEXT PRIMARY KEY,
    passage_id TEXT NOT NULL REFERENCES passages (passage_id),
    capture_id TEXT NOT NULL REFERENCES captures (capture_id),
    state TEXT,
    holds INTEGER NOT NULL,
    holds_rendered INTEGER,
    is_conclusive INTEGER NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX anchorings_by_passage ON anchorings (passage_id, capture_id);
CREATE INDEX anchorings_by_capture ON anchorings (capture_id);
CREATE INDEX anchorings_by_commit ON anchorings (commit_number);
CREATE TABLE sources (
    source_id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    written_name TEXT NOT NULL,
    organisation TEXT,
    audience TEXT,
    tier TEXT NOT NULL,
    allowed_hosts TEXT NOT NULL,
    interval_seconds INTEGER NOT NULL,
    urls TEXT NOT NULL,
    retired INTEGER NOT NULL,
    case_label TEXT,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX sources_by_commit ON sources (commit_number);
CREATE INDEX sources_by_audience ON sources (audience) WHERE audience IS NOT NULL;
CREATE INDEX sources_by_name ON sources (name);
CREATE TABLE source_urls (
    source_id TEXT NOT NULL REFERENCES sources (source_id),
    url TEXT NOT NULL,
    page TEXT NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX source_urls_by_page ON source_urls (page);
CREATE INDEX source_urls_by_source ON source_urls (source_id);
CREATE INDEX source_urls_by_commit ON source_urls (commit_number);
CREATE TABLE checks (
    check_id TEXT NOT NULL REFERENCES entries (id),
    source TEXT NOT NULL,
    url TEXT NOT NULL,
    page TEXT NOT NULL,
    checked_at TEXT NOT NULL,
    result TEXT NOT NULL,
    reason TEXT,
    new_capture_id TEXT REFERENCES captures (capture_id),
    version_id TEXT REFERENCES captures (capture_id),
    compared_with TEXT,
    has_alert INTEGER NOT NULL,
    notify TEXT NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX checks_by_url ON checks (url);
CREATE INDEX checks_by_page ON checks (page);
CREATE INDEX checks_by_capture ON checks (new_capture_id);
CREATE INDEX checks_by_version ON checks (version_id);
CREATE INDEX checks_failed ON checks (result) WHERE result = 'could_not_check';
CREATE INDEX checks_with_alerts ON checks (has_alert) WHERE has_alert;
CREATE INDEX checks_by_commit ON checks (commit_number);
CREATE TABLE deliveries (
    check_id TEXT NOT NULL,
    target TEXT NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX deliveries_by_commit ON deliveries (commit_number);
CREATE TABLE batches (
    batch_id TEXT NOT NULL,
    request_sha256 TEXT,
    ended INTEGER NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX batches_by_id ON batches (batch_id);
CREATE INDEX batches_by_request ON batches (request_sha256);
CREATE INDEX batches_by_commit ON batches (commit_number);
CREATE TABLE families (
    family_id TEXT PRIMARY KEY,
    field TEXT NOT NULL,
    type TEXT NOT NULL,
    description TEXT,
    consequence TEXT NOT NULL,
    freshness_window TEXT NOT NULL,
    created_at TEXT NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX families_by_field ON families (field);
CREATE INDEX families_by_commit ON families (commit_number);
CREATE TABLE facts (
    fact_id TEXT PRIMARY KEY,
    field TEXT NOT NULL,
    value TEXT,
    conditions TEXT NOT NULL,
    effective_from TEXT,
    change TEXT,
    review_state TEXT NOT NULL,
    origin TEXT NOT NULL,
    url TEXT,
    created_at TEXT NOT NULL,
    passage_id TEXT REFERENCES passages (passage_id),
    capture_id TEXT REFERENCES captures (capture_id),
    source_id TEXT REFERENCES sources (source_id),
    family_id TEXT NOT NULL REFERENCES families (family_id),
    predecessor_id TEXT REFERENCES facts (fact_id),
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX facts_by_field ON facts (field, url, conditions);
CREATE INDEX facts_once_pending ON facts (review_state) WHERE review_state = 'pending';
CREATE INDEX facts_by_url ON facts (url);
CREATE INDEX facts_by_passage ON facts (passage_id);
CREATE INDEX facts_by_source ON facts (source_id);
CREATE INDEX facts_by_family ON facts (family_id);
CREATE INDEX facts_by_predecessor ON facts (predecessor_id);
CREATE INDEX facts_by_commit ON facts (commit_number);
CREATE TABLE reviews (
    review_id TEXT PRIMARY KEY,
    fact_id TEXT NOT NULL REFERENCES facts (fact_id),
    decision TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    reason TEXT NOT NULL,
    created_at TEXT NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX reviews_by_fact ON reviews (fact_id);
CREATE INDEX reviews_by_commit ON reviews (commit_number);
CREATE TABLE answers (
    answer_id TEXT PRIMARY KEY,
    question TEXT,
    text TEXT,
    action TEXT,
    created_at TEXT NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX answers_by_commit ON answers (commit_number);
CREATE TABLE claims (
    claim_id TEXT PRIMARY KEY,
    answer_id TEXT NOT NULL REFERENCES answers (answer_id),
    text TEXT NOT NULL,
    support_status TEXT NOT NULL,
    reasons TEXT NOT NULL,
    decided_by TEXT NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX claims_by_answer ON claims (answer_id);
CREATE INDEX claims_by_commit ON claims (commit_number);
CREATE TABLE citations (
    cited_by TEXT NOT NULL,
    passage_id TEXT NOT NULL REFERENCES passages (passage_id),
    fact_id TEXT REFERENCES facts (fact_id),
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX citations_by_user ON citations (cited_by);
CREATE INDEX citations_by_passage ON citations (passage_id);
CREATE INDEX citations_by_fact ON citations (fact_id) WHERE fact_id IS NOT NULL;
CREATE INDEX citations_by_commit ON citations (commit_number);
-- The captures that a decision read, whether or not it cites them.
CREATE TABLE pages_asked (
    answer_id TEXT NOT NULL REFERENCES answers (answer_id),
    capture_id TEXT NOT NULL REFERENCES captures (capture_id),
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX pages_asked_by_capture ON pages_asked (capture_id);
CREATE INDEX pages_asked_by_commit ON pages_asked (commit_number);

CREATE TABLE acknowledgements (
    acknowledgement_id TEXT PRIMARY KEY,
    subject_id TEXT NOT NULL,
    description TEXT NOT NULL,
    note TEXT,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX acknowledgements_by_subject ON acknowledgements (subject_id);
CREATE INDEX acknowledgements_by_commit ON acknowledgements (commit_number);

CREATE TABLE notes (
    note_id TEXT PRIMARY KEY,
    subject_id TEXT NOT NULL,
    capture_id TEXT REFERENCES captures (capture_id),
    text TEXT NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX notes_by_subject ON notes (subject_id);
CREATE INDEX notes_by_capture ON notes (capture_id);
CREATE INDEX notes_by_commit ON notes (commit_number);

CREATE TABLE labels (
    label_id TEXT PRIMARY KEY,
    capture_id TEXT NOT NULL REFERENCES captures (capture_id),
    case_label TEXT NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX labels_by_case ON labels (case_label);
CREATE INDEX labels_by_capture ON labels (capture_id);
CREATE INDEX labels_by_commit ON labels (commit_number);

CREATE TABLE holds (
    hold_id TEXT PRIMARY KEY,
    case_label TEXT NOT NULL,
    reason TEXT NOT NULL,
    released INTEGER NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX holds_by_case ON holds (case_label);
CREATE INDEX holds_by_commit ON holds (commit_number);

-- Checks, facts, reviews, answers and acknowledgements from bundles, with what each is about.
-- They are in no other table, so that they decide nothing here.
CREATE TABLE received_records (
    entry_id TEXT NOT NULL REFERENCES entries (id),
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX received_records_by_subject ON received_records (subject);
CREATE INDEX received_records_by_commit ON received_records (commit_number);

CREATE TABLE erasures (
    erasure_id TEXT PRIMARY KEY,
    reason TEXT NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX erasures_by_commit ON erasures (commit_number);

CREATE TABLE erased (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    rested_on TEXT,
    made_at TEXT NOT NULL,
    made_in INTEGER NOT NULL,
    erasure_id TEXT NOT NULL REFERENCES erasures (erasure_id),
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX erased_by_kind ON erased (kind);
CREATE INDEX erased_by_commit ON erased (commit_number);

CREATE TABLE erased_facts (
    fact_id TEXT NOT NULL,
    field TEXT NOT NULL,
    conditions TEXT NOT NULL,
    source_id TEXT NOT NULL,
    url_number INTEGER NOT NULL,
    state TEXT NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX erased_facts_by_field ON erased_facts (field);
CREATE INDEX erased_facts_by_commit ON erased_facts (commit_number);

-- An erased capture, and the capture of the same page before it.
CREATE TABLE gaps (
    erased_id TEXT NOT NULL,
    after_id TEXT NOT NULL,
    seen_at TEXT NOT NULL,
    made_in INTEGER NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX gaps_by_capture ON gaps (after_id);
CREATE INDEX gaps_by_commit ON gaps (commit_number);

-- Baselines whose check was erased, and batches that lost a checkpoint.
CREATE TABLE left_behind (
    subject_id TEXT NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX left_behind_by_subject ON left_behind (subject_id);
CREATE INDEX left_behind_by_commit ON left_behind (commit_number);

-- The states of commit files that tombstones vouch for.
CREATE TABLE rewrites (
    rewritten INTEGER NOT NULL,
    digest TEXT NOT NULL,
    commit_number INTEGER NOT NULL REFERENCES commits (number)
);
CREATE INDEX rewrites_by_rewritten ON rewrites (rewritten);
CREATE INDEX rewrites_by_commit ON rewrites (commit_number);
