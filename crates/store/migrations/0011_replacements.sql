-- Whose key added it: 'operator' or 'client'. Earlier credentials count as the operator's, so that they still route.
ALTER TABLE credentials ADD COLUMN added_by TEXT NOT NULL DEFAULT 'operator';
-- Grows with each change that a person makes, so that two changes at once do not overwrite each other.
ALTER TABLE credentials ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;

-- A new login that has not worked yet: what may be shown of it, as JSON, and the login itself.
ALTER TABLE credentials ADD COLUMN replacement TEXT;
ALTER TABLE credentials ADD COLUMN replacement_login {bytes}; -- sealed
ALTER TABLE credentials ADD COLUMN replacement_keychain {bytes};
