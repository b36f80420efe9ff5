//! The outcomes that most of a shipment's members share are recorded for them as a set.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kwit_core::connector::Outcome;
use kwit_store::{AccountName, InvoiceKey, ShipmentKey, Tx};

use crate::{Engine, Result};

/// `outcomes` are in the order of their keys. It gives, in that order, the keys of those that it has dealt with.
pub(super) fn record(
    engine: &Engine,
    tx: &mut Tx<'_>,
    (shipment, account): (ShipmentKey, &AccountName),
    outcomes: &[(InvoiceKey, Outcome)],
    receipts_at: Timestamp,
) -> Result<Vec<InvoiceKey>> {
    let (mut accepted, mut pending) = (BTreeMap::new(), Vec::new());
    for (key, outcome) in outcomes {
        match outcome {
            Outcome::Accepted(yes) if yes.reference.is_none() && yes.receipt.is_none() => {
                accepted.insert(*key, &**yes);
            }
            Outcome::Pending { reference: None } => pending.push(*key),
            _ => {}
        }
    }
    // On a network with later statuses, an acceptance also schedules the reading of those.
    if !accepted.is_empty() && engine.connector(account.channel)?.lifecycle().is_none() {
        Ok(tx.accept_together(shipment, &account.client, &accepted, receipts_at)?)
    } else if !pending.is_empty() {
        Ok(tx.submit_together(shipment, &pending)?)
    } else {
        Ok(Vec::new())
    }
}
