-- A browser that is signed in. Only a hash of its cookie is kept, and it goes with its key.
CREATE TABLE console_sessions (
    hash {bytes} PRIMARY KEY,
    api_key TEXT NOT NULL REFERENCES api_keys ON DELETE CASCADE,
    expires_at BIGINT NOT NULL
);
CREATE INDEX console_sessions_by_key ON console_sessions (api_key);
CREATE INDEX console_sessions_by_expiry ON console_sessions (expires_at);
