-- The sender and the relay as JSON, and the relay's secrets, sealed.
ALTER TABLE clients ADD COLUMN mail TEXT;
ALTER TABLE clients ADD COLUMN mail_secrets {bytes};
ALTER TABLE clients ADD COLUMN alert_emails TEXT;
ALTER TABLE clients ADD COLUMN alert_language TEXT;

CREATE TABLE logos (
    client TEXT PRIMARY KEY,
    bytes {bytes} NOT NULL
);

-- A copy of an invoice for its buyer. One on a second channel travels as a row of `invoices`, its `delivery`.
CREATE TABLE copies (
    key {key},
    id TEXT NOT NULL UNIQUE,
    invoice BIGINT NOT NULL,
    client TEXT NOT NULL,
    lane TEXT NOT NULL,
    delivery BIGINT,
    copy TEXT NOT NULL,
    state TEXT NOT NULL,
    code TEXT, -- of its problem
    is_inherited BIGINT NOT NULL,
    awaits_setup BIGINT NOT NULL,
    maybe_sent BIGINT NOT NULL,
    failures BIGINT NOT NULL,
    due_at BIGINT,
    held_up_since BIGINT,
    care_at BIGINT,
    document {bytes} -- for the second channel, until it is handed over; a Zstandard frame
);
CREATE INDEX copies_by_invoice ON copies (invoice);
CREATE INDEX copies_by_client ON copies (client, key);
CREATE INDEX copies_by_delivery ON copies (delivery) WHERE delivery IS NOT NULL;
CREATE INDEX copies_open ON copies (state, key) WHERE state <> 'sent';
CREATE INDEX copies_due ON copies (client, lane, due_at, key) WHERE due_at IS NOT NULL;
CREATE INDEX copies_next ON copies (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX copies_awaiting_setup ON copies (client, key) WHERE awaits_setup = 1;
CREATE INDEX copies_by_care ON copies (care_at) WHERE care_at IS NOT NULL;

-- One node at a time works on a client's mailed copies, and one on those for a second channel.
CREATE TABLE copy_lanes (
    client TEXT NOT NULL,
    lane TEXT NOT NULL,
    lease BIGINT NOT NULL,
    leased BIGINT NOT NULL,
    free_at BIGINT NOT NULL,
    faults BIGINT NOT NULL,
    PRIMARY KEY (client, lane)
);

-- An alert that one address has yet to be mailed.
CREATE TABLE alert_mails (
    key {key},
    client TEXT NOT NULL, -- the alert's
    audience TEXT NOT NULL, -- the client whose list has the address, or empty for the operator's
    address TEXT NOT NULL,
    alert BIGINT NOT NULL,
    faults BIGINT NOT NULL,
    due_at BIGINT NOT NULL
);
CREATE INDEX alert_mails_due ON alert_mails (due_at);
CREATE INDEX alert_mails_by_address ON alert_mails (audience, address, key);
