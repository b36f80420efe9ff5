ALTER TABLE credentials ADD COLUMN sync_roles TEXT;
ALTER TABLE accounts ADD COLUMN inbox_state {bytes}; -- sealed

-- Where each account stands in fetching the invoices of one role. It outlives its credential.
CREATE TABLE inbox_feeds (
    key {key},
    account BIGINT NOT NULL,
    role TEXT NOT NULL,
    active BIGINT NOT NULL,
    course TEXT NOT NULL,
    progress {bytes}, -- sealed
    due_at BIGINT,
    UNIQUE (account, role)
);

CREATE TABLE inbox (
    key {key},
    id TEXT NOT NULL UNIQUE,
    client TEXT NOT NULL,
    channel TEXT NOT NULL,
    network_id TEXT NOT NULL,
    roles BIGINT NOT NULL, -- one bit for each
    sha256 {bytes} NOT NULL,
    received_at BIGINT NOT NULL,
    particulars TEXT NOT NULL,
    -- The rest repeat particulars, in the form in which they are searched.
    number TEXT,
    issue_date TEXT,
    seller TEXT,
    seller_name TEXT,
    hundredths BIGINT,
    UNIQUE (network_id, channel, client)
);
CREATE INDEX inbox_by_client ON inbox (client, key);
CREATE INDEX inbox_by_number ON inbox (number);
CREATE INDEX inbox_by_issue_date ON inbox (issue_date);
CREATE INDEX inbox_by_seller ON inbox (seller, key);

CREATE TABLE inbox_documents (
    invoice BIGINT PRIMARY KEY,
    bytes {bytes} NOT NULL
);
