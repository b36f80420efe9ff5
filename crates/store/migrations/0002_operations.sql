-- One narrow row for each invoice that still has to get through, kept in step with it. The care
-- list and the alerts read this, so they cost the same however many invoices have been delivered.
CREATE TABLE undelivered (
    invoice BIGINT PRIMARY KEY,
    account BIGINT NOT NULL,
    client TEXT NOT NULL,
    channel TEXT NOT NULL,
    lot BIGINT NOT NULL,
    issue_date TEXT NOT NULL,
    deadline_at BIGINT, -- the extended one, if there is one
    extended BIGINT NOT NULL,
    kind TEXT NOT NULL, -- the kind of care that it needs from care_at on
    code TEXT,
    care_at BIGINT,
    look_at BIGINT, -- when an alert may next be owed
    stage_told BIGINT NOT NULL,
    care_told BIGINT NOT NULL
);
CREATE INDEX undelivered_by_deadline ON undelivered (deadline_at, invoice);
CREATE INDEX undelivered_by_care ON undelivered (care_at);
CREATE INDEX undelivered_by_look ON undelivered (look_at);

-- An outage that is announced afterwards can put these in time again.
CREATE INDEX invoices_accepted_late ON invoices (channel, issue_date, key) WHERE accepted_at >= deadline_at;

CREATE TABLE throughput (
    slot BIGINT NOT NULL,
    account BIGINT NOT NULL,
    accepted BIGINT NOT NULL,
    PRIMARY KEY (slot, account)
);

-- Which node does each background duty.
CREATE TABLE duties (
    name TEXT PRIMARY KEY,
    node TEXT NOT NULL,
    held_until BIGINT NOT NULL
);

CREATE TABLE alerts (
    key {key},
    client TEXT NOT NULL,
    kind TEXT NOT NULL,
    raised_at BIGINT NOT NULL,
    alert TEXT NOT NULL
);
CREATE INDEX alerts_by_client ON alerts (client, key);

-- Invoices that wait to be told of in one alert.
CREATE TABLE alert_groups (
    name TEXT PRIMARY KEY,
    gathered TEXT,
    raised BIGINT NOT NULL,
    quiet_until BIGINT NOT NULL
);

-- How often a sign of trouble has been seen lately.
CREATE TABLE signs (
    name TEXT PRIMARY KEY,
    seen BIGINT NOT NULL,
    counted_until BIGINT NOT NULL
);

CREATE TABLE webhooks (
    key {key},
    id TEXT NOT NULL UNIQUE,
    client TEXT REFERENCES clients ON DELETE CASCADE, -- null for all
    url TEXT NOT NULL,
    events TEXT NOT NULL,
    disabled BIGINT NOT NULL,
    secret {bytes} NOT NULL, -- sealed
    old_secret {bytes}, -- sealed
    old_secret_until BIGINT,
    last_event BIGINT NOT NULL, -- events up to this key have their deliveries
    faults BIGINT NOT NULL,
    last_error TEXT,
    paused_until BIGINT,
    due_at BIGINT,
    lease BIGINT NOT NULL,
    free_at BIGINT NOT NULL, -- the end of the lease, or of the last turn
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);

CREATE TABLE deliveries (
    webhook BIGINT NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    event BIGINT NOT NULL,
    state TEXT NOT NULL,
    failures BIGINT NOT NULL, -- since it was queued or replayed
    tries TEXT NOT NULL,
    queued_at BIGINT NOT NULL,
    due_at BIGINT,
    PRIMARY KEY (webhook, event)
);
CREATE INDEX deliveries_due ON deliveries (webhook, due_at, event) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_failed ON deliveries (webhook, event) WHERE state = 'failed';
