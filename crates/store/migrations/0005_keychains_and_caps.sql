-- What a login has become since it was uploaded. Its name is a hash of the login's secrets.
CREATE TABLE keychains (
    name {bytes} PRIMARY KEY,
    generation BIGINT NOT NULL DEFAULT 0,
    state {bytes}, -- sealed
    expires_at BIGINT,
    holder BIGINT NOT NULL DEFAULT 0,
    locked_until BIGINT,
    touched_at BIGINT NOT NULL
);
ALTER TABLE credentials ADD COLUMN keychain {bytes};

-- Calls that count against a limit on one subject, such as a message. A row goes when it ends.
CREATE TABLE capped_calls (
    key {key},
    cap TEXT NOT NULL,
    at BIGINT, -- null for a pause, after the network said that the cap is reached
    ends_at BIGINT NOT NULL
);
CREATE INDEX capped_calls_by_cap ON capped_calls (cap, at);
CREATE INDEX capped_calls_by_end ON capped_calls (ends_at);

CREATE INDEX attempts_by_reference ON attempts (reference) WHERE reference IS NOT NULL;
