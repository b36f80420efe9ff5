-- `upgrade.rs` has emptied these.
DROP TABLE old_invoices;
DROP TABLE old_documents;
DROP TABLE old_receipts;
DROP TABLE old_session_receipts;
DROP TABLE old_inbox;
DROP TABLE undelivered;
