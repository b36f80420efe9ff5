-- A mail's `id` is its first UID. One that is deleted loses only its body, so no UID is used again.
CREATE TABLE IF NOT EXISTS imap_mails (mailbox TEXT NOT NULL, id INTEGER NOT NULL, at INTEGER NOT NULL, body BLOB);
CREATE INDEX IF NOT EXISTS imap_mails_by_mailbox ON imap_mails (mailbox, id, at);
