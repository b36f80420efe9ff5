-- A client's connection to a billing system. Whoever changes its documents first locks it.
CREATE TABLE source_links (
    client TEXT NOT NULL REFERENCES clients ON DELETE CASCADE,
    source TEXT NOT NULL,
    settings TEXT NOT NULL,
    secrets {bytes} NOT NULL, -- sealed
    version BIGINT NOT NULL,
    lease BIGINT NOT NULL,
    free_at BIGINT NOT NULL, -- the end of the lease, or of the last turn
    paused_until BIGINT NOT NULL,
    caught_up_at BIGINT,
    PRIMARY KEY (client, source)
);

-- They outlive their link, so that connecting again files nothing twice.
CREATE TABLE source_documents (
    key {key},
    client TEXT NOT NULL REFERENCES clients ON DELETE CASCADE,
    source TEXT NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    original TEXT,
    created_at BIGINT NOT NULL,
    version BIGINT NOT NULL,
    state TEXT NOT NULL,
    number TEXT,
    issue_date TEXT,
    voided BIGINT NOT NULL,
    problem TEXT,
    invoice TEXT,
    memo TEXT,
    written_back BIGINT NOT NULL,
    decided_by TEXT,
    note TEXT,
    updated_at BIGINT NOT NULL,
    failures BIGINT NOT NULL,
    due_at BIGINT,
    care_at BIGINT,
    code TEXT NOT NULL, -- what the care list files it under
    deadline_at BIGINT, -- only until it has an invoice
    told BIGINT NOT NULL, -- 1 after the alert that it needs care, 2 after that of its deadline
    UNIQUE (client, source, id)
);
CREATE INDEX source_documents_by_state ON source_documents (client, source, state, key);
CREATE INDEX source_documents_due ON source_documents (client, source, due_at, key) WHERE due_at IS NOT NULL;
CREATE INDEX source_documents_in_care ON source_documents (care_at) WHERE care_at IS NOT NULL;
CREATE INDEX source_documents_by_original ON source_documents (original) WHERE original IS NOT NULL;
CREATE INDEX source_documents_by_invoice ON source_documents (invoice) WHERE invoice IS NOT NULL;

CREATE TABLE source_events (
    key {key},
    document BIGINT NOT NULL REFERENCES source_documents ON DELETE CASCADE,
    id TEXT NOT NULL,
    body {bytes} NOT NULL,
    UNIQUE (document, id)
);

-- Public facts that never change, such as a day's exchange rate.
CREATE TABLE source_facts (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
