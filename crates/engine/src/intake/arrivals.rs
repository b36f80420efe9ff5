//! Invoices that are handed in one by one. Those that arrive for an account while its last commit is under
//! way are admitted as a set, so they share the account's lock, its queries and one disk sync.

use std::time::Duration;

use kwit_core::{Channel, ClientId, TaxId};
use kwit_store::{AccountName, ConnectionShare};

use super::{Intake, admit::Admission, check::Checked};
use crate::{Engine, runtime::Gatherer};

/// Arrivals that come several at a time wake the worker only after this, or it would plan anew after every commit.
const IN_A_STREAM: Duration = Duration::from_millis(50);

/// An account, as far as it is known before the store is asked. It decides only who shares a commit: each
/// invoice brings its own caller's scope and idempotency key, and is routed by those.
type Lane = (Option<ClientId>, Option<(Channel, TaxId)>);

#[derive(Default)]
pub(crate) struct Arrivals(Gatherer<Lane, Checked, Intake>);

impl Engine {
    pub(super) async fn admit_arrival(&self, checked: Checked) -> Intake {
        let client = checked.tenant.owner(checked.options.client.clone()).ok();
        let seller = checked.document().map(|it| (it.facts.channel, it.facts.seller.clone()));
        let engine = self.clone();
        let admit_all = move |arrivals: Vec<Checked>| async move {
            let due_in = if arrivals.len() > 1 { IN_A_STREAM } else { Duration::ZERO };
            let commit = |slice| {
                let admission = Admission { due_in, ..Admission::default() };
                engine.change(move |engine, tx| engine.admit(tx, slice, &admission))
            };
            engine.admit_in_slices(arrivals.into_iter().map(Ok).collect(), None, commit).await
        };
        let account = client.clone().zip(seller.clone());
        let share = account.map_or_else(ConnectionShare::current, |(client, (channel, seller))| {
            ConnectionShare::Account(AccountName { client, channel, seller })
        });
        // The wait for the round before this one counts too.
        self.store.in_time(share.apply(self.arrivals.0.run((client, seller), checked, admit_all))).await?
    }
}
