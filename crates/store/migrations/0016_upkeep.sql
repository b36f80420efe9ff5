-- The taxpayer that a credential logs in under, if that is named apart from its seller.
ALTER TABLE credentials ADD COLUMN context TEXT;
-- What the network has said of its login, as JSON.
ALTER TABLE credentials ADD COLUMN details TEXT;
-- Certificates that are being obtained: what is shown of that, as JSON, and the connector's state with their keys.
ALTER TABLE credentials ADD COLUMN enrollment TEXT;
ALTER TABLE credentials ADD COLUMN enrollment_state {bytes}; -- sealed
-- When its login is next asked about or its enrolment carried on.
ALTER TABLE credentials ADD COLUMN upkeep_at BIGINT NOT NULL DEFAULT 0;
-- The lock on that work. Each holder has a higher turn than the one before.
ALTER TABLE credentials ADD COLUMN upkeep_turn BIGINT NOT NULL DEFAULT 0;
ALTER TABLE credentials ADD COLUMN upkeep_locked_until BIGINT NOT NULL DEFAULT 0;
