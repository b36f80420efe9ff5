//! What Kwit tells a person of an invoice whose mail is in doubt.

use jiff::Timestamp;
use kwit_core::Problem;

pub fn unknown(message_id: &str, at: Timestamp) -> Problem {
    Problem::new(
        "mail-unconfirmed",
        format!(
            "The relay's answer to the mail with Message-ID {message_id} was lost, at about {at:.0}. It may have been sent."
        ),
        "Look for that id in the relay's log or ask the buyer, and resolve the invoice as filed or not filed.",
    )
}
