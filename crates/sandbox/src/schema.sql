-- The tables that all networks share. Each network's folder has a schema.sql with its own.
-- A `record` is JSON. The columns beside it repeat what queries select by.
CREATE TABLE world (salt BLOB NOT NULL, recording INTEGER NOT NULL);
-- Key pairs are slow to generate, so a reset keeps them. A network that needs some takes unused slots.
CREATE TABLE keys (slot INTEGER PRIMARY KEY, private_key BLOB NOT NULL, certificate BLOB NOT NULL);

CREATE TABLE settings (name TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE faults (id INTEGER PRIMARY KEY, starts INTEGER NOT NULL, ends INTEGER NOT NULL, record TEXT NOT NULL);
CREATE TABLE late_requests (id INTEGER PRIMARY KEY, due INTEGER NOT NULL, record TEXT NOT NULL, body BLOB NOT NULL);
CREATE TABLE calls (id INTEGER PRIMARY KEY, throttled INTEGER NOT NULL, record TEXT NOT NULL);
CREATE TABLE exchanges (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
