-- Splits an invoice into what never changes and where it stands. The old tables are only set aside
-- here. `upgrade.rs` then moves their rows a chunk at a time, and the next migration drops them.

DROP INDEX invoices_by_number;
DROP INDEX invoices_by_client;
DROP INDEX invoices_by_seller;
DROP INDEX invoices_by_issue_date;
DROP INDEX invoices_by_update;
DROP INDEX invoices_by_external_id;
DROP INDEX invoices_by_upload;
DROP INDEX invoices_by_network_id;
DROP INDEX invoices_by_state;
DROP INDEX invoices_ready;
DROP INDEX invoices_resting;
DROP INDEX invoices_awaiting;
DROP INDEX invoices_troubled;
DROP INDEX invoices_held;
DROP INDEX invoices_accepted_late;
ALTER TABLE invoices RENAME TO old_invoices;
ALTER TABLE documents RENAME TO old_documents;
ALTER TABLE receipts RENAME TO old_receipts;
ALTER TABLE session_receipts RENAME TO old_session_receipts;
CREATE TABLE old_inbox (invoice BIGINT PRIMARY KEY);
INSERT INTO old_inbox SELECT key FROM inbox;

-- Written once, except that a person may issue an invoice offline or cause a warning, and that a
-- correction which waited for its original gets its bytes later.
CREATE TABLE invoices (
    key {key},
    id TEXT NOT NULL UNIQUE,
    account BIGINT NOT NULL,
    client TEXT NOT NULL,
    channel TEXT NOT NULL,
    seller TEXT NOT NULL,
    kind TEXT NOT NULL,
    number TEXT NOT NULL,
    issue_date TEXT NOT NULL,
    external_id TEXT,
    upload_id TEXT,
    lot BIGINT NOT NULL,
    content_hash {bytes} NOT NULL,
    deadline_at BIGINT,
    created_at BIGINT NOT NULL,
    sha256 {bytes},
    size BIGINT NOT NULL,
    -- These three repeat other fields, in the form in which they are searched.
    folded_external_id TEXT,
    buyer TEXT,
    buyer_country TEXT,
    details TEXT NOT NULL
);
CREATE INDEX invoices_by_number ON invoices (number, account);
CREATE INDEX invoices_by_client ON invoices (client, key);
CREATE INDEX invoices_by_seller ON invoices (seller, key);
CREATE INDEX invoices_by_issue_date ON invoices (issue_date, key);
CREATE INDEX invoices_by_external_id ON invoices (folded_external_id, key) WHERE folded_external_id IS NOT NULL;
CREATE INDEX invoices_by_upload ON invoices (upload_id, key) WHERE upload_id IS NOT NULL;
CREATE INDEX invoices_by_buyer ON invoices (buyer, key) WHERE buyer IS NOT NULL;

-- The number and the buyer's name, folded. A search for part of them reads every row, so it is narrow.
CREATE TABLE invoice_words (
    invoice BIGINT PRIMARY KEY,
    account BIGINT NOT NULL,
    words TEXT NOT NULL
);

-- Each invoice has a row in exactly one of the next two tables, which begin with the same columns.
-- This one has those that still have to get through or need a person, so the workers, the care list
-- and the alerts cost the same however many invoices have been delivered.
CREATE TABLE outbox (
    invoice BIGINT PRIMARY KEY,
    state TEXT NOT NULL,
    version BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    problem TEXT,
    extended_deadline_at BIGINT,
    network_id TEXT,
    proof TEXT,
    accepted_at BIGINT,
    marked_offline BIGINT NOT NULL,
    receipt_ready BIGINT NOT NULL,
    shipment BIGINT,
    session TEXT,
    attempts BIGINT NOT NULL,
    failures BIGINT NOT NULL,
    unsent_rounds BIGINT NOT NULL,
    handed_at BIGINT,
    maybe_filed BIGINT NOT NULL,
    owns_number BIGINT NOT NULL,
    superseded BIGINT NOT NULL,
    next_attempt_at BIGINT,
    block_reason TEXT,
    awaits BIGINT,
    trouble_since BIGINT,
    -- These seven repeat columns of `invoices`.
    account BIGINT NOT NULL,
    client TEXT NOT NULL,
    channel TEXT NOT NULL,
    lot BIGINT NOT NULL,
    issue_date TEXT NOT NULL,
    deadline_at BIGINT,
    created_at BIGINT NOT NULL,
    open_deadline_at BIGINT, -- the deadline that is yet to be met, with any extension
    care_kind TEXT NOT NULL, -- the kind of care that it needs from care_at on
    care_code TEXT,
    care_at BIGINT,
    look_at BIGINT, -- when an alert may next be owed
    stage_told BIGINT NOT NULL,
    care_told BIGINT NOT NULL
);
-- Each index that ends in `invoice` is partial, even where it leaves nothing out. PostgreSQL might otherwise take it for
-- a look-up by `invoice` while the table is empty, and go on reading all of it when the table has filled.
CREATE INDEX outbox_by_update ON outbox (updated_at, invoice) WHERE version > 0;
CREATE INDEX outbox_by_network_id ON outbox (LOWER(network_id)) WHERE network_id IS NOT NULL;
CREATE INDEX outbox_ready ON outbox (account, lot, deadline_at, invoice)
    WHERE state = 'queued' AND next_attempt_at IS NULL AND awaits IS NULL;
