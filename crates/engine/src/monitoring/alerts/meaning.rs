//! What an alert about the care list means, for someone who reads it in a mail.

use kwit_core::CareKind;
use kwit_store::{Alert, AlertKind, AlertSubject, CareFilter, CareSubject, Paging, Tx};

use crate::{Engine, Result, monitoring::care::entry};

const COPY_TROUBLE: &str = "A buyer has not got its copy of an invoice.";

/// What each kind of entry on the care list means. An entry's own cause may quote its invoice.
const INVOICE_TROUBLES: &[(CareKind, &str)] = &[
    (CareKind::Rejected, "An invoice was rejected, so it is not filed."),
    (CareKind::Blocked, "An invoice cannot go on without you."),
    (CareKind::DeadLetter, "Every try to send an invoice has failed."),
    (CareKind::Undecided, "An invoice has had no verdict for over an hour."),
    (CareKind::Doubted, "The filing of an invoice is in doubt."),
    (CareKind::Disputed, "A buyer disputes an invoice."),
];
const OTHER_TROUBLES: &[(CareKind, &str)] = &[
    (CareKind::Copy, COPY_TROUBLE),
    (CareKind::Response, "An answer or a payment has not got through."),
    (CareKind::Source, "An invoice from your billing system is held up."),
    (CareKind::File, "A file in a watched folder was not taken."),
    (CareKind::Folder, "A watched folder does not work."),
];

/// An alert about the care list only names a code. A mail says what that means, and gives the step that the list has.
pub(super) fn sharpen(engine: &Engine, tx: &mut Tx<'_>, alert: &mut Alert) -> Result<()> {
    let AlertSubject { client, code, invoices, .. } = alert.about.clone();
    if alert.kind != AlertKind::CareNeeded {
        return Ok(());
    }
    let meanings = if invoices.is_empty() { OTHER_TROUBLES } else { INVOICE_TROUBLES };
    for &(kind, meaning) in meanings {
        let filter = CareFilter { client: client.clone(), code: code.clone(), kind: Some(kind) };
        let Some(record) = tx.care(&filter, &Paging::first(1))?.items.pop() else { continue };
        let is_copy = matches!(&record.subject, CareSubject::Invoice(it) if it.lot.copy);
        alert.message = format!("{} {}", if is_copy { COPY_TROUBLE } else { meaning }, alert.message);
        // What is wrong with a file or a billing system's document is told in the invoice's own words.
        if !matches!(kind, CareKind::File | CareKind::Source) {
            alert.next_step = entry(engine, tx, record)?.next_step;
        }
        break;
    }
    Ok(())
}
