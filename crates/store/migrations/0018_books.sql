-- The client also invoices with other software, so a filing from elsewhere raises no alert.
ALTER TABLE clients ADD COLUMN other_software BIGINT NOT NULL DEFAULT 0;
