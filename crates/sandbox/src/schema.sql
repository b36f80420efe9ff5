-- A `record` is JSON. The columns beside it repeat what queries select by.
CREATE TABLE world (salt BLOB NOT NULL, recording INTEGER NOT NULL);
CREATE TABLE keys (slot INTEGER PRIMARY KEY, private_key BLOB NOT NULL, certificate BLOB NOT NULL);

CREATE TABLE settings (name TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE faults (id INTEGER PRIMARY KEY, starts INTEGER NOT NULL, ends INTEGER NOT NULL, record TEXT NOT NULL);
CREATE TABLE late_requests (id INTEGER PRIMARY KEY, due INTEGER NOT NULL, record TEXT NOT NULL, body BLOB NOT NULL);
CREATE TABLE calls (id INTEGER PRIMARY KEY, throttled INTEGER NOT NULL, record TEXT NOT NULL);
CREATE TABLE exchanges (id INTEGER PRIMARY KEY, record TEXT NOT NULL);

CREATE TABLE stripe_objects (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL, record TEXT NOT NULL, UNIQUE (kind, name));

CREATE TABLE anaf_hits (address TEXT NOT NULL, at INTEGER NOT NULL, own INTEGER NOT NULL);
CREATE INDEX anaf_hits_by_address ON anaf_hits (address, at, own);
CREATE TABLE anaf_logins (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE anaf_uploads (
    id INTEGER PRIMARY KEY,
    cif TEXT NOT NULL,
    buyer TEXT,
    final_at INTEGER NOT NULL,
    -- The duplicate key, held by filed invoices only.
    claim TEXT,
    record TEXT NOT NULL
);
CREATE INDEX anaf_uploads_by_time ON anaf_uploads (final_at);
CREATE INDEX anaf_uploads_by_claim ON anaf_uploads (claim);
CREATE TABLE anaf_bodies (upload INTEGER PRIMARY KEY, body BLOB NOT NULL);

CREATE TABLE hand_offs (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    context TEXT NOT NULL,
    delivered INTEGER NOT NULL,
    record TEXT NOT NULL,
    body BLOB NOT NULL
);
CREATE INDEX hand_offs_by_name ON hand_offs (name);
CREATE TABLE mails (id INTEGER PRIMARY KEY, record TEXT NOT NULL);

CREATE TABLE peppol_messages (
    id INTEGER PRIMARY KEY,
    message_id TEXT NOT NULL,
    -- Null for a repeat, which was not delivered.
    remembered_until INTEGER,
    record TEXT NOT NULL
);
CREATE INDEX peppol_messages_by_id ON peppol_messages (message_id);

CREATE TABLE ksef_hits (counter TEXT NOT NULL, at INTEGER NOT NULL, own INTEGER NOT NULL);
CREATE INDEX ksef_hits_by_counter ON ksef_hits (counter, at, own);
CREATE TABLE ksef_challenges (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE ksef_logins (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE ksef_sessions (id INTEGER PRIMARY KEY, context TEXT NOT NULL, record TEXT NOT NULL);
CREATE TABLE ksef_parts (session INTEGER NOT NULL, ordinal INTEGER NOT NULL, body BLOB NOT NULL, UNIQUE (session, ordinal));
CREATE TABLE ksef_invoices (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    final_at INTEGER NOT NULL,
    shown INTEGER NOT NULL,
    -- The duplicate key, held by accepted invoices only.
    claim TEXT UNIQUE,
    record TEXT NOT NULL
);
CREATE INDEX ksef_invoices_by_session ON ksef_invoices (session, id, final_at, shown);
CREATE TABLE ksef_bodies (invoice INTEGER PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE ksef_exports (id INTEGER PRIMARY KEY, context TEXT NOT NULL, ready_at INTEGER NOT NULL, record TEXT NOT NULL);
CREATE TABLE ksef_export_parts (export INTEGER NOT NULL, ordinal INTEGER NOT NULL, body BLOB NOT NULL, UNIQUE (export, ordinal));
CREATE TABLE ksef_announcements (id INTEGER PRIMARY KEY, record TEXT NOT NULL);

CREATE TABLE fr_pa_tokens (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE fr_pa_flows (
    id INTEGER PRIMARY KEY,
    company TEXT NOT NULL,
    tracking_id TEXT,
    submitted_at INTEGER NOT NULL,
    final_at INTEGER NOT NULL,
    outgoing INTEGER NOT NULL,
    -- The uniqueness key, held by accepted invoices only.
    claim TEXT,
    claimed_until INTEGER NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX fr_pa_flows_by_time ON fr_pa_flows (company, final_at);
CREATE INDEX fr_pa_flows_by_tracking_id ON fr_pa_flows (company, tracking_id, final_at);
CREATE INDEX fr_pa_flows_by_claim ON fr_pa_flows (claim);
CREATE TABLE fr_pa_bodies (flow INTEGER PRIMARY KEY, body BLOB NOT NULL);
