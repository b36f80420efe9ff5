CREATE TABLE IF NOT EXISTS ksef_hits (counter TEXT NOT NULL, at INTEGER NOT NULL, own INTEGER NOT NULL);
CREATE INDEX IF NOT EXISTS ksef_hits_by_counter ON ksef_hits (counter, at, own);
CREATE TABLE IF NOT EXISTS ksef_challenges (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS ksef_logins (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS ksef_sessions (id INTEGER PRIMARY KEY, context TEXT NOT NULL, record TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS ksef_parts (session INTEGER NOT NULL, ordinal INTEGER NOT NULL, body BLOB NOT NULL, UNIQUE (session, ordinal));
CREATE TABLE IF NOT EXISTS ksef_invoices (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    final_at INTEGER NOT NULL,
    shown INTEGER NOT NULL,
    -- The duplicate key, set for accepted invoices only.
    claim TEXT UNIQUE,
    record TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS ksef_invoices_by_session ON ksef_invoices (session, id, final_at, shown);
CREATE TABLE IF NOT EXISTS ksef_bodies (invoice INTEGER PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS ksef_exports (id INTEGER PRIMARY KEY, context TEXT NOT NULL, ready_at INTEGER NOT NULL, record TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS ksef_export_parts (export INTEGER NOT NULL, ordinal INTEGER NOT NULL, body BLOB NOT NULL, UNIQUE (export, ordinal));
CREATE TABLE IF NOT EXISTS ksef_announcements (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS ksef_certificates (id INTEGER PRIMARY KEY, holder TEXT NOT NULL, record TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS ksef_identifiers (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS ksef_identifier_invoices (invoice TEXT NOT NULL, identifier INTEGER NOT NULL, context TEXT NOT NULL, UNIQUE (invoice, identifier));
