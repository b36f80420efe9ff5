-- The invoices that a person has recorded as filed while the network could not be asked.
CREATE TABLE filing_checks (
    invoice BIGINT PRIMARY KEY,
    account BIGINT NOT NULL,
    tries BIGINT NOT NULL,
    due_at BIGINT NOT NULL
);
CREATE INDEX filing_checks_due ON filing_checks (account, due_at);
