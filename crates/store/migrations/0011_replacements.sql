-- Whose key added it: 'operator' or 'client'. Earlier credentials count as the operator's, so that they still route.
ALTER TABLE credentials ADD COLUMN added_by TEXT NOT NULL DEFAULT 'operator';
-- Grows with each change that a person makes, so that two changes at once do not overwrite each other.
ALTER TABLE credentials ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;

-- A new login that has not worked yet: what may be shown of it, as JSON, and the login itself.
ALTER TABLE credentials ADD COLUMN replacement TEXT;
ALTER TABLE credentials ADD COLUMN replacement_login {bytes}; -- sealed
ALTER TABLE credentials ADD COLUMN replacement_keychain {bytes};

-- The taxpayer that it logs in under, if that is named apart from its seller.
ALTER TABLE credentials ADD COLUMN context TEXT;
-- What the network has said of its login, as JSON.
ALTER TABLE credentials ADD COLUMN details TEXT;
-- Certificates that are being obtained: what is shown of that, as JSON, and the connector's state with their keys.
ALTER TABLE credentials ADD COLUMN enrollment TEXT;
ALTER TABLE credentials ADD COLUMN enrollment_state {bytes}; -- sealed
-- When its login is next asked about or its enrolment carried on, and until when somebody is doing that.
ALTER TABLE credentials ADD COLUMN upkeep_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE credentials ADD COLUMN upkeep_locked_until BIGINT NOT NULL DEFAULT 0;
