//! Handing an invoice to an access point over REST. It looks the buyer up and speaks AS4 for us,
//! and takes in what others send.

mod api;
mod peppyrus;
mod peppyrus_inbox;
mod phoss;
mod phoss_inbox;
mod problems;
mod stage;

use std::time::Duration;

use kwit_core::{
    Problem,
    connector::{Account, Outcome, Shipment},
    waits::between,
};

pub use self::{peppyrus::Peppyrus, phoss::Phoss, stage::Stage};

const DOCUMENT_SCHEME: &str = "busdox-docid-qns";
const PROCESS_SCHEME: &str = "cenbii-procid-ubl";

/// How long a message is asked for before a person is.
const PATIENCE: Duration = Duration::from_secs(30 * 60);

fn is_overdue(account: Account<'_>, shipment: &Shipment) -> bool {
    between(shipment.dispatched_at, account.now()) >= PATIENCE
}

/// "Not there" is never proof, since a request that was held up on its way may yet arrive.
fn not_found(account: Account<'_>, shipment: &Shipment, for_a_person: Problem) -> Outcome {
    if is_overdue(account, shipment) {
        Outcome::Unsettleable(for_a_person)
    } else {
        Outcome::Unknown(problems::not_found_yet())
    }
}
