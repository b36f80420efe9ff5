-- The invoice whose payment also settled this one. Taking a mark back takes back all that share it.
ALTER TABLE inbox ADD COLUMN paid_with TEXT;

-- Release 0.1 had no marks, so nothing says whether the invoices that it received have been paid.
ALTER TABLE inbox ADD COLUMN predates_marks BIGINT NOT NULL DEFAULT 0;
UPDATE inbox SET predates_marks = 1;

-- What a row said when the payment list last took it in. Every invoice has a role, so new and old rows alike
-- start as changed, and no writer of the inbox needs to know of the list.
ALTER TABLE inbox ADD COLUMN listed_roles BIGINT NOT NULL DEFAULT 0;
ALTER TABLE inbox ADD COLUMN listed_paid BIGINT NOT NULL DEFAULT 0;
ALTER TABLE inbox ADD COLUMN listed_answer TEXT NOT NULL DEFAULT '';
CREATE INDEX inbox_unlisted ON inbox (client, key)
    WHERE (listed_roles <> roles OR listed_paid <> paid OR listed_answer <> COALESCE(answer, ''));

-- The network's number by which a correction names an original that has not come.
ALTER TABLE inbox_corrections ADD COLUMN awaited_id TEXT;
CREATE INDEX inbox_corrections_awaited ON inbox_corrections (awaited_id) WHERE awaited_id IS NOT NULL;

-- The payment list. All of it is worked out from the inbox.
CREATE TABLE payments (
    invoice TEXT PRIMARY KEY, -- the id of a received invoice
    client TEXT NOT NULL,
    payment TEXT NOT NULL,
    -- The rest repeat the payment, in the form in which it is searched.
    state TEXT NOT NULL,
    due_on TEXT NOT NULL, -- empty if it names no day, which sorts first
    seller TEXT
);
CREATE INDEX payments_by_client ON payments (client, state, due_on, invoice);
CREATE INDEX payments_by_state ON payments (state, due_on, invoice);

-- Each request for a collective identifier, stored before the network is asked.
CREATE TABLE payment_identifiers (
    key {key},
    client TEXT NOT NULL,
    fingerprint {bytes} NOT NULL, -- of the buyer, and of the invoices' numbers and amounts
    calls BIGINT NOT NULL,
    unsettled_until BIGINT, -- until when the last call may still reach the network
    identifier TEXT,
    named {bytes}, -- a hash of the ids that it was last asked for by
    answer TEXT,
    UNIQUE (client, fingerprint)
);
CREATE INDEX payment_identifiers_by_named ON payment_identifiers (named);

-- The identifier that each invoice was last put in, and with what amount.
CREATE TABLE payment_identifier_invoices (
    invoice TEXT PRIMARY KEY,
    client TEXT NOT NULL,
    identifier TEXT NOT NULL,
    amount TEXT NOT NULL
);
