//! What belongs to a month, and is in no row of its register.

use std::collections::BTreeSet;

use kwit_core::{Problem, Proof, TaxId, words};
use kwit_documents::books::Side;
use kwit_store::{AccountName, ClientMonth, Tx};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Books, RegisterQuery};
use crate::{Engine, Result, SyncStatus, TenantScope};

/// What a register lacks, since it never became an invoice in Kwit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Omissions {
    /// The client's sales in a billing system that were skipped or resolved, such as those to consumers.
    pub skipped: u64,
    /// Its documents in a billing system, and files in a watched folder, that have yet to be taken in.
    pub held_up: u64,
    /// Why there may be invoices that Kwit has not seen.
    pub unfetched: Option<Unfetched>,
}

words! {
    /// Why a month's invoices have not all been fetched.
    pub enum Unfetched {
        /// No sync fetches the taxpayer's purchases, or none from its tax office.
        NoSync = "no_sync",
        /// A sync has not reached the month's end.
        SyncBehind = "sync_behind",
        /// No catch-up with a billing system has passed the month's end.
        SourceBehind = "source_behind",
    }
}

impl Omissions {
    pub fn cautions(self) -> Vec<Problem> {
        let skipped = Problem::new(
            "sales-skipped",
            format!(
                "Sales in the client's billing system that were skipped or resolved, and that the sales register \
                 therefore lacks: {}.",
                self.skipped
            ),
            "Add them to the return from that system's own records.",
        );
        let held_up = Problem::new(
            "sales-held-up",
            format!(
                "Documents and files that have yet to be taken in, and that the sales register lacks: {}.",
                self.held_up
            ),
            "The month's report lists them.",
        );
        let counted = [(self.skipped, skipped), (self.held_up, held_up)].into_iter().filter(|it| it.0 > 0);
        counted.map(|it| it.1).chain(self.unfetched.map(Unfetched::caution)).collect()
    }
}

impl Unfetched {
    fn caution(self) -> Problem {
        match self {
            Self::NoSync => Problem::new(
                "no-sync",
                "A credential has no `sync`, or there is none, so the purchase register lacks what that would fetch.",
                "Turn `sync` on, or take those purchases from elsewhere.",
            ),
            Self::SyncBehind => Problem::new(
                "sync-behind",
                "Purchases are not fetched up to the month's end, so the purchase register may lack some.",
                "Wait for the inbox's sync.",
            ),
            Self::SourceBehind => Problem::new(
                "source-behind",
                "Kwit has not caught up with the client's billing system since the month's end, so the sales register \
                 may lack invoices.",
                "Look again after the next catch-up.",
            ),
        }
    }
}

impl Books<'_> {
    pub(super) async fn left_out(self, of: &ClientMonth, query: &RegisterQuery) -> Result<Omissions> {
        let (side, taxpayer, of) = (query.side, query.taxpayer.clone(), of.clone());
        let mut syncs = if side == Side::Purchases { self.purchase_syncs(&of).await? } else { Vec::new() };
        let found = self.engine.long_read(TenantScope::Client(of.client.clone()), move |engine, tx| {
            let mut accounts = engine.accounts_of(tx, &of)?;
            let is_wanted = |id: &TaxId| taxpayer.as_ref().is_none_or(|it| it.is_same_taxpayer(id));
            accounts.retain(|it| is_wanted(&it.seller));
            syncs.retain(|it| is_wanted(&it.taxpayer));
            let end = engine.end_of(of.month, &accounts);
            if side == Side::Purchases {
                let is_behind = syncs.iter().any(|it| it.complete_until < Some(end));
                let unfetched =
                    engine.missing_sync(&accounts, &syncs).or(is_behind.then_some(Unfetched::SyncBehind));
                return Ok(Omissions { unfetched, ..Omissions::default() });
            }
            Ok(Omissions {
                skipped: engine.skipped_sales(tx, &of)?,
                held_up: tx.open_source_documents(&of)?.len() as u64 + tx.open_files(&of, 0)?.0,
                unfetched: engine
                    .sources_behind(tx, &of.client, end)?
                    .first()
                    .map(|_| Unfetched::SourceBehind),
            })
        });
        found.await
    }
}

impl Engine {
    pub(super) fn skipped_sales(&self, tx: &mut Tx<'_>, of: &ClientMonth) -> Result<u64> {
        let counts = tx.skipped_source_documents(of)?.into_iter();
        counts
            .map(|(source, code, count)| Ok(if self.source(&source)?.is_sale(&code) { count } else { 0 }))
            .sum()
    }

    /// A taxpayer may only send on some channels, but its tax office's network has purchases that come no other way.
    pub(super) fn missing_sync(&self, accounts: &[AccountName], syncs: &[SyncStatus]) -> Option<Unfetched> {
        let synced: BTreeSet<_> = syncs
            .iter()
            .flat_map(|it| [None, Some(it.channel)].map(|on| (it.taxpayer.essence(), on)))
            .collect();
        let is_synced = |it: &AccountName| {
            let clears = self.spec(it.channel).is_ok_and(|spec| spec.meaning_of(Proof::Clearance).is_some());
            synced.contains(&(it.seller.essence(), clears.then_some(it.channel)))
        };
        (syncs.is_empty() || !accounts.iter().all(is_synced)).then_some(Unfetched::NoSync)
    }
}
