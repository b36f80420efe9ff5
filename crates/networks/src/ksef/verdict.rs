//! What an invoice's status in a session means.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Proof, Sha256,
    connector::{Acceptance, Halt, Outcome, Shipment},
    waits::between,
};

use super::{
    api::{CallError, Client, code, replies::Row},
    duplicates::Duplicate,
    problems, receipts,
};

const DENIED_FOR_GOOD: Duration = Duration::from_secs(13 * 3600);

pub enum Verdict {
    Plain(Outcome),
    /// Status 440, which says nothing until the original's hash is known.
    Duplicate(Duplicate),
}

/// Reads the row of the invoice whose bytes hash to `sha256`.
pub fn of(row: &Row, sha256: Sha256, now: Timestamp) -> Verdict {
    let quote = |problem| problems::quote(problem, &row.status);
    if let Some(acceptance) = acceptance(row, now) {
        return Verdict::Plain(Outcome::Accepted(Box::new(acceptance)));
    }
    Verdict::Plain(match row.status.code {
        // A 200 gets here only while it has no number.
        100 | 150 | 200 => Outcome::Pending { reference: Some(row.reference_number.clone()) },
        405 => Outcome::Failed(quote(problems::session_failed())),
        410 => Outcome::Refused(quote(problems::not_for_this_context())),
        415 => Outcome::Refused(quote(problems::attachment_not_allowed())),
        430 => Outcome::Rejected(quote(problems::file_rejected())),
        435 | 550 => Outcome::Failed(quote(problems::processing_failed())),
        440 => match Duplicate::of(row, sha256, now) {
            Some(duplicate) => return Verdict::Duplicate(duplicate),
            None => Outcome::Unsettleable(quote(problems::duplicate_unverified(None))),
        },
        450 => Outcome::Rejected(quote(problems::content_rejected())),
        // It may hide an acceptance, and nothing can show that but the copy's 440.
        500 => Outcome::Doubtful(quote(problems::unknown_error())),
        _ => Outcome::Unknown(quote(problems::unknown_status())),
    })
}

const FRESH_LOGIN: Duration = Duration::from_secs(60);

/// KSeF may deny a session for a moment. One that it still denies when the session would have
/// ended anyway is not going to appear, and what became of its invoices cannot be asked.
pub fn session_denied(
    client: &mut Client<'_>,
    error: CallError,
    shipment: &Shipment,
) -> Result<Outcome, Halt> {
    let age = between(shipment.dispatched_at, client.now());
    match error {
        CallError::Refused(refusal) if refusal.is_not_yours() => {
            // A right that is granted now shows only in a later login.
            if client.state.tokens.take().is_some_and(|it| between(it.issued_at, client.now()) > FRESH_LOGIN)
            {
                return Err(Halt::WaitUntil(client.now()));
            }
            Ok(Outcome::Unsettleable(refusal.explain(problems::session_hidden())))
        }
        CallError::Refused(refusal) if refusal.code == Some(code::NO_SESSION) && age > DENIED_FOR_GOOD => {
            Ok(Outcome::Unsettleable(refusal.explain(problems::session_lost())))
        }
        error => Err(error.into()),
    }
}

/// The acceptance that a row records, if it does.
pub fn acceptance(row: &Row, now: Timestamp) -> Option<Acceptance> {
    let number = row.ksef_number.clone().filter(|number| row.status.code == 200 && !number.is_empty())?;
    Some(Acceptance {
        marked_offline: row.invoicing_mode.as_deref() == Some("Offline"),
        reference: Some(row.reference_number.clone()),
        receipt_hint: row.upo_download_url.as_ref().map(|link| receipts::hint(link, now)),
        ..cleared(number, row.acquisition_date.or(row.invoicing_date).unwrap_or(now))
    })
}

/// An acceptance of which only the number and time are known.
pub fn cleared(network_id: String, at: Timestamp) -> Acceptance {
    Acceptance::new(network_id, at, Proof::Clearance)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn class(code: i64, number: Option<&str>) -> String {
        let status = json!({"code": code, "details": null, "extensions": {"originalKsefNumber": number}});
        let row =
            json!({"referenceNumber": "r", "ksefNumber": number, "invoicingDate": "soon", "status": status});
        match of(&serde_json::from_value(row).unwrap(), Sha256::of(b""), Timestamp::UNIX_EPOCH) {
            Verdict::Duplicate(_) => "Duplicate".to_owned(),
            Verdict::Plain(outcome) => {
                format!("{outcome:?}").chars().take_while(|c| c.is_alphabetic()).collect()
            }
        }
    }

    #[test]
    fn every_status_has_its_class() {
        for (codes, expected) in [
            (&[100, 150][..], "Pending"),
            (&[200], "Accepted"),
            (&[430, 450], "Rejected"),
            (&[410, 415], "Refused"),
            (&[405, 435, 550], "Failed"),
            (&[500], "Doubtful"),
            (&[440], "Duplicate"),
            (&[0, 201, 460], "Unknown"),
        ] {
            codes.iter().for_each(|&code| assert_eq!(class(code, Some("n")), expected, "{code}"));
        }
        assert_eq!([class(200, None), class(440, None)], ["Pending", "Unsettleable"]);
    }
}
