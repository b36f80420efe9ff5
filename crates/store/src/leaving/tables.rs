//! How each table is erased. A new table belongs in one of this file's lists, and a test fails until it is in one.

use std::collections::BTreeSet;

pub(super) const OF_ACCOUNTS: &str = "account IN (SELECT key FROM accounts WHERE client = ?1)";
const OWN: &str = "client = ?1";

/// The tables that an erasure leaves alone, each with the reason why it may.
pub const FREE_OF_CLIENTS: &[(&str, &str)] = &[
    ("announcements", "the networks' public notices of outages"),
    ("answers", "a cache of directories and public keys that all clients share, sealed and named by a hash"),
    ("duties", "which node runs each background job"),
    ("migrations", "the store's format"),
    ("nodes", "the processes that are running"),
    ("restores", "times, and a row key that is never given out again"),
    ("settings", "the environment, the check of the secret key and the clock's mark"),
    ("source_facts", "public exchange rates"),
];

/// Rows that other clients may share, or that name the client only within a text. `erasure` and `quotas` have
/// their rules.
const SHARED: &[&str] = &[
    "alert_groups",
    "capped_calls",
    "grants",
    "host_circuits",
    "keychains",
    "network_limits",
    "quotas",
    "signs",
];

/// A table, and which of its rows are meant.
pub(super) type Rows = (&'static str, &'static str);

/// What makes the client usable goes in the first transaction. `?1` is the client.
pub(super) const FIRST: &[Rows] = &[
    ("console_sessions", "api_key IN (SELECT id FROM api_keys WHERE client = ?1)"),
    ("api_keys", OWN),
    ("client_tax_ids", OWN),
    ("copy_lanes", OWN),
    ("credentials", OWN),
    ("logos", OWN),
    ("source_links", OWN),
    ("seller_circuits", OF_ACCOUNTS),
    ("tallies", OF_ACCOUNTS),
];

/// What the steps find their rows by goes in the last transaction, after `FIRST` has been repeated.
pub(super) const LAST: &[Rows] = &[
    ("inbox_feeds", OF_ACCOUNTS),
    ("lifecycle_feeds", OF_ACCOUNTS),
    ("watched_folders", OWN),
    ("webhooks", OWN),
    ("accounts", OWN),
    ("clients", "name = ?1"),
];

