-- Written once for both engines: {key} is a generated 64-bit primary key and {bytes} a byte string.
-- Instants are microseconds since 1970, flags are 0 or 1, and "sealed" means encrypted.

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE nodes (
    id TEXT PRIMARY KEY,
    egress TEXT NOT NULL,
    serves BIGINT NOT NULL,
    seen_at BIGINT NOT NULL
);

-- A row for each backup that this store stems from. Between the two instants lies the gap in which
-- the store that it replaces may have sent invoices and spent quota.
CREATE TABLE restores (
    backed_up_at BIGINT NOT NULL,
    last_invoice BIGINT NOT NULL,
    gap_ended_at BIGINT
);

CREATE TABLE clients (
    name TEXT PRIMARY KEY,
    seller_defaults TEXT,
    disabled BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
INSERT INTO clients (name, disabled, created_at) VALUES ('local', 0, 0);

CREATE TABLE client_tax_ids (
    client TEXT NOT NULL REFERENCES clients ON DELETE CASCADE,
    tax_id TEXT NOT NULL,
    PRIMARY KEY (client, tax_id)
);
CREATE INDEX client_tax_ids_by_tax_id ON client_tax_ids (tax_id);

CREATE TABLE api_keys (
    id TEXT PRIMARY KEY,
    hash {bytes} NOT NULL UNIQUE,
    client TEXT REFERENCES clients ON DELETE CASCADE,
    scopes TEXT NOT NULL,
    label TEXT,
    prefix TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE credentials (
    id TEXT PRIMARY KEY,
    client TEXT NOT NULL REFERENCES clients ON DELETE CASCADE,
    channel TEXT NOT NULL,
    seller TEXT NOT NULL,
    kind TEXT NOT NULL,
    material {bytes} NOT NULL, -- sealed
    uses TEXT REFERENCES credentials,
    sync BIGINT NOT NULL,
    signs_offline BIGINT NOT NULL,
    expires_at BIGINT,
    version BIGINT NOT NULL,
    status TEXT NOT NULL,
    problem TEXT,
    tested_at BIGINT,
    retest_at BIGINT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    UNIQUE (seller, channel, client)
);

-- One client's dealings for one seller on one network: the unit of leasing and of locking.
CREATE TABLE accounts (
    key {key},
    client TEXT NOT NULL REFERENCES clients,
    channel TEXT NOT NULL,
    seller TEXT NOT NULL,
    egress TEXT,
    state {bytes}, -- sealed
    lease BIGINT NOT NULL DEFAULT 0,
    leased BIGINT NOT NULL DEFAULT 0,
    due_at BIGINT, -- while leased, the end of the lease
    woken_at BIGINT, -- work that arrived while leased
    last_arrival BIGINT NOT NULL DEFAULT 0,
    faults BIGINT NOT NULL DEFAULT 0,
    send_at BIGINT,
    probe_at BIGINT,
    UNIQUE (seller, channel, client)
);
CREATE INDEX accounts_due ON accounts (due_at, key) WHERE due_at IS NOT NULL;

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
    details TEXT NOT NULL,
    state TEXT NOT NULL,
    version BIGINT NOT NULL,
    network_id TEXT,
    proof TEXT,
    accepted_at BIGINT,
    marked_offline BIGINT NOT NULL,
    receipt_ready BIGINT NOT NULL,
    extended_deadline_at BIGINT,
    problem TEXT,
    next_attempt_at BIGINT,
    updated_at BIGINT NOT NULL,
    hold TEXT,
    awaits BIGINT,
    shipment BIGINT,
    session TEXT,
    attempts BIGINT NOT NULL,
    failures BIGINT NOT NULL,
    unsent_rounds BIGINT NOT NULL,
    handed_at BIGINT,
    trouble_since BIGINT,
    maybe_filed BIGINT NOT NULL,
    holds_number BIGINT NOT NULL,
    superseded BIGINT NOT NULL
);
CREATE INDEX invoices_by_number ON invoices (number, account);
CREATE INDEX invoices_by_client ON invoices (client, key);
CREATE INDEX invoices_by_seller ON invoices (seller, key);
CREATE INDEX invoices_by_issue_date ON invoices (issue_date, key);
CREATE INDEX invoices_by_update ON invoices (updated_at, key);
CREATE INDEX invoices_by_external_id ON invoices (external_id, key) WHERE external_id IS NOT NULL;
CREATE INDEX invoices_by_upload ON invoices (upload_id, key) WHERE upload_id IS NOT NULL;
CREATE INDEX invoices_by_network_id ON invoices (network_id) WHERE network_id IS NOT NULL;
-- The rest leave out delivered invoices, so work costs the same however many have piled up.
CREATE INDEX invoices_by_state ON invoices (state, key) WHERE state <> 'accepted';
CREATE INDEX invoices_ready ON invoices (account, lot, deadline_at, key)
    WHERE state = 'queued' AND next_attempt_at IS NULL AND awaits IS NULL;
CREATE INDEX invoices_resting ON invoices (account, next_attempt_at) WHERE next_attempt_at IS NOT NULL;
CREATE INDEX invoices_awaiting ON invoices (account, awaits) WHERE awaits IS NOT NULL;
CREATE INDEX invoices_troubled ON invoices (account, trouble_since) WHERE trouble_since IS NOT NULL;
CREATE INDEX invoices_held ON invoices (account, hold, key) WHERE hold IS NOT NULL;

-- How many invoices are in each state, kept in step so that a summary never counts rows.
CREATE TABLE tallies (
    account BIGINT NOT NULL,
    state TEXT NOT NULL,
    lot BIGINT NOT NULL,
    invoices BIGINT NOT NULL,
    PRIMARY KEY (account, state, lot)
);

CREATE TABLE documents (
    invoice BIGINT PRIMARY KEY,
    bytes {bytes}, -- null while a correction waits for its original
    source {bytes} -- the JSON that it was made from
);

CREATE TABLE history (
    invoice BIGINT NOT NULL,
    version BIGINT NOT NULL,
    at BIGINT NOT NULL,
    state TEXT NOT NULL,
    action TEXT NOT NULL,
    problem TEXT,
    actor TEXT,
    note TEXT,
    PRIMARY KEY (invoice, version)
);

CREATE TABLE shipments (
    key {key},
    account BIGINT NOT NULL,
    method TEXT NOT NULL,
    session TEXT,
    progress {bytes}, -- sealed; dropped once every attempt is settled
    in_flight BIGINT NOT NULL,
    probe BIGINT NOT NULL,
    faults BIGINT NOT NULL,
    due_at BIGINT,
    dispatched_at BIGINT NOT NULL
);
CREATE INDEX shipments_due ON shipments (account, due_at) WHERE due_at IS NOT NULL;

CREATE TABLE attempts (
    shipment BIGINT NOT NULL,
    invoice BIGINT NOT NULL,
    number BIGINT NOT NULL,
    reason TEXT NOT NULL,
    outcome TEXT NOT NULL,
    reference TEXT,
    problem TEXT,
    late_reply TEXT,
    settled_at BIGINT,
    PRIMARY KEY (shipment, invoice)
);
CREATE INDEX attempts_by_invoice ON attempts (invoice, number);

CREATE TABLE receipts (
    invoice BIGINT PRIMARY KEY,
    media_type TEXT NOT NULL,
    bytes {bytes} NOT NULL
);

CREATE TABLE wanted_receipts (
    invoice BIGINT PRIMARY KEY,
    account BIGINT NOT NULL,
    sha256 {bytes} NOT NULL,
    hint {bytes}, -- sealed
    tries BIGINT NOT NULL,
    due_at BIGINT NOT NULL
);
CREATE INDEX wanted_receipts_due ON wanted_receipts (account, due_at, invoice);
CREATE INDEX wanted_receipts_by_hash ON wanted_receipts (sha256);

CREATE TABLE session_receipts (
    account BIGINT NOT NULL,
    session TEXT NOT NULL,
    media_type TEXT NOT NULL,
    bytes {bytes} NOT NULL,
    PRIMARY KEY (account, session)
);

-- Keys grow in the order of commits, so a reader that follows them misses nothing.
CREATE TABLE events (
    key {key},
    id TEXT NOT NULL,
    client TEXT,
    kind TEXT NOT NULL,
    at BIGINT NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX events_by_client ON events (client, key);

CREATE TABLE idempotency_keys (
    client TEXT NOT NULL,
    name TEXT NOT NULL,
    content_hash {bytes} NOT NULL,
    invoice BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (client, name)
);
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at);

CREATE TABLE quotas (
    key {key},
    channel TEXT NOT NULL,
    context TEXT NOT NULL,
    egress TEXT NOT NULL,
    name TEXT NOT NULL,
    published TEXT NOT NULL,
    paused_until BIGINT,
    UNIQUE (channel, context, egress, name)
);

CREATE TABLE grants (
    key {key},
    quota BIGINT NOT NULL,
    answered_at BIGINT NOT NULL
);
CREATE INDEX grants_by_quota ON grants (quota, answered_at);

CREATE TABLE network_limits (
    channel TEXT NOT NULL,
    context TEXT NOT NULL,
    limits TEXT NOT NULL,
    read_at BIGINT NOT NULL,
    doubted BIGINT NOT NULL,
    PRIMARY KEY (channel, context)
);

CREATE TABLE circuits (
    channel TEXT NOT NULL,
    egress TEXT NOT NULL,
    access TEXT NOT NULL,
    faults BIGINT NOT NULL,
    probe_at BIGINT,
    PRIMARY KEY (channel, egress, access)
);

CREATE TABLE announcements (
    channel TEXT NOT NULL,
    id TEXT NOT NULL,
    binding BIGINT NOT NULL,
    announcement TEXT NOT NULL,
    PRIMARY KEY (channel, id)
);
