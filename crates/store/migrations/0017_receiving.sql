-- An account can fetch from an access point and from a mailbox, so a feed also has a source.
ALTER TABLE inbox_feeds RENAME TO old_inbox_feeds;
CREATE TABLE inbox_feeds (
    key {key},
    account BIGINT NOT NULL,
    role TEXT NOT NULL,
    source TEXT NOT NULL,
    active BIGINT NOT NULL,
    course TEXT NOT NULL,
    progress {bytes}, -- sealed
    due_at BIGINT,
    collect_at BIGINT, -- when its items are next due
    UNIQUE (account, role, source)
);
INSERT INTO inbox_feeds (account, role, source, active, course, progress, due_at)
    SELECT account, role, 'network', active, course, progress, due_at FROM old_inbox_feeds ORDER BY key;
DROP TABLE old_inbox_feeds;

-- Every message or mail that a feed has listed, so that each is collected once.
CREATE TABLE inbox_items (
    feed BIGINT NOT NULL,
    id TEXT NOT NULL,
    at BIGINT NOT NULL,
    note TEXT,
    state TEXT NOT NULL,
    tries BIGINT NOT NULL,
    due_at BIGINT,
    failing_since BIGINT,
    problem TEXT,
    PRIMARY KEY (feed, id)
);
CREATE INDEX inbox_items_due ON inbox_items (feed, tries, at, id) WHERE due_at IS NOT NULL;
CREATE INDEX inbox_items_open ON inbox_items (feed, at) WHERE state IN ('wanted', 'lost', 'missed');

-- What documents came in, such as a mail or a signed ZIP, exactly as it came.
CREATE TABLE inbox_envelopes (
    key {key},
    media_type TEXT NOT NULL,
    bytes {bytes} NOT NULL
);

-- The channel of an invoice that was added by hand is empty, and its network id is its hash.
ALTER TABLE inbox ADD COLUMN taxpayer TEXT;
ALTER TABLE inbox ADD COLUMN envelope BIGINT;
ALTER TABLE inbox ADD COLUMN booked BIGINT NOT NULL DEFAULT 0;
ALTER TABLE inbox ADD COLUMN paid BIGINT NOT NULL DEFAULT 0;
ALTER TABLE inbox ADD COLUMN note TEXT;
ALTER TABLE inbox ADD COLUMN folded_note TEXT;
ALTER TABLE inbox ADD COLUMN answer TEXT; -- the status of its latest response that counts
CREATE INDEX inbox_by_hash ON inbox (sha256);
CREATE INDEX inbox_by_seller_name ON inbox (client, seller_name);

-- Further mails that have brought an invoice again, perhaps with other attachments.
CREATE TABLE inbox_repeats (
    invoice BIGINT NOT NULL,
    envelope BIGINT NOT NULL,
    PRIMARY KEY (invoice, envelope)
);

-- Answers to received invoices, and payments for sent ones.
CREATE TABLE invoice_responses (
    key {key},
    id TEXT NOT NULL UNIQUE,
    client TEXT NOT NULL,
    subject TEXT NOT NULL, -- the id of the invoice that it is about
    account BIGINT, -- null if it is only recorded, like the document
    document {bytes},
    response TEXT NOT NULL,
    progress {bytes}, -- sealed
    faults BIGINT NOT NULL,
    maybe_sent BIGINT NOT NULL,
    due_at BIGINT,
    -- The rest repeat the response, in the form in which it is searched.
    channel TEXT,
    status TEXT,
    state TEXT NOT NULL,
    care_at BIGINT,
    care_code TEXT NOT NULL
);
CREATE INDEX invoice_responses_by_client ON invoice_responses (client, key);
CREATE INDEX invoice_responses_by_subject ON invoice_responses (subject, key);
CREATE INDEX invoice_responses_due ON invoice_responses (account, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX invoice_responses_by_care ON invoice_responses (care_at) WHERE care_at IS NOT NULL;

-- When the list of statuses was last read to its end.
ALTER TABLE lifecycle_feeds ADD COLUMN listed_at BIGINT;