CREATE INDEX outbox_resting ON outbox (account, next_attempt_at) WHERE next_attempt_at IS NOT NULL;
CREATE INDEX outbox_awaiting ON outbox (account, awaits) WHERE awaits IS NOT NULL;
CREATE INDEX outbox_troubled ON outbox (account, trouble_since) WHERE trouble_since IS NOT NULL;
CREATE INDEX outbox_blocked ON outbox (account, block_reason, invoice) WHERE block_reason IS NOT NULL;
CREATE INDEX outbox_by_deadline ON outbox (open_deadline_at, invoice) WHERE open_deadline_at IS NOT NULL;
CREATE INDEX outbox_by_care ON outbox (care_at);
CREATE INDEX outbox_by_look ON outbox (look_at);

-- The invoices that need nothing more.
CREATE TABLE verdicts (
    invoice BIGINT PRIMARY KEY,
    state TEXT NOT NULL,
    version BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    problem TEXT,
    extended_deadline_at BIGINT,
    network_id TEXT,
    proof TEXT,
    accepted_at BIGINT,
    marked_offline BIGINT NOT NULL,
    receipt_ready BIGINT NOT NULL,
    shipment BIGINT,
    session TEXT,
    attempts BIGINT NOT NULL,
    failures BIGINT NOT NULL,
    unsent_rounds BIGINT NOT NULL,
    handed_at BIGINT,
    maybe_filed BIGINT NOT NULL,
    owns_number BIGINT NOT NULL,
    superseded BIGINT NOT NULL,
    -- Its issue date, if it was accepted late. An outage that is announced afterwards can put it in time again.
    late_issue_date TEXT
);
CREATE INDEX verdicts_by_update ON verdicts (updated_at, invoice);
CREATE INDEX verdicts_by_network_id ON verdicts (LOWER(network_id)) WHERE network_id IS NOT NULL;
CREATE INDEX verdicts_by_state ON verdicts (state, invoice) WHERE state <> 'accepted';
CREATE INDEX verdicts_late ON verdicts (late_issue_date) WHERE late_issue_date IS NOT NULL;

-- The byte strings of the next three tables are Zstandard frames.
CREATE TABLE documents (
    invoice BIGINT PRIMARY KEY,
    bytes {bytes}, -- null while a correction waits for its original
    source {bytes} -- the JSON that it was made from
);

CREATE TABLE receipts (
    invoice BIGINT PRIMARY KEY,
    media_type TEXT NOT NULL,
    bytes {bytes} NOT NULL
);

CREATE TABLE session_receipts (
    account BIGINT NOT NULL,
    session TEXT NOT NULL,
    media_type TEXT NOT NULL,
    bytes {bytes} NOT NULL,
    PRIMARY KEY (account, session)
);

DROP INDEX wanted_receipts_by_hash;
ALTER TABLE wanted_receipts DROP COLUMN sha256;

-- The steps that a shipment's members took together. They hold for each attempt whose outcome is 'shipment'.
ALTER TABLE shipments ADD COLUMN submitted_at BIGINT;
ALTER TABLE shipments ADD COLUMN accepted_at BIGINT;
-- The version at which the invoice entered `sending`. Null where `history` has that step.
ALTER TABLE attempts ADD COLUMN version BIGINT;

-- An event has either its id and data, or the invoice and version that they are made from when it is read.
ALTER TABLE events ALTER COLUMN id DROP NOT NULL;
ALTER TABLE events ALTER COLUMN data DROP NOT NULL;
ALTER TABLE events ADD COLUMN invoice BIGINT;
ALTER TABLE events ADD COLUMN version BIGINT;
CREATE INDEX events_by_invoice ON events (invoice) WHERE invoice IS NOT NULL;

-- What a register needs besides the particulars, as JSON.
ALTER TABLE inbox ADD COLUMN booking TEXT;

ALTER TABLE inbox ADD COLUMN buyer TEXT;
ALTER TABLE inbox ADD COLUMN buyer_country TEXT;
CREATE INDEX inbox_by_buyer ON inbox (buyer, key) WHERE buyer IS NOT NULL;

-- Who sent it: the essence of the seller's tax id, or else its name.
ALTER TABLE inbox ADD COLUMN supplier TEXT;
CREATE INDEX inbox_by_supplier ON inbox (client, supplier, number) WHERE supplier IS NOT NULL;

-- The bank accounts that a client has reason to trust.
CREATE TABLE supplier_accounts (
    client TEXT NOT NULL,
    supplier TEXT NOT NULL,
    account TEXT NOT NULL,
    paid_invoice BIGINT, -- the one whose payment vouches for it, unless it was known from the start
    PRIMARY KEY (client, supplier, account)
);

-- Each invoice that a received one corrects, by its place in that one's list.
CREATE TABLE inbox_corrections (
    correction BIGINT NOT NULL,
    place BIGINT NOT NULL,
    client TEXT NOT NULL,
    supplier TEXT,
    number TEXT NOT NULL,
    issue_date TEXT,
    original BIGINT,
    PRIMARY KEY (correction, place)
);
CREATE INDEX inbox_corrections_by_original ON inbox_corrections (original) WHERE original IS NOT NULL;
CREATE INDEX inbox_corrections_loose ON inbox_corrections (client, supplier, number) WHERE original IS NULL;
