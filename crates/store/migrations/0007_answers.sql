-- What a network has said and holds for a time, such as where a buyer receives invoices.
CREATE TABLE answers (
    -- A hash of the channel and the question, which may name a buyer.
    subject TEXT PRIMARY KEY,
    answer BYTEA NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX answers_by_expiry ON answers (expires_at);
