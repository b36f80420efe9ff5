CREATE TABLE IF NOT EXISTS peppol_messages (
    id INTEGER PRIMARY KEY,
    message_id TEXT NOT NULL,
    -- Null for a repeat, which was not delivered.
    remembered_until INTEGER,
    record TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS peppol_messages_by_id ON peppol_messages (message_id);
