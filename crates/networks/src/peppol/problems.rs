//! What Kwit tells a person when an invoice has no way to go.

use kwit_core::Problem;

use super::carrier::{Session, Via};
pub use crate::mail::halt;

pub fn unusable(flaw: impl Into<String>) -> Problem {
    Problem::new("credential-refused", flaw, "Mend that, and replace the credential.")
}

pub fn buyer_slow() -> Problem {
    Problem::new(
        "buyer-slow",
        "An earlier call is still waiting for a server on this buyer's side, so the invoices to other buyers go first.",
        "Nothing: it goes by itself.",
    )
}

pub fn unreadable() -> Problem {
    Problem::new(
        "unreadable-document",
        "Kwit could not read the addresses in the stored invoice.",
        "Cancel it, and hand it in again.",
    )
}

pub fn no_address() -> Problem {
    Problem::new(
        "no-route",
        "The buyer's electronic address (BT-49) is not one that this channel delivers to.",
        "Cancel the invoice, and hand it in with the buyer's Peppol address or, for XRechnung, a mail address.",
    )
}

pub fn no_relay() -> Problem {
    Problem::new(
        "no-route",
        "The buyer's address is a mailbox, and the credential has no mail relay.",
        "Add `smtp_host` to the credential and retry, or cancel the invoice and hand it in with a Peppol address.",
    )
}

pub fn no_access_point() -> Problem {
    Problem::new(
        "no-route",
        "The buyer's address is on Peppol, and the credential has no access point.",
        "Add `access_point` to the credential and retry, or cancel the invoice and hand it in with the buyer's mail address. \
         `portal_email` serves only Leitweg-IDs that start with 991 or 992, and not 993.",
    )
}

pub fn no_way_to_answer() -> Problem {
    Problem::new(
        "no-route",
        "An Invoice Response goes through the access point `peppyrus` or `phoss`, and the credential has neither.",
        "Add `access_point` to the credential and retry, or tell the supplier in another way and resolve it.",
    )
}

pub fn no_sender() -> Problem {
    Problem::new(
        "no-sender-address",
        "The invoice goes by Peppol, and the seller's electronic address (BT-34) is no Peppol address.",
        "Add the seller's `participant_id` to the credential, and retry.",
    )
}

pub fn bad_mailbox() -> Problem {
    Problem::new(
        "bad-mail-address",
        "The buyer's electronic address (BT-49) is not a single, plain mail address.",
        "Cancel the invoice, and hand it in with the address mended.",
    )
}

pub fn route_gone(via: Via) -> Problem {
    let route = if via == Via::Mail { "e-mail" } else { "Peppol" };
    Problem::new(
        "route-gone",
        format!(
            "The invoice was first tried by {route} and keeps that route, which the credential no longer has."
        ),
        "Restore the route and retry, or cancel the invoice and hand it in again.",
    )
}

pub fn carrier_gone(Session { via, id }: Session<'_>) -> Problem {
    Problem::new(
        "route-gone",
        format!(
            "The invoice was handed to `{}`, and the credential no longer has a key to ask there.",
            via.as_str()
        ),
        format!("Restore the key and retry, or look for {id} there and resolve the invoice."),
    )
}

pub fn maybe_delivered() -> Problem {
    Problem::new(
        "outcome-unknown",
        "An earlier attempt may have delivered the invoice, and a second copy would not be detected.",
        "Ask the buyer, and resolve the invoice as filed or not filed.",
    )
}
