-- The rule ids of the doubts that are let through for all of a client's invoices, as JSON.
ALTER TABLE clients ADD COLUMN allowed_doubts TEXT;

-- Finds an invoice's corrections. There is a row for each number and each network number that an
-- invoice refers to, and not for each row of `invoices`, since the original may come later or be replaced.
CREATE TABLE invoice_references (
    account BIGINT NOT NULL,
    name TEXT NOT NULL,
    invoice BIGINT NOT NULL,
    PRIMARY KEY (account, name, invoice)
);
