-- A circuit is now for one host, and each seller has one of its own beside it.
CREATE TABLE host_circuits (
    channel TEXT NOT NULL,
    egress TEXT NOT NULL,
    host TEXT NOT NULL, -- empty for a network that has only one
    access TEXT NOT NULL,
    faults BIGINT NOT NULL DEFAULT 0,
    new_faults BIGINT NOT NULL DEFAULT 0,
    probe_at BIGINT,
    probing BIGINT NOT NULL DEFAULT 0,
    worked_at BIGINT,
    closed_at BIGINT,
    PRIMARY KEY (channel, egress, host, access)
);
INSERT INTO host_circuits (channel, egress, host, access, faults, new_faults, probe_at)
    SELECT channel, egress, '', access, faults, faults, probe_at FROM circuits
    WHERE channel IN ('PL-KSEF', 'RO-EFACTURA', 'FR-PA');
DROP TABLE circuits;

CREATE TABLE seller_circuits (
    account BIGINT NOT NULL,
    host TEXT NOT NULL,
    access TEXT NOT NULL,
    client TEXT NOT NULL,
    faults BIGINT NOT NULL,
    blame TEXT NOT NULL,
    tried_at BIGINT NOT NULL,
    PRIMARY KEY (account, host, access)
);
CREATE INDEX seller_circuits_failing ON seller_circuits (client, host, access) WHERE faults > 0;

ALTER TABLE shipments DROP COLUMN probe;

-- Set while the account is in line for the quota that all sellers behind the address share. The lowest goes first.
ALTER TABLE accounts ADD COLUMN place BIGINT;
ALTER TABLE accounts ADD COLUMN called_at BIGINT; -- when it was last called from that line
-- The cause on which invoices are still blocked although it has cleared.
ALTER TABLE accounts ADD COLUMN resuming TEXT;
CREATE INDEX accounts_in_line ON accounts (channel, place, key, client) WHERE place IS NOT NULL;
DROP INDEX accounts_due;
CREATE INDEX accounts_due ON accounts (due_at, key, channel, client) WHERE due_at IS NOT NULL;

ALTER TABLE grants ADD COLUMN client TEXT; -- only under a quota that all sellers share
