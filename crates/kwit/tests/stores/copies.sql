-- Adds COPIES accepted invoices to a store of release 0.1, on either engine. Each is a copy of its third
-- invoice, with its document, receipt, attempt, history and events, under the number `COPY/n` from n = 1000 on.
CREATE TEMPORARY TABLE copies AS
    WITH RECURSIVE counted (n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM counted WHERE n < 999 + COPIES)
    SELECT n, '00000000-0000-7000-8000-' || (100000000000 + n) AS new_id FROM counted;

INSERT INTO invoices
    SELECT n, new_id, account, client, channel, seller, kind, 'COPY/' || n, issue_date, n || '.xml', upload_id, lot,
        content_hash, deadline_at, created_at, sha256, size, details, state, version, network_id || '-' || n, proof,
        accepted_at, marked_offline, receipt_ready, extended_deadline_at, problem, next_attempt_at, updated_at, hold,
        awaits, shipment, session, attempts, failures, unsent_rounds, handed_at, trouble_since, maybe_filed,
        holds_number, superseded
    FROM copies CROSS JOIN invoices WHERE key = 3;
INSERT INTO documents SELECT n, bytes, source FROM copies CROSS JOIN documents WHERE invoice = 3;
INSERT INTO receipts SELECT n, media_type, bytes FROM copies CROSS JOIN receipts WHERE invoice = 3;
INSERT INTO attempts
    SELECT shipment, n, number, reason, outcome, NULL, problem, late_reply, settled_at
    FROM copies CROSS JOIN attempts WHERE invoice = 3;
INSERT INTO history
    SELECT n, version, at, state, action, problem, actor, note FROM copies CROSS JOIN history WHERE invoice = 3;

CREATE TEMPORARY TABLE its_events AS
    SELECT * FROM events WHERE id LIKE (SELECT id FROM invoices WHERE key = 3) || '%';
INSERT INTO events (id, client, kind, at, data)
    SELECT new_id || SUBSTR(id, 37), client, kind, at, data FROM copies CROSS JOIN its_events;

UPDATE tallies SET invoices = invoices + COPIES
    WHERE (account, state, lot) = (SELECT account, state, lot FROM invoices WHERE key = 3);
