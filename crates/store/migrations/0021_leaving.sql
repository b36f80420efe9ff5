-- Set from the first piece of a client's erasure until its row goes, so that one that was cut short is carried on.
ALTER TABLE clients ADD COLUMN erasing BIGINT NOT NULL DEFAULT 0;