/// A kind of row that a client can have any number of, and that so goes in pieces.
pub(super) enum Step {
    /// Rows with a `key`, each together with those that depend on it.
    Keyed {
        /// Gives each one's key and about how many bytes it has, for the client `?1` and after the key `?2`.
        find: &'static str,
        /// `?1` is a list of those keys, and `?2` the client.
        tables: &'static [Rows],
        lock: Lock,
    },
    /// Small rows that nothing depends on.
    Plain { rows: Rows, primary_key: &'static str, at_once: u32 },
    /// A subject, such as a message, does not say whose it is. So all that the client's networks count get a pseudonym.
    SubjectLimits,
}

/// Who else may be changing a step's rows.
pub(super) enum Lock {
    None,
    Webhooks,
    Accounts,
}

const fn plain(table: &'static str, rows: &'static str, primary_key: &'static str) -> Step {
    Step::Plain { rows: (table, rows), primary_key, at_once: 1000 }
}

const BY_KEY: &str = "key {in ?1}";
const BY_INVOICE: &str = "invoice {in ?1}";

/// Whatever refers to a row goes before it, so that every list can still be read between two pieces.
pub(super) const STEPS: &[Step] = &[
    Step::Keyed {
        find: "SELECT key, COALESCE(LENGTH(data), 0) FROM events WHERE client = ?1 AND key > ?2",
        tables: &[
            (
                "deliveries",
                "webhook IN (SELECT key FROM webhooks WHERE client IS NULL OR client = ?2) AND event {in ?1}",
            ),
            ("events", BY_KEY),
        ],
        lock: Lock::Webhooks,
    },
    plain("alert_mails", OWN, "key"),
    plain("alerts", OWN, "key"),
    plain("api_calls", OWN, "client, budget, number"),
    plain("filed_elsewhere", OWN, "key"),
    plain("idempotency_keys", OWN, "client, name"),
    plain("invoice_references", OF_ACCOUNTS, "account, name, invoice"),
    plain("month_end_notes", OWN, "client, month, subject"),
    plain("payment_identifier_invoices", OWN, "invoice"),
    plain("payment_identifiers", OWN, "key"),
    plain("payments", OWN, "invoice"),
    plain("watched_files", OWN, "key"),
    plain("throughput", OF_ACCOUNTS, "slot, account"),
    Step::Keyed {
        find: "SELECT key, 20000 FROM source_documents WHERE client = ?1 AND key > ?2",
        tables: &[("source_events", "document {in ?1}"), ("source_documents", BY_KEY)],
        lock: Lock::None,
    },
    Step::Keyed {
        find: "SELECT key, COALESCE(LENGTH(document), 0) FROM invoice_responses WHERE client = ?1 AND key > ?2",
        tables: &[("invoice_responses", BY_KEY)],
        lock: Lock::None,
    },
    Step::Keyed {
        find: "SELECT key, size FROM invoices WHERE client = ?1 AND key > ?2",
        tables: &[
            ("attempts", BY_INVOICE),
            ("copies", BY_INVOICE),
            ("documents", BY_INVOICE),
            ("filing_checks", BY_INVOICE),
            ("history", BY_INVOICE),
            ("invoice_words", BY_INVOICE),
            ("outbox", BY_INVOICE),
            ("receipts", BY_INVOICE),
            ("verdicts", BY_INVOICE),
            ("wanted_receipts", BY_INVOICE),
            ("invoices", BY_KEY),
        ],
        lock: Lock::Accounts,
    },
    Step::Keyed {
        find: "SELECT key, 0 FROM lifecycle_notices WHERE account IN (SELECT key FROM accounts WHERE client = ?1) AND key > ?2",
        tables: &[("lifecycle_notices", BY_KEY)],
        lock: Lock::None,
    },
    plain("lifecycle_messages", OF_ACCOUNTS, "key"),
    Step::Plain { rows: ("session_receipts", OF_ACCOUNTS), primary_key: "account, session", at_once: 20 },
    Step::Keyed {
        find: "SELECT key, COALESCE((SELECT LENGTH(bytes) FROM inbox_documents WHERE invoice = inbox.key), 0)
                   + COALESCE((SELECT LENGTH(bytes) FROM inbox_envelopes e WHERE e.key = envelope), 0)
               FROM inbox WHERE client = ?1 AND key > ?2",
        tables: &[
            (
                "inbox_envelopes",
                "key IN (SELECT envelope FROM inbox WHERE key {in ?1} UNION SELECT envelope FROM inbox_repeats WHERE invoice {in ?1})",
            ),
            ("inbox_repeats", BY_INVOICE),
            ("inbox_corrections", "correction {in ?1}"),
            ("inbox_corrections", "original {in ?1}"),
            ("inbox_documents", BY_INVOICE),
            ("inbox", BY_KEY),
        ],
        lock: Lock::None,
    },
    plain("supplier_accounts", OWN, "client, supplier, account"),
    plain(
        "inbox_items",
        "feed IN (SELECT feed.key FROM inbox_feeds feed JOIN accounts ON accounts.key = account WHERE client = ?1)",
        "feed, id",
    ),
];

/// These follow `STEPS`. Only a worker with a lease adds such rows, so the last transaction need not look for them
/// again, which would have it read the whole table.
pub(super) const WORKERS_STEPS: &[Step] = &[
    Step::Keyed {
        find: "SELECT key, 0 FROM shipments WHERE account + 0 IN (SELECT key FROM accounts WHERE client = ?1) AND key > ?2",
        tables: &[("shipments", BY_KEY)],
        lock: Lock::None,
    },
    Step::SubjectLimits,
];

/// Every table that an erasure removes a client from.
pub fn erased_tables() -> BTreeSet<&'static str> {
    let in_steps = STEPS.iter().chain(WORKERS_STEPS).flat_map(|step| match step {
        Step::Keyed { tables, .. } => *tables,
        Step::Plain { rows, .. } => std::slice::from_ref(rows),
        Step::SubjectLimits => &[],
    });
    FIRST.iter().chain(in_steps).chain(LAST).map(|&(table, _)| table).chain(SHARED.iter().copied()).collect()
}
