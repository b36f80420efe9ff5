CREATE TABLE IF NOT EXISTS hand_offs (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    context TEXT NOT NULL,
    delivered INTEGER NOT NULL,
    record TEXT NOT NULL,
    body BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS hand_offs_by_name ON hand_offs (name);

-- What the network has delivered. Every key is shown all of it, as an accounting office's would be.
CREATE TABLE IF NOT EXISTS peppol_inbound (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    at INTEGER NOT NULL,
    forwarded INTEGER NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS peppol_inbound_by_time ON peppol_inbound (at);
CREATE INDEX IF NOT EXISTS peppol_inbound_unforwarded ON peppol_inbound (id) WHERE NOT forwarded;
CREATE TABLE IF NOT EXISTS peppol_inbound_bodies (message INTEGER PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS peppyrus_confirmed (context TEXT NOT NULL, message INTEGER NOT NULL, PRIMARY KEY (context, message));
