CREATE TABLE IF NOT EXISTS anaf_hits (address TEXT NOT NULL, at INTEGER NOT NULL, own INTEGER NOT NULL);
CREATE INDEX IF NOT EXISTS anaf_hits_by_address ON anaf_hits (address, at, own);
CREATE TABLE IF NOT EXISTS anaf_logins (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS anaf_uploads (
    id INTEGER PRIMARY KEY,
    cif TEXT NOT NULL,
    buyer TEXT,
    final_at INTEGER NOT NULL,
    -- The duplicate key, set for filed invoices only.
    claim TEXT,
    record TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS anaf_uploads_by_time ON anaf_uploads (final_at);
CREATE INDEX IF NOT EXISTS anaf_uploads_by_claim ON anaf_uploads (claim);
CREATE TABLE IF NOT EXISTS anaf_bodies (upload INTEGER PRIMARY KEY, body BLOB NOT NULL);
