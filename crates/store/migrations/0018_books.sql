-- The client also invoices with other software, so a filing from elsewhere raises no alert.
ALTER TABLE clients ADD COLUMN other_software BIGINT NOT NULL DEFAULT 0;

-- A client's month is read without going through any other client's.
CREATE INDEX invoices_by_month ON invoices (client, issue_date, key);
CREATE INDEX inbox_by_month ON inbox (client, issue_date, key);

-- What a network holds under a seller, and Kwit had not filed when it came upon it.
CREATE TABLE filed_elsewhere (
    key {key},
    account BIGINT NOT NULL,
    client TEXT NOT NULL,
    network_id TEXT NOT NULL,
    sha256 {bytes} NOT NULL,
    number TEXT,
    issue_date TEXT NOT NULL,
    particulars TEXT NOT NULL,
    booking TEXT NOT NULL,
    owes_alert BIGINT NOT NULL,
    UNIQUE (account, network_id)
);
CREATE INDEX filed_elsewhere_by_month ON filed_elsewhere (client, issue_date, key);
CREATE INDEX filed_elsewhere_by_number ON filed_elsewhere (client, number);
CREATE INDEX filed_elsewhere_untold ON filed_elsewhere (account) WHERE owes_alert = 1;

-- A person's word that a filing from elsewhere, or a gap in the numbers, is in order.
CREATE TABLE month_end_notes (
    client TEXT NOT NULL,
    month TEXT NOT NULL,
    subject TEXT NOT NULL, -- the network's number, or a hash that names the gap
    item TEXT NOT NULL, -- the same in words
    note TEXT NOT NULL,
    actor TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (client, month, subject)
);
