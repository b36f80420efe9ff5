-- A mail's UID is its row, so each mailbox's have holes. None is used again.
CREATE TABLE IF NOT EXISTS imap_mails (id INTEGER PRIMARY KEY AUTOINCREMENT, mailbox TEXT NOT NULL, at INTEGER NOT NULL, body BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS imap_mails_by_mailbox ON imap_mails (mailbox, id, at);
