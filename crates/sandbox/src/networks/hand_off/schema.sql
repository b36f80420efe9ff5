CREATE TABLE IF NOT EXISTS hand_offs (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    context TEXT NOT NULL,
    delivered INTEGER NOT NULL,
    record TEXT NOT NULL,
    body BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS hand_offs_by_name ON hand_offs (name);
