//! Invoices: their rows, documents, history and receipts.
//!
//! What never changes is in `invoices`, `invoice_words` and `documents`. Where an invoice stands is one
//! narrow row, in `outbox` while it needs anything and in `verdicts` afterwards.
//!
//! `changes` is the way to change one invoice's state, and `delivery::together` that of a whole shipment's.
//! In both, the state, its history and its event commit together.

mod add;
mod changes;
mod documents;
mod export_counts;
mod filing_checks;
mod find;
mod history;
mod idempotency;
mod list;
mod receipts;
mod record;
mod references;
mod search;
mod states;
mod tallies;

pub(crate) use self::{
    add::searched_words,
    find::ReadAhead,
    record::{COLUMNS, OFFLINE_BIT, STATES, is_no_copy, read},
    search::Search,
    states::{ADD_VERDICT, NEXT_LOOK},
};
pub use self::{
    export_counts::ExportCounts,
    filing_checks::PendingCheck,
    history::{Action, Change, HistoryEntry},
    list::InvoiceFilter,
    record::{BlockReason, Delivery, InvoiceKey, InvoiceRecord},
    tallies::Tally,
};
