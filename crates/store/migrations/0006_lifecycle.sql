-- Where each account stands in its network's lifecycle messages.
CREATE TABLE lifecycle_feeds (
    account BIGINT PRIMARY KEY,
    since BIGINT NOT NULL,
    place TEXT, -- the connector's cursor
    news_at BIGINT NOT NULL, -- when an invoice was last sent, accepted or given a status
    due_at BIGINT
);

-- Every message ever listed, so that none is read twice.
CREATE TABLE lifecycle_messages (
    key {key},
    account BIGINT NOT NULL,
    id TEXT NOT NULL,
    at BIGINT NOT NULL,
    tries BIGINT NOT NULL,
    due_at BIGINT, -- null once read
    UNIQUE (account, id)
);
CREATE INDEX lifecycle_messages_unread ON lifecycle_messages (account, due_at, key) WHERE due_at IS NOT NULL;

-- What the messages say. A notice waits until it can join an invoice's history at some version.
CREATE TABLE lifecycle_notices (
    key {key},
    account BIGINT NOT NULL,
    number TEXT NOT NULL,
    notice TEXT NOT NULL,
    heard_at BIGINT NOT NULL,
    progress TEXT,
    due_at BIGINT,
    invoice BIGINT,
    version BIGINT
);
CREATE INDEX lifecycle_notices_waiting ON lifecycle_notices (account, due_at, key) WHERE due_at IS NOT NULL;
CREATE INDEX lifecycle_notices_by_invoice ON lifecycle_notices (invoice, version) WHERE invoice IS NOT NULL;
CREATE INDEX lifecycle_notices_loose ON lifecycle_notices (account, number) WHERE invoice IS NULL;
